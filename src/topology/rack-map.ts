import { ABSENT, ByteIndex } from "./byte-index.ts";
import { detached } from "./detached.ts";
import type { HostList } from "./host-list.ts";
import { rackDepth } from "./rack.ts";
import { isSubnet, SubnetRules } from "./subnets.ts";

/** Why a map cannot say where a host is. */
export interface Fault {
  readonly fault: string;
}

/** What a map says of a host or subnet: its rack, null for "has none", or a fault. */
export type Place = string | null | Fault;

export interface MapProblem {
  /** An error makes a host failed; a warning changes no answer. */
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly line?: number;
}

const MAX_SPELLING_BYTES = 4 * 1024 * 1024;
const keyBytes = new Uint8Array(512);
const keyView = new DataView(keyBytes.buffer);

/**
 * Hosts and subnets with their places, and which names and addresses are one machine. Keys come from
 * `hostKey` or `subnetKey`. Each has a slot, a number that it keeps for the life of the map.
 */
export class RackMap {
  /** The first problems that reading the map met, and how many there were in all. */
  problems: readonly MapProblem[] = [];
  problemCount = 0;

  readonly #keys = new ByteIndex();
  readonly #places: Place[] = [];
  /** Union-find: following these from any slot ends at the slot that stands for its machine. */
  readonly #parents: number[] = [];
  readonly #subnets = new SubnetRules<number>();
  readonly #subnetSlots = new Set<number>();
  readonly #racks = new Map<string, { readonly rack: string; readonly depth: number }>();
  readonly #entriesByDepth: number[] = [];
  /** Spellings that needed the name rules or a subnet match, with the slots that they led to. */
  #spellings: { readonly index: ByteIndex; readonly slots: number[] } | undefined;

  get size(): number {
    return this.#keys.size;
  }

  get keyBytes(): number {
    return this.#keys.byteLength;
  }

  get hasErrors(): boolean {
    return this.problems.some(({ severity }) => severity === "error");
  }

  get hasSubnets(): boolean {
    return this.#subnetSlots.size > 0;
  }

  /** The depth that most entries have, or undefined if none has a rack. */
  get depth(): number | undefined {
    const most = this.#entriesByDepth.reduce((a, b) => Math.max(a, b), 0);
    return most > 0 ? this.#entriesByDepth.indexOf(most) : undefined;
  }

  /** Adds or replaces an entry, and returns its slot. */
  set(key: string, place: Place): number {
    const slot = this.#keys.add(keyView, 0, encodeKey(key));
    if (slot === this.#places.length) {
      this.#parents.push(slot);
      this.#spellings = undefined;
      if (isSubnet(key)) {
        this.#subnets.set(key, slot);
        this.#subnetSlots.add(slot);
      }
    }
    this.#count(this.#places[slot] ?? null, -1);
    this.#places[slot] = this.#count(place, 1);
    return slot;
  }

  /** The slot of the key's own entry, or ABSENT. */
  slotOf(key: string): number {
    return this.#keys.find(keyView, 0, encodeKey(key));
  }

  /** The slot that answers for a host: its own entry, else the longest matching subnet, else ABSENT. */
  match(key: string): number {
    const slot = this.slotOf(key);
    return slot === ABSENT ? (this.#subnets.match(key) ?? ABSENT) : slot;
  }

  /** `match` for hosts as they were asked. Most are spelled as their keys are, so that is tried first. */
  matchAll(hosts: HostList): number[] {
    const slots = this.#keys.findAll(hosts.view, hosts.spans);
    const { hasSubnets } = this;
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index] as number;
      if (slot === ABSENT) slots[index] = this.#matchSpelling(hosts, index);
      // A subnet is a key, but no host.
      else if (hasSubnets && this.isSubnetAt(slot)) slots[index] = ABSENT;
    }
    return slots;
  }

  keyAt(slot: number): string {
    return this.#keys.keyAt(slot);
  }

  isSubnetAt(slot: number): boolean {
    return this.#subnetSlots.has(slot);
  }

  /** ABSENT has no rack. */
  placeAt(slot: number): Place {
    return slot === ABSENT ? null : (this.#places[slot] as Place);
  }

  /** Records that two entries are one machine. */
  pair(slot: number, other: number): void {
    const [a, b] = [this.machineAt(slot), this.machineAt(other)];
    this.#parents[Math.max(a, b)] = Math.min(a, b);
  }

  /** The earliest slot among those paired with this one. */
  machineAt(slot: number): number {
    const parents = this.#parents;
    let root = slot;
    while (parents[root] !== root) {
      parents[root] = parents[parents[root] as number] as number;
      root = parents[root] as number;
    }
    return root;
  }

  /** The keys, and every name and address paired with one of them. */
  withPairs(keys: readonly string[]): string[] {
    const slots = keys.map((key) => this.slotOf(key)).filter((slot) => slot !== ABSENT);
    const machines = new Set(slots.map((slot) => this.machineAt(slot)));
    const paired = new Set(keys);
    for (let slot = 0; slot < this.size; slot++) {
      if (machines.has(this.machineAt(slot))) paired.add(this.keyAt(slot));
    }
    return [...paired];
  }

  /** Every host and subnet with its place, in slot order. */
  *entries(): Generator<[key: string, place: Place]> {
    for (const [slot, key] of this.keys().entries()) yield [key, this.placeAt(slot)];
  }

  /** In slot order. */
  keys(): string[] {
    return this.#keys.asciiKeys();
  }

  equals(other: RackMap): boolean {
    const isSameAt = (place: Place, slot: number): boolean => {
      const theirs = other.placeAt(slot);
      const isSamePlace = isFault(place) && isFault(theirs) ? place.fault === theirs.fault : place === theirs;
      return isSamePlace && this.machineAt(slot) === other.machineAt(slot);
    };
    const problemsOf = (map: RackMap): string => JSON.stringify([map.problems, map.problemCount]);
    return (
      this === other ||
      (this.#keys.equals(other.#keys) &&
        this.#places.every(isSameAt) &&
        problemsOf(this) === problemsOf(other))
    );
  }

  /** Keeps the tally of depths, and returns the place with its rack's text shared between entries. */
  #count(place: Place, change: number): Place {
    if (typeof place !== "string") return place;
    let known = this.#racks.get(place);
    if (!known) {
      known = { rack: detached(place), depth: rackDepth(place) };
      this.#racks.set(known.rack, known);
    }
    this.#entriesByDepth[known.depth] = (this.#entriesByDepth[known.depth] ?? 0) + change;
    return known.rack;
  }

  #matchSpelling(hosts: HostList, index: number): number {
    const [start, end] = [hosts.spans[2 * index] as number, hosts.spans[2 * index + 1] as number];
    const seen = this.#spellings?.index.find(hosts.view, start, end) ?? ABSENT;
    if (seen !== ABSENT) return this.#spellings?.slots[seen] as number;

    const key = hosts.keyAt(index);
    const slot = key === null ? ABSENT : this.match(key);
    if (slot === ABSENT) return slot;
    if (!this.#spellings || this.#spellings.index.byteLength >= MAX_SPELLING_BYTES) {
      this.#spellings = { index: new ByteIndex(), slots: [] };
    }
    this.#spellings.slots[this.#spellings.index.add(hosts.view, start, end)] = slot;
    return slot;
  }
}

export function isFault(place: unknown): place is Fault {
  return typeof place === "object" && place !== null && "fault" in place;
}

/** Keys are short and ASCII, for which this loop beats a call to TextEncoder several times over. */
function encodeKey(key: string): number {
  for (let at = 0; at < key.length; at++) keyBytes[at] = key.charCodeAt(at);
  return key.length;
}
