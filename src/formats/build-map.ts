import { hostKey } from "../topology/host-key.ts";
import { MapBuilder } from "../topology/map-builder.ts";
import { MapError } from "../topology/map-error.ts";
import type { RackMap } from "../topology/rack-map.ts";
import { placeOfValue } from "./entry.ts";

/** A host or subnet, or all the names and addresses of one machine; then its rack, or null if it has none. */
export type MapEntry = readonly [hosts: string | readonly string[], rack: string | null];

const SHAPE = 'as in ["dn1", "/dc1/r1"] or [["dn1", "10.1.1.11"], "/dc1/r1"]';

/**
 * Builds the map that a source of your own lists, from an array, a Map or `Object.entries`. The rules are those of
 * a map file: a faulty entry fails its host alone, and a map that would be refused throws a MapError.
 */
export function buildMap(entries: Iterable<MapEntry>): RackMap {
  if (typeof entries !== "object" || !(Symbol.iterator in Object(entries))) {
    throw new MapError(`buildMap takes a list of entries, ${SHAPE}; for an object, use Object.entries`);
  }
  const builder = new MapBuilder();
  let count = 0;
  for (const entry of entries) {
    const origin = `entry ${++count}`;
    const hosts = Array.isArray(entry) && entry.length === 2 ? [entry[0]].flat() : [];
    if (hosts.length === 0 || hosts.some((host) => typeof host !== "string")) {
      throw new MapError(`${origin} is not a host and its rack, ${SHAPE}`);
    }
    const place = placeOfValue(entry[1]);
    if (hosts.length === 1) {
      builder.addWritten(hosts[0] as string, place, origin);
      continue;
    }
    const keys = hosts.map(hostKey);
    if (keys.includes(undefined))
      builder.addUnreadable(hosts[keys.indexOf(undefined)] as string, origin, keys);
    else builder.addMachine(keys, place, origin);
  }
  return builder.finish();
}
