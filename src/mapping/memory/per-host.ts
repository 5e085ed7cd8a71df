import QuickLRU from "quick-lru";
import { ABSENT } from "../../topology/byte-index.ts";
import { MAX_MAP_ENTRIES, MIB } from "../../topology/limits.ts";
import { meansNoRack, rackPath } from "../../topology/rack.ts";
import { isFault, type Place, RackMap } from "../../topology/rack-map.ts";
import { NEVER } from "../clock.ts";
import type { BatchSource } from "../contracts.ts";
import { adoptedTime, type Lifetimes, REFRESH_ALONG_AT } from "../freshness.ts";
import { packedEntries, packMap } from "../shared/packed-map.ts";
import type { Reload } from "../shared/reload-log.ts";
import type { StoredCache } from "../shared/snapshot.ts";
import type { Monitor } from "../stats.ts";
import type { Fetched, Known, RackCache } from "../tier.ts";

const MAX_KEY_BYTES = 12 * MIB;
/** QuickLRU holds up to twice this. */
const UNKNOWN_HOSTS_KEPT = 25_000;

/** For a source that is asked about hosts: found ones accumulate, each of its own age. */
export class BatchCache implements RackCache {
  readonly party = "source";
  readonly isListed = false;
  readonly unitsPerCall = 1000;
  readonly lifetimes: Lifetimes;
  /** A host that has lost its rack stays here with none, so that an older stored copy cannot return. */
  map = new RackMap();
  unsaved = false;

  readonly #source: BatchSource;
  readonly #monitor: Monitor;
  #loadedAt: number[] = [];
  #isUsed: boolean[] = [];
  #lastDepth: number | undefined;
  /** When each unknown host was loaded. Apart from the found ones, so that a flood cannot push those out. */
  readonly #unknown = new QuickLRU<string, number>({ maxSize: UNKNOWN_HOSTS_KEPT });

  constructor(source: BatchSource, lifetimes: Lifetimes, monitor: Monitor) {
    this.#source = source;
    this.lifetimes = lifetimes;
    this.#monitor = monitor;
  }

  get depth(): number | undefined {
    return this.map.depth ?? this.#lastDepth;
  }

  unitOf(key: string): string {
    return key;
  }

  use(slot: number): number {
    this.#isUsed[slot] = true;
    return this.#loadedAt[slot] as number;
  }

  get(key: string): Known<string> | undefined {
    const slot = this.map.slotOf(key);
    const rack = this.map.placeAt(slot);
    const loadedAt = rack === null ? this.#unknown.get(key) : this.use(slot);
    return loadedAt === undefined ? undefined : { reply: rack, loadedAt };
  }

  async fetch(keys: readonly string[], signal: AbortSignal): Promise<Fetched<string>> {
    const answer = await this.#source.resolve(keys, { signal });
    if (answer.places.length !== keys.length) {
      throw new Error(
        `the source was asked about ${keys.length} hosts and gave ${answer.places.length} racks`,
      );
    }
    const places = new Map(keys.map((key, index) => [key, checked(key, answer.places[index])]));
    const stale = new Set(answer.stale);
    const fault = [...places.values()].find(isFault);
    if (fault) this.#monitor.failed("source", "load", fault.fault);
    return {
      replyFor: (key) => places.get(key) as Place,
      isStale: (key) => stale.has(key),
      keep: (own, loadedAt) => {
        for (const key of own) if (!stale.has(key)) this.#keep(key, places.get(key) as Place, loadedAt);
      },
    };
  }

  servableSlots(now: number): number[] {
    return this.#foundSlots(now - this.lifetimes.stale);
  }

  dueUnits(now: number): string[] {
    const dueBefore = now - this.lifetimes.found * REFRESH_ALONG_AT;
    return this.#foundSlots(now - this.lifetimes.found)
      .filter((slot) => this.#isUsed[slot] && this.#timeAt(slot) <= dueBefore)
      .map((slot) => this.map.keyAt(slot));
  }

  /** Oldest first, so that runs cut short by a budget still get round to every host. */
  allUnits(): string[] {
    return this.#oldestFirst().map((slot) => this.map.keyAt(slot));
  }

  drop(hosts: Reload["hosts"]): void {
    this.#lastDepth = this.depth;
    if (!hosts) {
      this.#retain([]);
      this.#unknown.clear();
    }
    for (const key of hosts ?? []) {
      this.#unknown.delete(key);
      if (this.map.slotOf(key) !== ABSENT) this.#set(key, null, NEVER);
    }
  }

  pack(now: number): StoredCache {
    const slots = this.servableSlots(now);
    const times = slots.map((slot) => this.#timeAt(slot));
    const loadedAt = times.map((time, index) => time - (times[index - 1] ?? 0));
    return { map: packMap(this.map, slots), depth: this.depth, loadedAt };
  }

  merge(stored: StoredCache, missed: readonly Reload[], now: number): void {
    this.#lastDepth ??= stored.depth;
    if (missed.some((reload) => !reload.hosts)) return;
    const dropped = new Set(missed.flatMap((reload) => reload.hosts ?? []));
    let [index, storedAt, shared, outdated] = [0, 0, 0, false];
    for (const [key, rack] of packedEntries(stored.map)) {
      storedAt += stored.loadedAt[index++] as number;
      const loadedAt = adoptedTime(storedAt, now, this.lifetimes);
      const ownTime = Math.max(this.#timeAt(this.map.slotOf(key)), this.#unknown.peek(key) ?? NEVER);
      if (dropped.has(key) || ownTime > loadedAt) outdated = true;
      else if (ownTime < loadedAt) this.#set(key, rack, loadedAt);
      shared++;
    }
    this.unsaved = outdated || shared < this.servableSlots(now).length;
  }

  #keep(key: string, place: Place, loadedAt: number): void {
    if (isFault(place)) return;
    if (place === null) this.#unknown.set(key, loadedAt);
    if (place === null && this.map.placeAt(this.map.slotOf(key)) === null) return;
    this.#isUsed[this.#set(key, place, loadedAt)] = false;
    this.unsaved = true;
  }

  #set(key: string, place: Place, loadedAt: number): number {
    const isFull = this.map.size >= MAX_MAP_ENTRIES || this.map.keyBytes >= MAX_KEY_BYTES;
    if (isFull && this.map.slotOf(key) === ABSENT) {
      this.#retain(this.#oldestFirst().slice(-Math.floor(this.map.size * 0.75)));
    }
    if (place !== null) this.#unknown.delete(key);
    const slot = this.map.set(key, place);
    this.#loadedAt[slot] = loadedAt;
    this.#isUsed[slot] ??= false;
    return slot;
  }

  #retain(slots: readonly number[]): void {
    const kept = new RackMap();
    for (const slot of slots) kept.set(this.map.keyAt(slot), this.map.placeAt(slot));
    this.#loadedAt = slots.map((slot) => this.#timeAt(slot));
    this.#isUsed = slots.map((slot) => this.#isUsed[slot] === true);
    this.map = kept;
  }

  #timeAt(slot: number): number {
    return slot === ABSENT ? NEVER : (this.#loadedAt[slot] as number);
  }

  #foundSlots(loadedAfter: number): number[] {
    const slots: number[] = [];
    for (let slot = 0; slot < this.map.size; slot++) {
      if (this.map.placeAt(slot) !== null && this.#timeAt(slot) > loadedAfter) slots.push(slot);
    }
    return slots;
  }

  #oldestFirst(): number[] {
    return this.#foundSlots(NEVER).sort((a, b) => this.#timeAt(a) - this.#timeAt(b));
  }
}

/** Hadoop caches any string as a rack. Here one that is no rack fails its host. */
function checked(key: string, place: unknown): Place {
  if (place === null || isFault(place)) return place;
  const rack = typeof place === "string" ? rackPath(place) : undefined;
  if (rack !== undefined) return meansNoRack(rack) ? null : rack;
  return { fault: `the source gave ${key} the bad rack ${JSON.stringify(place)?.slice(0, 80)}` };
}
