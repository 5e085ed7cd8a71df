import { type Clock, NEVER, systemClock } from "./clock.ts";
import { Loader, type LoadOptions } from "./loader.ts";
import { type Addresses, DnsCache } from "./memory/dns.ts";
import { BatchCache } from "./memory/per-host.ts";
import { ListedCache } from "./memory/whole-map.ts";
import { lifetimesFrom, type MappingOptions } from "./options.ts";
import type { Reload } from "./shared/reload-log.ts";
import { SharedCache } from "./shared/shared-cache.ts";
import { Monitor } from "./stats.ts";
import type { RackCache, WaitUntil } from "./tier.ts";

const REFRESH_GAP_MS = 1000;
const SCHEDULED_LOAD_MS = 600_000;

/** The state of one instance: what it holds, what fills it, and where it is shared. */
export class Tiers {
  readonly clock: Clock;
  readonly monitor: Monitor;
  readonly cache: RackCache;
  readonly racks: Loader<string>;
  readonly dnsCache: DnsCache | undefined;
  readonly dns: Loader<Addresses> | undefined;
  readonly shared: SharedCache | undefined;
  #refreshedAt = NEVER;

  constructor(options: MappingOptions) {
    const { source, store, dns, clock = systemClock } = options;
    const lifetimes = lifetimesFrom(options);
    const monitor = new Monitor(options.onFailure);
    const cache =
      "list" in source ? new ListedCache(source, lifetimes) : new BatchCache(source, lifetimes, monitor);
    const applyReload = (reload: Reload): void => this.drop(reload.hosts);
    this.clock = clock;
    this.monitor = monitor;
    this.cache = cache;
    this.racks = new Loader(cache, clock, monitor);
    this.dnsCache = dns && new DnsCache(dns, lifetimes);
    this.dns = this.dnsCache && new Loader(this.dnsCache, clock, monitor);
    this.shared =
      store && new SharedCache(store, { identity: source.identity, cache, applyReload, clock, monitor });
  }

  drop(hosts: Reload["hosts"]): void {
    this.monitor.counters.reloads++;
    this.cache.drop(hosts);
    this.dnsCache?.drop(hosts);
    this.racks.voidLoads();
  }

  loadOptions(waitUntil: WaitUntil, fresh = false): LoadOptions {
    return {
      waitUntil,
      fresh,
      afterwards: () => this.shared?.writer.saveSoon(waitUntil, { justLoaded: true }),
    };
  }

  /** Refreshes, in the background, the entries in use that will soon expire. */
  refreshAhead(waitUntil: WaitUntil): void {
    const now = this.clock.now();
    if (Math.abs(now - this.#refreshedAt) < REFRESH_GAP_MS || now < this.racks.pausedUntil) return;
    this.#refreshedAt = now;
    const refresh = async (): Promise<void> => {
      if (this.cache.dueUnits(now).length > 0) await this.shared?.reader.reread(waitUntil);
      this.racks.load(this.cache.dueUnits(this.clock.now()), this.loadOptions(waitUntil));
    };
    waitUntil(refresh());
  }

  refreshAll(): Promise<void> {
    const load = (): Promise<void> => this.racks.loadNow(this.cache.allUnits(), SCHEDULED_LOAD_MS);
    return this.shared ? this.shared.renew(load) : load();
  }
}
