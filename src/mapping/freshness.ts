/** How long answers live, in milliseconds from when their load began. */
export interface Lifetimes {
  readonly found: number;
  /** Of a negative answer: "no rack", or a faulty entry. */
  readonly unknown: number;
  /** Of a found answer while the source cannot confirm it. */
  readonly stale: number;
}

/**
 * - `fresh`: serve it.
 * - `due`: serve it, and refresh it in the background.
 * - `stale`: ask the source first, and serve it only if that fails or is slow.
 * - `expired`: never serve it.
 */
export type Freshness = "fresh" | "due" | "stale" | "expired";

const DUE_AT = 0.75;
const HARMLESS_SKEW_MS = 5000;

export function freshnessOf(
  age: number,
  lifetimes: Lifetimes,
  kind: "found" | "negative" = "found",
): Freshness {
  if (kind === "negative") return age < lifetimes.unknown ? "fresh" : "expired";
  if (age < lifetimes.found * DUE_AT) return "fresh";
  if (age < lifetimes.found) return "due";
  return age < lifetimes.stale ? "stale" : "expired";
}

/** Past this age an entry is worth refreshing along with those that are due, and its new time is worth saving. */
export function halfLife(lifetimes: Lifetimes): number {
  return lifetimes.found / 2;
}

/** A time from another instance's clock. One from the future says nothing of age, so it counts as stale. */
export function adoptedTime(loadedAt: number, now: number, lifetimes: Lifetimes): number {
  return loadedAt > now + HARMLESS_SKEW_MS ? now - lifetimes.found : loadedAt;
}
