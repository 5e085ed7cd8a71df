import { MAX_REQUEST_HOSTS } from "../../topology/limits.ts";
import { RackMap } from "../../topology/rack-map.ts";
import { NEVER } from "../clock.ts";
import type { ListedSource, Listing } from "../contracts.ts";
import { adoptedTime, type Lifetimes, REFRESH_ALONG_AT, REFRESH_AT } from "../freshness.ts";
import { packMap, unpackMap } from "../shared/packed-map.ts";
import type { Reload } from "../shared/reload-log.ts";
import type { StoredCache } from "../shared/snapshot.ts";
import type { Fetched, Known, RackCache } from "../tier.ts";

/** The one unit. Asked about as a key, it stands for every host. */
export const WHOLE_MAP = "";

/** For a listed source the map is the cache: one unit, of one age. */
export class ListedCache implements RackCache {
  readonly party = "source";
  readonly isListed = true;
  readonly unitsPerCall = 1;
  readonly lifetimes: Lifetimes;
  map = new RackMap();
  depth: number | undefined;
  unsaved = false;

  readonly #source: ListedSource;
  #etag: string | undefined;
  #loadedAt = NEVER;
  #storedLoadedAt = NEVER;
  /** Hosts reloaded since the map was read. It has no say about them, not even through a subnet. */
  #dropped = new Set<string>();

  constructor(source: ListedSource, lifetimes: Lifetimes) {
    this.#source = source;
    this.lifetimes = lifetimes;
  }

  unitOf(): string {
    return WHOLE_MAP;
  }

  use(): number {
    return this.#dropped.size > 0 ? NEVER : this.#loadedAt;
  }

  get(key: string): Known<string> | undefined {
    const isDropped = key === WHOLE_MAP ? this.#dropped.size > 0 : this.#dropped.has(key);
    if (isDropped || this.#loadedAt === NEVER) return undefined;
    return { reply: this.map.placeAt(this.map.match(key)), loadedAt: this.#loadedAt };
  }

  async fetch(_units: readonly string[], signal: AbortSignal): Promise<Fetched<string>> {
    const held: Listing = { map: this.map, etag: this.#etag };
    const answer = await this.#source.list({ etag: held.etag, signal });
    if (answer === "unchanged" && held.etag === undefined) throw new Error("the source sent no map");
    const listing = answer === "unchanged" ? held : answer;
    return {
      replyFor: (key) => listing.map.placeAt(listing.map.match(key)),
      keep: (_, loadedAt) => {
        const isSame = listing.map.equals(this.map);
        // A reread that only confirms the map is worth a write once the stored copy is getting old.
        const isWorthSaving = loadedAt - this.#storedLoadedAt >= this.lifetimes.found * REFRESH_ALONG_AT;
        if (!isSame || isWorthSaving || this.#dropped.size > 0) this.unsaved = true;
        this.#hold({ map: isSame ? this.map : listing.map, etag: listing.etag }, loadedAt);
      },
    };
  }

  servableSlots(now: number): number[] {
    if (now - this.#loadedAt >= this.lifetimes.stale) return [];
    const dropped = new Set([...this.#dropped].map((key) => this.map.slotOf(key)));
    return Array.from({ length: this.map.size }, (_, slot) => slot).filter((slot) => !dropped.has(slot));
  }

  dueUnits(now: number): string[] {
    return now - this.use() >= this.lifetimes.found * REFRESH_AT ? [WHOLE_MAP] : [];
  }

  allUnits(): string[] {
    return [WHOLE_MAP];
  }

  drop(hosts: Reload["hosts"]): void {
    // An ETag made of size and time can miss a quick edit, so the reread is unconditional.
    this.#etag = undefined;
    for (const key of hosts ? this.map.withPairs(hosts) : []) this.#dropped.add(key);
    if (!hosts || this.#dropped.size > 2 * MAX_REQUEST_HOSTS) this.#hold({ map: new RackMap() }, NEVER);
  }

  pack(now: number): StoredCache {
    // A map this old may have missed reloads that the store has forgotten, and a slower clock would serve it.
    if (now - this.#loadedAt >= this.lifetimes.stale) this.drop(null);
    this.#storedLoadedAt = this.#loadedAt;
    return {
      map: packMap(this.map),
      depth: this.depth,
      loadedAt: this.#loadedAt === NEVER ? [] : [this.#loadedAt],
      etag: this.#etag,
      dropped: [...this.#dropped],
    };
  }

  merge(stored: StoredCache, missed: readonly Reload[], now: number): void {
    this.depth ??= stored.depth;
    const [storedAt = NEVER] = stored.loadedAt;
    const loadedAt = adoptedTime(storedAt, now, this.lifetimes);
    this.#storedLoadedAt = loadedAt;
    if (loadedAt <= this.#loadedAt || missed.some((reload) => !reload.hosts)) return;

    this.#hold({ map: unpackMap(stored.map), etag: stored.etag }, loadedAt);
    this.#dropped = new Set(stored.dropped);
    if (missed.length > 0) this.drop(missed.flatMap((reload) => reload.hosts ?? []));
    this.unsaved = false;
  }

  #hold({ map, etag }: Listing, loadedAt: number): void {
    this.map = map;
    this.depth = map.depth ?? this.depth;
    this.#etag = etag;
    this.#loadedAt = loadedAt;
    this.#dropped = new Set();
  }
}
