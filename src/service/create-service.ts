import type { Access } from "../api/access.ts";
import type { Service } from "../api/route.ts";
import { CachedDNSToSwitchMapping } from "../mapping/cached-mapping.ts";
import type { Store } from "../mapping/store.ts";
import { kvStore } from "../stores/kv.ts";
import { upstashStore } from "../stores/upstash.ts";
import type { Platform } from "./platform.ts";
import { SettingError } from "./setting-error.ts";
import { type Env, readSettings, type Settings } from "./settings.ts";
import { dnsFrom, sourceFrom } from "./sources.ts";

export { dnsFrom };

/** The part of a service that holds state, and that the access settings have no bearing on. */
export type Backend = Omit<Service, keyof Access>;

/** Throws SettingError for a bad or missing setting. */
export function createService(env: Env, platform: Platform = {}): Service {
  const settings = readSettings(env);
  return { ...accessFrom(settings), ...backendFrom(settings, platform) };
}

export function accessFrom(settings: Settings): Access {
  const { READ_TOKEN: readToken, ADMIN_TOKEN: adminToken, PUBLIC_READ: publicRead } = settings;
  if (!readToken && !adminToken && !publicRead) {
    throw new SettingError(
      "nothing is served until READ_TOKEN or ADMIN_TOKEN is set, or PUBLIC_READ is true",
    );
  }
  return { readToken, adminToken, publicRead, corsOrigins: settings.CORS_ORIGINS };
}

export function backendFrom(settings: Settings, platform: Platform): Backend {
  const mapping = new CachedDNSToSwitchMapping({
    source: platform.source ?? sourceFrom(settings, platform),
    store: storeFrom(settings) ?? platform.store,
    dns: dnsFrom(settings, platform),
    defaultRack: settings.DEFAULT_RACK,
    ttlSeconds: settings.TTL_SECONDS,
    unknownTtlSeconds: settings.UNKNOWN_TTL_SECONDS,
    maxStaleSeconds: settings.MAX_STALE_SECONDS,
    onFailure: log,
  });
  return { mapping };
}

function storeFrom({
  UPSTASH_REDIS_REST_URL: url,
  UPSTASH_REDIS_REST_TOKEN: token,
  CACHE,
}: Settings): Store | undefined {
  if (url && token) return upstashStore({ url, token });
  if (url || token)
    throw new SettingError("UPSTASH_REDIS_REST_URL and UPSTASH_REDIS_REST_TOKEN must be set together");
  return CACHE && kvStore(CACHE);
}

/** One line of JSON, on standard error where there is one. */
export function log<Event extends { readonly event: string }>(event: Event): void {
  console.warn(JSON.stringify(event));
}
