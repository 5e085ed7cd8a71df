import { isAddress } from "../topology/host-key.ts";
import { MAX_MAP_ENTRIES } from "../topology/limits.ts";
import type { MapBuilder } from "../topology/map-builder.ts";
import type { Place } from "../topology/place.ts";
import { isSubnet } from "../topology/subnets.ts";

/**
 * Takes the entries of Ambari and Cloudera, which write each name and then its address, with nothing but
 * that order to join them. Files get sorted and edited, so a run of entries in one rack is paired only if
 * it alternates from end to end: in "name name address address", no neighbour can be trusted.
 */
export class AlternatingPairs {
  readonly #builder: MapBuilder;
  #place: Place = null;
  /** The keys of this run, or undefined once it has failed to alternate. */
  #run: string[] | undefined = [];

  constructor(builder: MapBuilder) {
    this.#builder = builder;
  }

  add(host: string, place: Place, line: number): void {
    if (place !== this.#place) this.endRun();
    this.#place = place;
    const key = this.#builder.addWritten(host, place, line);
    if (!this.#run || (key !== undefined && isSubnet(key))) return;
    const alternates = key !== undefined && isAddress(key) === (this.#run.length % 2 === 1);
    if (alternates && this.#run.length < MAX_MAP_ENTRIES) this.#run.push(key);
    else this.#run = undefined;
  }

  endRun(): void {
    const keys = this.#run && this.#run.length % 2 === 0 ? this.#run : [];
    for (let at = 0; at < keys.length; at += 2)
      this.#builder.pair(keys[at] as string, keys[at + 1] as string);
    this.#run = [];
  }
}
