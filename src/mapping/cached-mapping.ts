import { ABSENT } from "../topology/byte-index.ts";
import { hostKey } from "../topology/host-key.ts";
import { HostList } from "../topology/host-list.ts";
import { foundHosts, type MapView } from "../topology/map-view.ts";
import { rackPath } from "../topology/rack.ts";
import { isFault } from "../topology/rack-map.ts";
import type { Resolution } from "../topology/resolution.ts";
import { subnetKey } from "../topology/subnets.ts";
import { Lookup } from "./lookup.ts";
import { WHOLE_MAP } from "./memory/whole-map.ts";
import type { CallOptions, MappingOptions, ResolveOptions } from "./options.ts";
import { reload } from "./reload.ts";
import type { Monitor } from "./stats.ts";
import { Tiers } from "./tiers.ts";
import { UnavailableError } from "./unavailable-error.ts";
import { Visit } from "./visit.ts";

/** Hadoop's class of this name, batch-first: memory, then a store, then the source. Keep one per process. */
export class CachedDNSToSwitchMapping {
  readonly #options: MappingOptions;
  readonly #defaultRack: string | undefined;
  readonly #tiers: Tiers;

  constructor(options: MappingOptions) {
    const { defaultRack } = options;
    this.#options = options;
    this.#defaultRack = defaultRack && rackPath(defaultRack);
    if (defaultRack !== undefined && !this.#defaultRack) throw new Error(`"${defaultRack}" is not a rack`);
    this.#tiers = new Tiers(options);
  }

  /** One rack for each name, in order. A failing source does not throw: its hosts come back as failed. */
  async resolve(names: readonly string[] | HostList, options: ResolveOptions = {}): Promise<Resolution> {
    const { waitUntil = runDetached, fresh = false } = options;
    const tiers = this.#tiers;
    const hosts = names instanceof HostList ? names : HostList.of([...names]);
    const visit = new Visit(tiers, tiers.loadOptions(waitUntil, fresh));
    const { racks, dns } = visit;
    const lookup = new Lookup(hosts, {
      cache: tiers.cache,
      racks,
      dns,
      defaultRack: this.#defaultRack,
      fresh,
    });
    const resolution = await visit.settle(
      (now) => lookup.read(now),
      ({ failed }) => failed.length > 0,
    );

    if (lookup.sawDueEntry) tiers.refreshAhead(waitUntil);
    tiers.shared?.writer.saveSoon(waitUntil);
    tiers.monitor.resolved(resolution);
    options.onWaited?.(visit.waited);
    return resolution;
  }

  /** A copy of the found hosts. Throws UnavailableError if a listed source's map cannot be had at all. */
  async getSwitchMap(options: CallOptions = {}): Promise<Map<string, string>> {
    return new Map(foundHosts(servable(await this.getMapView(options))).entries);
  }

  /** A listed source's map, read if need be, or else what has been cached, store included. */
  async getMapView({ waitUntil = runDetached }: CallOptions = {}): Promise<MapView> {
    const { cache, shared, clock } = this.#tiers;
    const { isListed } = cache;
    const visit = new Visit(this.#tiers, this.#tiers.loadOptions(waitUntil));
    if (!isListed) await shared?.reader.reread(waitUntil);
    const answer = await visit.settle((now) => isListed && visit.racks.ask(WHOLE_MAP, now, true), isFault);
    return {
      map: cache.map,
      slots: cache.servableSlots(clock.now()),
      isComplete: isListed && !isFault(answer),
      isStale: answer !== false && (isFault(answer) || answer.stale),
      cause: isFault(answer) ? answer.fault : undefined,
    };
  }

  /**
   * Drops the names and all that is paired with them, or, given none or a subnet, everything. If other
   * instances cannot be told, it still holds here, and UnavailableError is thrown.
   */
  async reloadCachedMappings(names?: readonly string[], options: CallOptions = {}): Promise<void> {
    const { waitUntil = runDetached } = options;
    // The hosts of a subnet cannot be named one by one.
    const isEverything = names === undefined || names.some((name) => subnetKey(name) !== undefined);
    const keys = isEverything ? undefined : names.map(hostKey).filter((key) => key !== undefined);
    if (keys?.length === 0) return;
    const work = reload(this.#tiers, keys, waitUntil);
    // A caller that hangs up must not leave it half stored.
    waitUntil(work.catch(() => {}));
    await work;
  }

  /** Rereads all that is cached and saves it. For a schedule: it may take minutes. */
  refresh(): Promise<void> {
    return this.#tiers.refreshAll();
  }

  /** One name for all the names and addresses that are known to be one machine. Call it after `resolve`. */
  machineOf(name: string): string {
    const { cache, dnsCache } = this.#tiers;
    const key = hostKey(name);
    if (key === undefined) return name;
    const aliases = [key, ...(dnsCache?.lastAddresses(key) ?? []).toSorted()];
    const slot = aliases.map((alias) => cache.map.slotOf(alias)).find((candidate) => candidate !== ABSENT);
    return slot === undefined ? (aliases[1] ?? key) : cache.map.keyAt(cache.map.machineAt(slot));
  }

  isSingleSwitch(): boolean {
    return this.#options.source.singleSwitch ?? false;
  }

  toString(): string {
    return `cached switch mapping relaying to ${this.#options.source.description}`;
  }

  get storeStatus(): { name: string; problem?: string } {
    return { name: this.#options.store?.name ?? "memory", problem: this.#tiers.shared?.writer.problem };
  }

  get counters(): Readonly<Monitor["counters"]> {
    return this.#tiers.monitor.counters;
  }

  /** Whether the source as a whole is failing, rather than some of its entries. */
  get isSourceDown(): boolean {
    return this.#tiers.clock.now() < this.#tiers.racks.pausedUntil;
  }

  /** How long until asking again could give another answer. */
  get retryAfterSeconds(): number {
    const { racks, clock } = this.#tiers;
    return Math.max(1, Math.ceil((racks.pausedUntil - clock.now()) / 1000));
  }
}

/** The view, unless it is empty only because the source failed. */
export function servable(view: MapView): MapView {
  if (view.cause !== undefined && view.slots.length === 0) throw new UnavailableError(view.cause);
  return view;
}

/** Outside Workers a promise runs on by itself. */
function runDetached(): void {}
