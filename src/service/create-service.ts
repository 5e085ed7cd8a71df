import type { Service } from "../api/route.ts";
import { CachedDNSToSwitchMapping } from "../mapping/cached-mapping.ts";
import type { Dns, Source } from "../mapping/contracts.ts";
import type { Failure } from "../mapping/stats.ts";
import type { Store } from "../mapping/store.ts";
import { bundledSource } from "../sources/bundled.ts";
import { dnsOverHttps } from "../sources/dns.ts";
import { fileSource } from "../sources/file.ts";
import { httpSource } from "../sources/http.ts";
import { netboxSource } from "../sources/netbox.ts";
import { kvStore } from "../stores/kv.ts";
import { upstashStore } from "../stores/upstash.ts";
import { SettingError } from "./setting-error.ts";
import { type Env, readSettings, type Settings } from "./settings.ts";

/** How often a long-lived process does what wrangler.toml's cron trigger does for the Worker. */
export const REFRESH_EVERY_MS = 20 * 60_000;

/** What an entry point has that settings cannot say. */
export interface Platform {
  /** The text that `SOURCE=bundled` serves. */
  readonly bundledMap?: string;
  /** Used in place of the source that the settings name. */
  readonly source?: Source;
  /** What `DNS_URL=system` uses. */
  readonly systemDns?: Dns;
}

/** Throws SettingError for a bad or missing setting. */
export function createService(env: Env, platform: Platform = {}): Service {
  const settings = readSettings(env);
  const { READ_TOKEN: readToken, ADMIN_TOKEN: adminToken, PUBLIC_READ: publicRead } = settings;
  if (!readToken && !adminToken && !publicRead) {
    throw new SettingError(
      "nothing is served until READ_TOKEN or ADMIN_TOKEN is set, or PUBLIC_READ is true",
    );
  }
  const mapping = new CachedDNSToSwitchMapping({
    source: platform.source ?? sourceFrom(settings, platform),
    store: storeFrom(settings),
    dns: dnsFrom(settings, platform),
    defaultRack: settings.DEFAULT_RACK,
    ttlSeconds: settings.TTL_SECONDS,
    unknownTtlSeconds: settings.UNKNOWN_TTL_SECONDS,
    maxStaleSeconds: settings.MAX_STALE_SECONDS,
    onFailure: logFailure,
  });
  return { mapping, readToken, adminToken, publicRead, corsOrigins: settings.CORS_ORIGINS };
}

function sourceFrom(settings: Settings, { bundledMap }: Platform): Source {
  const { SOURCE: kind = "file", SOURCE_URL: url, SOURCE_TOKEN: token, SOURCE_BINDING: binding } = settings;
  const rackPath = settings.RACK_PATH;
  if (kind === "bundled") {
    if (bundledMap === undefined)
      throw new SettingError("SOURCE is bundled, but this program bundles no map");
    return bundledSource(bundledMap, { rackPath });
  }
  if (!url) throw new SettingError("SOURCE_URL must be set, unless SOURCE is bundled");

  const upstream = {
    url,
    headers: settings.SOURCE_HEADERS,
    timeoutMs: settings.SOURCE_TIMEOUT_MS,
    fetch: binding && ((to: string, init: RequestInit) => binding.fetch(to, init)),
  };
  if (kind === "netbox") return netboxSource({ ...upstream, token, rackPath });
  const headers = token ? { authorization: `Bearer ${token}`, ...upstream.headers } : upstream.headers;
  return kind === "http"
    ? httpSource({ ...upstream, headers })
    : fileSource({ ...upstream, headers, rackPath });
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

export function dnsFrom(
  { DNS_URL: url, SOURCE_TIMEOUT_MS: timeoutMs }: Settings,
  { systemDns }: Platform,
): Dns | undefined {
  if (url !== "system") return url === undefined ? undefined : dnsOverHttps({ url, timeoutMs });
  if (!systemDns) throw new SettingError("DNS_URL can be system only on Node; give a DNS-over-HTTPS URL");
  return systemDns;
}

function logFailure(failure: Failure): void {
  console.warn(JSON.stringify(failure));
}
