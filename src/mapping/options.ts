import type { Clock } from "./clock.ts";
import type { Dns, Source } from "./contracts.ts";
import type { Lifetimes } from "./freshness.ts";
import type { Failure } from "./stats.ts";
import type { Store } from "./store.ts";
import type { WaitUntil } from "./tier.ts";

export interface MappingOptions {
  readonly source: Source;
  /** Without one, the cache is this instance's memory alone. */
  readonly store?: Store;
  readonly dns?: Dns;
  readonly defaultRack?: string;
  readonly ttlSeconds?: number;
  readonly unknownTtlSeconds?: number;
  readonly maxStaleSeconds?: number;
  readonly onFailure?: (failure: Failure) => void;
  readonly clock?: Clock;
}

export interface CallOptions {
  /** On Workers, pass the request's: loads are shared, and must outlive the request that began them. */
  readonly waitUntil?: WaitUntil;
}

export interface ResolveOptions extends CallOptions {
  /** Asks the source now, and fails the hosts that it cannot answer for. */
  readonly fresh?: boolean;
  /** Told how many milliseconds the lookup spent waiting. */
  readonly onWaited?: (waited: { readonly store: number; readonly source: number }) => void;
}

export function lifetimesFrom(options: MappingOptions): Lifetimes {
  const { source, ttlSeconds = 3600, maxStaleSeconds = 604_800 } = options;
  const unknownSeconds =
    options.unknownTtlSeconds ?? ("list" in source ? source.unknownTtlSeconds : undefined) ?? 30;
  return {
    found: ttlSeconds * 1000,
    unknown: unknownSeconds * 1000,
    stale: Math.max(ttlSeconds, maxStaleSeconds) * 1000,
  };
}
