import { ABSENT } from "../topology/byte-index.ts";
import { hostKey, isAddress } from "../topology/host-key.ts";
import { HostList } from "../topology/host-list.ts";
import type { MapView } from "../topology/map-view.ts";
import { rackPath } from "../topology/rack.ts";
import { isFault } from "../topology/rack-map.ts";
import type { Resolution } from "../topology/resolution.ts";
import { isSubnet } from "../topology/subnets.ts";
import { BatchCache } from "./batch-cache.ts";
import { systemClock, waitAtMostUntil } from "./clock.ts";
import { DnsCache } from "./dns-cache.ts";
import { Inquiry, PATIENCE_MS } from "./inquiry.ts";
import { ListedCache, WHOLE_MAP } from "./listed-cache.ts";
import { Loader, type LoadOptions } from "./loader.ts";
import { Lookup } from "./lookup.ts";
import { Monitor } from "./monitor.ts";
import { type CallOptions, lifetimesFrom, type MappingOptions, type ResolveOptions } from "./options.ts";
import type { Reload } from "./reload-log.ts";
import { SharedCache } from "./shared-cache.ts";
import { StoreError } from "./store-link.ts";
import type { RackCache, WaitUntil } from "./tier.ts";
import { Visit, type VisitParts } from "./visit.ts";

const REFRESH_GAP_MS = 1000;
const SCHEDULED_LOAD_MS = 600_000;
const RELOAD_DNS_MS = 8000;

/** The source or the store could not do what was asked. It may on another try. */
export class UnavailableError extends Error {}

/** Hadoop's class of this name, batch-first: memory, then a store, then the source. Keep one per process. */
export class CachedDNSToSwitchMapping {
  readonly #options: MappingOptions;
  readonly #defaultRack: string | undefined;
  readonly #monitor: Monitor;
  readonly #cache: RackCache;
  readonly #dnsCache: DnsCache | undefined;
  readonly #shared: SharedCache | undefined;
  readonly #parts: VisitParts;
  #refreshedAt = Number.NEGATIVE_INFINITY;

  constructor(options: MappingOptions) {
    const { source, store, dns, defaultRack, clock = systemClock } = options;
    const lifetimes = lifetimesFrom(options);
    const monitor = new Monitor(options.onFailure);
    const cache =
      "list" in source ? new ListedCache(source, lifetimes) : new BatchCache(source, lifetimes, monitor);
    const applyReload = (reload: Reload): void => this.#apply(reload);
    this.#options = options;
    this.#defaultRack = defaultRack && rackPath(defaultRack);
    if (defaultRack !== undefined && !this.#defaultRack) throw new Error(`"${defaultRack}" is not a rack`);
    this.#monitor = monitor;
    this.#cache = cache;
    this.#dnsCache = dns && new DnsCache(dns, lifetimes);
    this.#shared =
      store && new SharedCache(store, { identity: source.identity, cache, applyReload, clock, monitor });
    this.#parts = {
      racks: new Loader(cache, clock, monitor),
      dns: this.#dnsCache && new Loader(this.#dnsCache, clock, monitor),
      store: this.#shared?.reader,
      clock,
    };
  }

  /** One rack for each name, in order. A failing source does not throw: its hosts come back as failed. */
  async resolve(
    names: readonly string[] | HostList,
    options: ResolveOptions = {},
  ): Promise<Resolution & { readonly waited: Visit["waited"] }> {
    const { waitUntil = runDetached, fresh = false } = options;
    const hosts = names instanceof HostList ? names : HostList.of(names);
    const visit = new Visit(this.#parts, this.#loadOptions(waitUntil, fresh));
    const { racks, dns, waited } = visit;
    const lookup = new Lookup(hosts, {
      cache: this.#cache,
      racks,
      dns,
      defaultRack: this.#defaultRack,
      fresh,
    });
    const resolution = await visit.settle(
      (now) => lookup.read(now),
      ({ failed }) => failed.length > 0,
    );

    if (lookup.sawDueEntry) this.#refreshAhead(waitUntil);
    this.#shared?.writer.saveSoon(waitUntil);
    this.#monitor.resolved(resolution);
    return { ...resolution, waited };
  }

  /** A copy of the found hosts. Throws UnavailableError if a listed source's map cannot be had at all. */
  async getSwitchMap(options: CallOptions = {}): Promise<Map<string, string>> {
    const { map, slots, cause } = await this.getMapView(options);
    if (cause !== undefined && slots.length === 0) throw new UnavailableError(cause);
    const keys = map.keys();
    const hosts = new Map<string, string>();
    for (const slot of slots) {
      const [key, place] = [keys[slot] as string, map.placeAt(slot)];
      if (typeof place === "string" && !isSubnet(key)) hosts.set(key, place);
    }
    return hosts;
  }

  /** A listed source's map, read if need be, or else what has been cached, store included. */
  async getMapView({ waitUntil = runDetached }: CallOptions = {}): Promise<MapView> {
    const cache = this.#cache;
    const isListed = cache instanceof ListedCache;
    const visit = new Visit(this.#parts, this.#loadOptions(waitUntil));
    if (!isListed) await this.#parts.store?.reread(waitUntil);
    const answer = await visit.settle((now) => isListed && visit.racks.ask(WHOLE_MAP, now, true), isFault);
    return {
      map: cache.map,
      slots: cache.servableSlots(this.#parts.clock.now()),
      isComplete: isListed && !isFault(answer),
      isStale: answer !== false && (isFault(answer) || answer.stale),
      cause: isFault(answer) ? answer.fault : undefined,
    };
  }

  /**
   * Drops the names and all that is paired with them, or, given none, everything. If other instances cannot
   * be told, it still holds here, and UnavailableError is thrown.
   */
  async reloadCachedMappings(
    names?: readonly string[],
    { waitUntil = runDetached }: CallOptions = {},
  ): Promise<void> {
    const keys = names?.map(hostKey).filter((key) => key !== undefined);
    if (keys?.length === 0) return;
    const work = this.#reload(keys, waitUntil);
    // A caller that hangs up must not leave it half stored.
    waitUntil(work.catch(() => {}));
    await work;
  }

  /** Rereads all that is cached and saves it. For a schedule: it may take minutes. */
  async refresh(): Promise<void> {
    const load = (): Promise<void> =>
      this.#load(this.#cache.allUnits(), { waitUntil: runDetached, withinMs: SCHEDULED_LOAD_MS });
    await (this.#shared ? this.#shared.renew(load) : load());
  }

  /** One name for all the names and addresses that are known to be one machine. Call it after `resolve`. */
  machineOf(name: string): string {
    const { map } = this.#cache;
    const key = hostKey(name) ?? name;
    const aliases = [key, ...(this.#dnsCache?.lastAddresses(key) ?? []).toSorted()];
    const slot = aliases.map((alias) => map.slotOf(alias)).find((candidate) => candidate !== ABSENT);
    return slot === undefined ? (aliases[1] ?? key) : map.keyAt(map.machineAt(slot));
  }

  isSingleSwitch(): boolean {
    return this.#options.source.singleSwitch ?? false;
  }

  toString(): string {
    return `cached switch mapping relaying to ${this.#options.source.description}`;
  }

  get storeStatus(): { name: string; problem?: string } {
    return { name: this.#options.store?.name ?? "memory", problem: this.#shared?.writer.problem };
  }

  get counters(): Readonly<Monitor["counters"]> {
    return this.#monitor.counters;
  }

  /** How long until asking again could give another answer. */
  get retryAfterSeconds(): number {
    return Math.max(1, Math.ceil((this.#parts.racks.pausedUntil - this.#parts.clock.now()) / 1000));
  }

  async #reload(keys: readonly string[] | undefined, waitUntil: WaitUntil): Promise<void> {
    const { clock, store } = this.#parts;
    // A new instance has yet to learn the pairs.
    await store?.catchUp(clock.now(), waitUntil);
    const { addresses, cause } = await this.#addressesOf(keys ?? [], waitUntil);
    const hosts = keys ? this.#cache.map.withPairs([...keys, ...addresses]) : null;
    const reload = { id: crypto.randomUUID(), at: clock.now(), hosts };
    if (this.#shared) this.#shared.log.learn(reload);
    else this.#apply(reload);

    const reread = this.#load(
      this.#cache instanceof ListedCache ? [WHOLE_MAP] : [],
      this.#loadOptions(waitUntil),
    );
    try {
      await Promise.all([
        this.#shared?.writer.publish(reload),
        waitAtMostUntil(clock, clock.now() + PATIENCE_MS, reread),
      ]);
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      throw new UnavailableError(
        `the reload holds on this instance only, as the store failed: ${error.message}`,
      );
    }
    this.#shared?.writer.saveSoon(waitUntil);
    if (cause)
      throw new UnavailableError(`the names were reloaded, but perhaps not their addresses: ${cause}`);
  }

  /** The addresses that the names had, and those that they have now. */
  async #addressesOf(
    keys: readonly string[],
    waitUntil: WaitUntil,
  ): Promise<{ addresses: string[]; cause?: string }> {
    const { dns, clock } = this.#parts;
    if (!dns) return { addresses: [] };
    const names = keys.filter((key) => !isAddress(key));
    const earlier = names.flatMap((name) => this.#dnsCache?.lastAddresses(name) ?? []);
    const inquiry = new Inquiry(dns, clock, { waitUntil, fresh: true });
    for (const name of names) inquiry.ask(name, clock.now());
    await inquiry.wait(clock.now() + RELOAD_DNS_MS);
    const answers = names.map((name) => inquiry.ask(name, clock.now()));
    return {
      addresses: [...earlier, ...answers.flatMap((answer) => (isFault(answer) ? [] : (answer.value ?? [])))],
      cause: answers.find(isFault)?.fault,
    };
  }

  #apply({ hosts }: Reload): void {
    this.#monitor.counters.reloads++;
    this.#cache.drop(hosts);
    this.#dnsCache?.drop(hosts);
    this.#parts.racks.voidLoads();
  }

  #refreshAhead(waitUntil: WaitUntil): void {
    const { clock, store, racks } = this.#parts;
    const now = clock.now();
    if (Math.abs(now - this.#refreshedAt) < REFRESH_GAP_MS || now < racks.pausedUntil) return;
    this.#refreshedAt = now;
    const refresh = async (): Promise<void> => {
      if (this.#cache.dueUnits(now).length > 0) await store?.reread(waitUntil);
      racks.load(this.#cache.dueUnits(clock.now()), this.#loadOptions(waitUntil));
    };
    waitUntil(refresh());
  }

  async #load(units: readonly string[], options: LoadOptions): Promise<void> {
    const { racks, clock } = this.#parts;
    const pending = [...new Set(racks.load(units, options).values())].filter((load) => !load.outcome);
    await Promise.all(pending.map((load) => waitAtMostUntil(clock, load.abandonedAt, load.woken)));
  }

  #loadOptions(waitUntil: WaitUntil, fresh = false): LoadOptions {
    return {
      waitUntil,
      fresh,
      afterwards: () => this.#shared?.writer.saveSoon(waitUntil, { justLoaded: true }),
    };
  }
}

/** Outside Workers a promise runs on by itself. */
function runDetached(): void {}
