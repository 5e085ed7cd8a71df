import { type EntryTable, NO_RACK } from "./entry-table.ts";
import { hashBytes, mix } from "./hash.ts";

const SEEDS = [0x243f6a88, 0x13198a2e];
const VERSION_DIGITS = 12;
const encoder = new TextEncoder();

/**
 * A hash of the entries, their pairs and their racks. Entries' hashes are added up within each machine, and
 * machines' within the map, so their order has no effect. Nor has a fault's wording, which names a line.
 */
export function versionOf(table: EntryTable): string {
  const halves = SEEDS.map((seed) => (hashTable(table, seed) >>> 0).toString(16).padStart(8, "0"));
  return halves.map((half) => half.slice(0, VERSION_DIGITS / 2)).join("");
}

function hashTable(table: EntryTable, seed: number): number {
  const bytes = new Uint8Array(3 * table.racks.reduce((most, rack) => Math.max(most, rack.length), 0));
  const view = new DataView(bytes.buffer);
  const racks = Int32Array.from(table.racks, (rack) =>
    hashBytes(view, 0, encoder.encodeInto(rack, bytes).written, seed),
  );
  const machines = new Int32Array(table.size);
  for (let slot = 0; slot < table.size; slot++) {
    const number = table.numberAt(slot);
    const place = number >= 0 ? (racks[number] as number) : mix(seed + (number === NO_RACK ? 1 : 2));
    const machine = table.machineAt(slot);
    machines[machine] = (machines[machine] as number) + table.keyHashAt(slot, place);
  }
  // Slots that stand for no machine are 0, which mixes to 0.
  return mix(machines.reduce((sum, machine) => (sum + mix(machine)) | 0, seed));
}
