/** How long answers live, in milliseconds from when their load began. */
export interface Lifetimes {
  readonly found: number;
  /** Of "no rack", and of a faulty entry. */
  readonly unknown: number;
  /** Of a found answer while the source cannot confirm it. */
  readonly stale: number;
}

/** An entry in use is refreshed at this share of its life, along with others in use past half of theirs. */
export const REFRESH_AT = 0.75;
export const REFRESH_ALONG_AT = 0.5;

const HARMLESS_SKEW_MS = 5000;

/** A time from another instance's clock. One from the future says nothing of age, so it counts as expired. */
export function adoptedTime(loadedAt: number, now: number, lifetimes: Lifetimes): number {
  return loadedAt > now + HARMLESS_SKEW_MS ? now - lifetimes.found : loadedAt;
}
