// Cassandra knows a node by two labels, its data centre and its rack, where a path may have any depth.
import { MapError, quote } from "../topology/map-error.ts";
import type { Place } from "../topology/place.ts";
import { rackSegment } from "../topology/rack.ts";
import { placeOf } from "./entry.ts";
import { RackTemplate } from "./rack-template.ts";

/** The data centre of a cluster that names none. */
const ONLY_DATA_CENTRE = "datacenter1";

export type LabelReader = (dc: string, rack: string) => Place;

/** A path's first segment is the data centre, unless it is the only one, and the rest are the rack. */
export function labelsOf(path: string): readonly [dc: string, rack: string] {
  const [first = "", ...rest] = path.slice(1).split("/");
  if (rest.length === 0) return [ONLY_DATA_CENTRE, unescaped(first)];
  return [unescaped(first), rest.length === 1 ? unescaped(rest[0] as string) : rest.join("/")];
}

/** The inverse of `labelsOf` for paths of `depth`, unless the user gave a template. */
export function labelReader(template: RackTemplate | undefined, depth = 2): LabelReader {
  if (!template && depth > 2) return (dc, rack) => placeOf(`/${rackSegment(dc)}/${rack}`);
  const used = template ?? RackTemplate.joining(depth === 1 ? ["rack"] : ["dc", "rack"]);
  const other = used.fields.find((field) => !/^(?:dc|datacenter|rack)$/i.test(field));
  if (other !== undefined) {
    throw new MapError(`RACK_PATH names ${quote(other)}, but Cassandra has only {dc} and {rack}`);
  }
  const isRack = used.fields.map((field) => field.toLowerCase() === "rack");
  return (dc, rack) => used.fill(isRack.map((is) => (is ? rack : dc)));
}

/** An export's first line, which says how its labels turn back into paths. It starts with "!" because detection skips "#". */
export function depthComment(depth: number): string {
  return `! rackmap: each DC:RACK stands for a path of depth ${depth}`;
}

export function depthStatedIn(text: string): number | undefined {
  const [, depth] = /^! rackmap: each DC:RACK stands for a path of depth (\d+)\s*$/m.exec(text) ?? [];
  return depth === undefined ? undefined : Number(depth);
}

/** The inverse of `rackSegment`. */
function unescaped(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
