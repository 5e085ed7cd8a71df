import { ABSENT } from "./byte-index.ts";
import { interfaceKey, isAddress } from "./host-key.ts";
import { MAX_MAP_ENTRIES } from "./limits.ts";
import { Machines } from "./machines.ts";
import { MapError, quote } from "./map-error.ts";
import { ProblemList } from "./problem-list.ts";
import { rackDepth } from "./rack.ts";
import { type Fault, isFault, type Place, RackMap } from "./rack-map.ts";
import { entryKey, isSubnet } from "./subnets.ts";

/** Where an entry came from: its line, or words such as "device 12". */
export type Origin = number | string;

/** Later faults name only their line, so that a map of nothing but faults still fits in memory. */
const MAX_EXPLAINED_FAULTS = 10_000;
const MAX_REMEMBERED_RACKS = 20_000;
/** The host in "dn2,/r2" or "dn2:" has an entry, though a faulty one, and so is not unknown. */
const HOST_BEFORE_A_SLIP = /^["']?([\w.-]+)(?:[,;="']|:(?![\w:])|\/(?!\d+$))/;

/** Fills a RackMap by the rules that every format shares. */
export class MapBuilder {
  readonly problems = new ProblemList();
  /** Hadoop's rule for a host listed twice. Elsewhere, a host in two racks is a fault. */
  lastWins = false;

  readonly #map = new RackMap();
  readonly #machines = new Machines();
  /** By slot. */
  readonly #origins: Origin[] = [];
  /** By slot, as the map had them before the latest `set`: asking it first would hash every key twice. */
  readonly #places: Place[] = [];
  readonly #subnetSlots: number[] = [];
  #faults = 0;
  #hasUsableEntry = false;

  /** Adds a host or subnet as it was written, and returns its key unless it is neither. */
  addWritten(host: string, place: Place, line: number): string | undefined {
    const key = entryKey(host);
    if (key === undefined) {
      const fault = `${quote(host)} is not a host name, an address or a subnet`;
      const meant = entryKey(HOST_BEFORE_A_SLIP.exec(host)?.[1] ?? "");
      if (meant === undefined) this.problems.error(fault, line);
      else this.add(meant, { fault }, line);
      return undefined;
    }
    if (isSubnet(key) && !key.startsWith(`${interfaceKey(host)}/`)) {
      this.problems.warn(`${quote(host)} is read as the subnet ${key}; for one host, drop the mask`, line);
    }
    this.add(key, place, line);
    return key;
  }

  add(key: string, place: Place, origin: Origin): void {
    this.#put(key, this.#reported(key, place, origin), origin, true);
  }

  /** Adds a machine's names and addresses. Entries with the same names and rack are one machine. */
  addMachine(given: readonly (string | undefined)[], place: Place, origin: Origin): void {
    const keys = distinct(given);
    if (keys.length === 1) {
      this.add(keys[0] as string, place, origin);
      return;
    }
    const names = keys.filter((key) => !isAddress(key));
    const knownBy = (names.length > 0 ? names : keys).map((key) => this.#map.slotOf(key));
    const isKnown = knownBy.every(
      (slot) => slot !== ABSENT && (this.lastWins || this.#map.placeAt(slot) === place),
    );
    this.#machines.claim(this.#putAll(keys, place, origin), isKnown ? knownBy : []);
  }

  /** Adds a machine that is known to be no other, whatever names it shares. */
  addDistinctMachine(keys: readonly (string | undefined)[], place: Place, origin: Origin): void {
    this.#machines.claim(this.#putAll(distinct(keys), place, origin), []);
  }

  slotOf(key: string): number {
    return this.#map.slotOf(key);
  }

  /** Records that a name and an address, both added already, are one machine. */
  pair(nameSlot: number, addressSlot: number): void {
    this.#machines.claim([nameSlot, addressSlot], [nameSlot]);
  }

  finish(): RackMap {
    if (!this.#hasUsableEntry) {
      const [first] = this.problems.first();
      const where = first?.line === undefined ? "" : `line ${first.line}: `;
      throw new MapError(`the map has no usable entry${first ? ` (${where}${first.message})` : ""}`);
    }
    this.#machines.applyTo(this.#map, this.#subnetSlots);
    this.#warnOfOtherDepths();
    this.#map.problems = this.problems.first();
    this.#map.problemCount = this.problems.count;
    return this.#map;
  }

  #putAll(keys: readonly string[], place: Place, origin: Origin): number[] {
    if (keys.length === 0) return [];
    const reported = this.#reported(keys[0] as string, place, origin);
    return keys.map((key, index) => this.#put(key, reported, origin, index === keys.length - 1));
  }

  #put(key: string, place: Place, origin: Origin, warnsOfRepeat: boolean): number {
    const map = this.#map;
    const slot = map.set(key, place);
    if (slot < this.#places.length) {
      const settled = this.#settle(key, slot, place, origin, warnsOfRepeat);
      if (settled === place) this.#origins[slot] = origin;
      else map.set(key, settled);
    } else if (slot === MAX_MAP_ENTRIES) {
      const limit = MAX_MAP_ENTRIES.toLocaleString("en");
      throw new MapError(`the map has more than ${limit} entries (names, addresses and subnets)`);
    } else {
      this.#origins.push(origin);
      if (isSubnet(key)) this.#subnetSlots.push(slot);
    }
    this.#places[slot] = map.placeAt(slot);
    return slot;
  }

  /** The place of a key that is listed again. */
  #settle(key: string, slot: number, place: Place, origin: Origin, warnsOfRepeat: boolean): Place {
    const earlier = this.#places[slot] as Place;
    const there = nameOf(this.#origins[slot] as Origin);
    if (earlier === place) {
      if (warnsOfRepeat) this.warn(`${quote(key)} is listed already (${there})`, origin);
      return place;
    }
    if (isFault(place)) return place;
    if (isFault(earlier)) return this.lastWins ? place : earlier;
    const both = `is in ${rackText(place)} here and in ${rackText(earlier)} at ${there}`;
    if (!this.lastWins && earlier !== null && place !== null)
      return this.#fault(`${quote(key)} ${both}`, origin);
    this.warn(`${quote(key)} ${both}; ${this.lastWins ? "the last wins" : "the rack is used"}`, origin);
    return this.lastWins ? place : (place ?? earlier);
  }

  /** Lists a faulty entry among the problems, and makes its fault name the line. */
  #reported(key: string, place: Place, origin: Origin): Place {
    if (isFault(place)) return this.#fault(`${quote(key)}: ${place.fault}`, origin);
    this.#hasUsableEntry = true;
    return place;
  }

  #fault(message: string, origin: Origin): Fault {
    const cause = ++this.#faults > MAX_EXPLAINED_FAULTS ? "faulty entry" : message;
    // Joined rather than added, which would keep the parts as well.
    const fault = [nameOf(origin), cause].join(": ");
    if (typeof origin === "number") this.problems.error(message, origin);
    else this.problems.error(fault);
    return { fault };
  }

  warn(message: string, origin: Origin): void {
    if (typeof origin === "number") this.problems.warn(message, origin);
    else this.problems.warn(`${origin}: ${message}`);
  }

  #warnOfOtherDepths(): void {
    const usual = this.#map.depth;
    const seen = new Set<string>();
    this.#places.forEach((rack, slot, places) => {
      if (typeof rack !== "string" || rack === places[slot - 1] || seen.has(rack)) return;
      // Bounded for a map with a rack for every host; the cost is a warning given twice.
      if (seen.size === MAX_REMEMBERED_RACKS) seen.clear();
      seen.add(rack);
      const depth = rackDepth(rack);
      if (depth === usual) return;
      const mixed = `${quote(rack)} has depth ${depth} and most racks have ${usual}`;
      this.warn(`${mixed}; a NameNode refuses nodes of a second depth`, this.#origins[slot] as Origin);
    });
  }
}

function distinct(keys: readonly (string | undefined)[]): string[] {
  return [...new Set(keys)].filter((key) => key !== undefined);
}

function nameOf(origin: Origin): string {
  return typeof origin === "number" ? `line ${origin}` : origin;
}

function rackText(rack: string | null): string {
  return rack === null ? "no rack" : quote(rack);
}
