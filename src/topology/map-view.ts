import type { RackMap } from "./rack-map.ts";

/** The entries of a map that may be served now. */
export interface MapView {
  readonly map: RackMap;
  readonly slots: readonly number[];
  /** Whether these are all that the source has. */
  readonly isComplete: boolean;
  /** Whether the map has expired, and the source could not confirm it. */
  readonly isStale: boolean;
  /** Why a listed source's map could not be read. */
  readonly cause?: string;
}
