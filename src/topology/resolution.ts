import type { RackList } from "./rack-list.ts";

/** The answer to a list of hosts. The lists name hosts as they were asked, once each. */
export interface Resolution {
  /** One for each host, in order: its rack, the fallback if it is unknown, or null if it failed. */
  readonly racks: (string | null)[];
  /** The source answered, and has no rack for these. */
  readonly unknown: string[];
  /** These have the rack last seen, which the source could not confirm. */
  readonly stale: string[];
  /** The source could not say. */
  readonly failed: string[];
  /** Why the first of the failed hosts failed. */
  readonly cause?: string;
  /** The fallback's depth may be wrong, since no rack has been seen yet. */
  readonly isGuessed?: boolean;
  /** Of the listed source's map in service. */
  readonly version?: string;
}

/** A Resolution whose racks are still numbers, which is the quicker form to encode. */
export interface CompactResolution extends Omit<Resolution, "racks"> {
  readonly racks: RackList;
}
