import type { RackMap } from "../topology/rack-map.ts";
import { isSubnet } from "../topology/subnets.ts";

/** A host or subnet of a map that has no faults, with its rack or null. */
export type SoundEntry = readonly [key: string, rack: string | null];

export interface Written {
  readonly text: string;
  /** The hosts and subnets that have racks, and that the format cannot hold. */
  readonly leftOut?: readonly string[];
}

/** Writes one format. It is given only maps that have a rack and no faults. */
export type Writer = (map: RackMap) => Written;

export function entriesOf(map: RackMap): SoundEntry[] {
  return [...map.entries()] as SoundEntry[];
}

/**
 * For a system that knows each node by one kind of key, such as its address: the keys of each machine that `choose`
 * picks, with their racks. A subnet, or a machine of which it picks none, is left out.
 */
export function chosenHosts(
  map: RackMap,
  choose: (keys: string[]) => string[],
): { hosts: (readonly [key: string, rack: string])[]; leftOut: string[] } {
  const hosts: (readonly [string, string])[] = [];
  const leftOut: string[] = [];
  for (const machine of map.machines()) {
    const keys = machine.filter(([, rack]) => rack !== null).map(([key]) => key);
    const chosen = choose(keys.filter((key) => !isSubnet(key)));
    if (chosen.length === 0) leftOut.push(...keys.slice(0, 1));
    for (const key of chosen) hosts.push([key, map.get(key) as string]);
  }
  return { hosts, leftOut };
}
