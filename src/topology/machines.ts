import { isAddress } from "./host-key.ts";
import type { Place, RackMap } from "./rack-map.ts";
import { SubnetRules } from "./subnets.ts";

const NOBODY = 0;
const SEVERAL = -1;

/**
 * Which machine each name and address belongs to. Pairing waits until the whole map is read, because it
 * cannot be undone, and a key that a second machine claims (a floating address, say) must join neither.
 */
export class Machines {
  /** By slot: a machine's number, NOBODY or SEVERAL. */
  readonly #owners: number[] = [];
  #count = 0;

  /** Gives `slots` to the machine that already has all of `knownBy`, or else to a new one. */
  claim(slots: readonly number[], knownBy: readonly number[]): void {
    const owners = this.#owners;
    const [first = NOBODY, ...others] = knownBy.map((slot) => owners[slot] ?? NOBODY);
    const machine = first > NOBODY && others.every((owner) => owner === first) ? first : ++this.#count;
    for (const slot of slots) {
      while (owners.length <= slot) owners.push(NOBODY);
      owners[slot] = owners[slot] === NOBODY || owners[slot] === machine ? machine : SEVERAL;
    }
  }

  /** Pairs each machine's keys, and gives those with no rack the one that the machine has by another. */
  applyTo(map: RackMap, subnetSlots: readonly number[]): void {
    const firstSlots = new Int32Array(this.#count + 1).fill(-1);
    const places = new Array<Place>(this.#count + 1).fill(null);
    const unplaced: { slot: number; machine: number }[] = [];
    this.#owners.forEach((machine, slot) => {
      if (machine <= NOBODY) return;
      if (firstSlots[machine] === -1) firstSlots[machine] = slot;
      map.pair(firstSlots[machine] as number, slot);
      places[machine] ??= map.placeAt(slot);
      if (map.placeAt(slot) === null) unplaced.push({ slot, machine });
    });
    if (unplaced.length === 0) return;

    const subnets = new SubnetRules<Place>();
    for (const slot of subnetSlots) subnets.set(map.keyAt(slot), map.placeAt(slot));
    for (const { slot, machine } of unplaced) {
      const key = map.keyAt(slot);
      if (isAddress(key)) places[machine] ??= subnets.match(key) ?? null;
    }
    for (const { slot, machine } of unplaced) map.set(map.keyAt(slot), places[machine] ?? null);
  }
}
