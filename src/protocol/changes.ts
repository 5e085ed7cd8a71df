import * as v from "valibot";
import type { Change, MapChanges } from "../topology/changes.ts";
import type { Place } from "../topology/place.ts";
import { ChangeCounts } from "./change-counts.ts";
import { described, Strings } from "./schema.ts";

const Rack = v.nullable(v.string());

export const MachineChange = v.object({
  keys: described(Strings, "The names and addresses, or the subnet, that this happens to."),
  otherKeys: described(Strings, "The machine's other names and addresses."),
  from: described(Rack, "Null if it had no rack."),
  to: described(Rack, "Null if it has no rack."),
});
export type MachineChange = v.InferOutput<typeof MachineChange>;

export const ChangesReply = v.object({
  from: described(v.nullable(v.string()), "Null if `to` is the first map."),
  to: v.string(),
  counts: ChangeCounts,
  racksAdded: Strings,
  racksGone: Strings,
  added: v.array(MachineChange),
  removed: v.array(MachineChange),
  moved: v.array(MachineChange),
  failed: v.array(MachineChange),
});
export type ChangesReply = v.InferOutput<typeof ChangesReply>;

/** In pieces, since the lists may not fit in memory beside two maps. Each list stops at `limit`. */
export function* encodeChanges(
  versions: Pick<ChangesReply, "from" | "to">,
  changes: MapChanges,
  limit = Number.POSITIVE_INFINITY,
): Generator<string> {
  const { counts, racksAdded, racksGone } = changes;
  yield JSON.stringify({ ...versions, counts, racksAdded, racksGone }).slice(0, -1);
  for (const kind of ["added", "removed", "moved", "failed"] as const) {
    yield `,"${kind}":[`;
    let left = Math.min(counts[kind], limit);
    for (const change of left > 0 ? changes.list() : []) {
      if (change.kind !== kind) continue;
      yield JSON.stringify(machineChange(change));
      if (--left === 0) break;
      yield ",";
    }
    yield "]";
  }
  yield "}";
}

function machineChange({ keys, otherKeys, from, to }: Change): MachineChange {
  return { keys: [...keys], otherKeys: [...otherKeys], from: rackOf(from), to: rackOf(to) };
}

function rackOf(place: Place | undefined): string | null {
  return typeof place === "string" ? place : null;
}
