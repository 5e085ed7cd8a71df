import type { Fault, RackMap } from "../topology/rack-map.ts";
import type { Lifetimes } from "./freshness.ts";
import type { Reload } from "./shared/reload-log.ts";
import type { StoredCache } from "./shared/snapshot.ts";

/** Keeps work alive after its request has been answered, as a Worker's `ctx.waitUntil` does. */
export type WaitUntil = (work: Promise<unknown>) => void;

/** A value, null for "there is none", or why nobody can say. */
export type Reply<T> = T | null | Fault;

export interface Known<T> {
  readonly reply: Reply<T>;
  /** When the load that gave it began. */
  readonly loadedAt: number;
}

/** Memory in front of something slow. What is loaded in one piece, a host or a whole map, is a unit. */
export interface Tier<T> {
  readonly party: "source" | "dns";
  readonly lifetimes: Lifetimes;
  readonly unitsPerCall: number;
  unitOf(key: string): string;
  /** What memory holds, however old. */
  get(key: string): Known<T> | undefined;
  /** One call. It changes nothing, since a reload may yet void its result. */
  fetch(units: readonly string[], signal: AbortSignal): Promise<Fetched<T>>;
}

export interface Fetched<T> {
  replyFor(key: string): Reply<T>;
  isStale?(key: string): boolean;
  keep(units: readonly string[], loadedAt: number): void;
}

/** The tier that holds racks. */
export interface RackCache extends Tier<string> {
  /** Whether `map` is the source's whole map. */
  readonly isListed: boolean;
  readonly map: RackMap;
  /** The depth of the racks last seen. It outlives a reload. */
  readonly depth: number | undefined;
  /** Whether it holds something that the store should, and does not. */
  unsaved: boolean;
  /** Notes that a slot of `map` is in use, and says when it was loaded; NEVER if `get` must decide. */
  use(slot: number): number;
  /** The slots of `map` that may be served, if only as stale. */
  servableSlots(now: number): number[];
  /** The units to refresh ahead of expiry. */
  dueUnits(now: number): string[];
  allUnits(): string[];
  drop(hosts: Reload["hosts"]): void;
  pack(now: number): StoredCache;
  /** Takes what is newer in `stored`, but for what the reloads that it has `missed` cover. */
  merge(stored: StoredCache, missed: readonly Reload[], now: number): void;
}
