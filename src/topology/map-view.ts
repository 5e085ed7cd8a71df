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

/** The hosts that have racks. The racks are those of this moment, but each key is made only as it is read. */
export function foundHosts({ map, slots }: MapView): { size: number; entries: Iterable<[string, string]> } {
  const found = slots.filter((slot) => typeof map.placeAt(slot) === "string" && !map.isSubnetAt(slot));
  const racks = found.map((slot) => map.placeAt(slot) as string);
  function* entries(): Generator<[string, string]> {
    for (const [index, slot] of found.entries()) yield [map.keyAt(slot), racks[index] as string];
  }
  return { size: found.length, entries: entries() };
}
