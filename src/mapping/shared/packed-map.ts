import { type MapProblem, type Place, RackMap } from "../../topology/rack-map.ts";

/** A map as compact JSON. The entry lists run in step. */
export interface PackedMap {
  /** Joined by spaces. */
  readonly keys: string;
  /** Each distinct place once. */
  readonly places: readonly Place[];
  /** For each entry, an index into `places`. */
  readonly placeOf: readonly number[];
  /** For each entry, how many entries back its machine's first one is. Empty if nothing is paired. */
  readonly pairedWith: readonly number[];
  readonly problems: readonly MapProblem[];
  readonly problemCount: number;
}

/** Packs the whole map, or only some slots of one that has no pairs. */
export function packMap(
  map: RackMap,
  slots = Array.from({ length: map.size }, (_, slot) => slot),
): PackedMap {
  const keys = map.keys();
  const places = new Map<Place, number>();
  const placeOf = slots.map((slot) => {
    const place = map.placeAt(slot);
    if (!places.has(place)) places.set(place, places.size);
    return places.get(place) as number;
  });
  const pairedWith = slots.map((slot) => slot - map.machineAt(slot));
  return {
    keys: slots.map((slot) => keys[slot]).join(" "),
    places: [...places.keys()],
    placeOf,
    pairedWith: pairedWith.some((distance) => distance > 0) ? pairedWith : [],
    problems: map.problems,
    problemCount: map.problemCount,
  };
}

export function* packedEntries(packed: PackedMap): Generator<[key: string, place: Place]> {
  const keys = packed.keys.split(" ");
  for (const [index, place] of packed.placeOf.entries()) {
    yield [keys[index] as string, packed.places[place] as Place];
  }
}

export function unpackMap(packed: PackedMap): RackMap {
  const map = new RackMap();
  for (const [key, place] of packedEntries(packed)) map.set(key, place);
  for (const [slot, distance] of packed.pairedWith.entries()) map.pair(slot, slot - distance);
  map.problems = packed.problems;
  map.problemCount = packed.problemCount;
  return map;
}
