import { isAddress } from "../topology/host-key.ts";
import type { MapBuilder } from "../topology/map-builder.ts";
import type { Place } from "../topology/rack-map.ts";
import { isSubnet } from "../topology/subnets.ts";

/**
 * Takes the entries of Ambari and Cloudera, which write each name and then its address, with nothing but
 * that order to join them. Files get sorted and edited, so a run of entries in one rack is paired only if
 * it alternates from end to end: in "name name address address", no neighbour can be trusted.
 */
export class AlternatingPairs {
  readonly #builder: MapBuilder;
  #place: Place = null;
  #slots: number[] = [];
  #alternates = true;

  constructor(builder: MapBuilder) {
    this.#builder = builder;
  }

  add(host: string, place: Place, line: number): void {
    if (place !== this.#place) this.endRun();
    this.#place = place;
    const key = this.#builder.addWritten(host, place, line);
    if (key !== undefined && isSubnet(key)) return;
    if (key === undefined || isAddress(key) !== (this.#slots.length % 2 === 1)) this.#alternates = false;
    else this.#slots.push(this.#builder.slotOf(key));
  }

  endRun(): void {
    const slots = this.#alternates && this.#slots.length % 2 === 0 ? this.#slots : [];
    for (let at = 0; at < slots.length; at += 2)
      this.#builder.pair(slots[at] as number, slots[at + 1] as number);
    this.#slots = [];
    this.#alternates = true;
  }
}
