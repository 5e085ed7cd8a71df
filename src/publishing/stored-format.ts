// How a published map is stored: format v2. test/fixtures/published-v2 pins it, since every later release must open it.
import * as v from "valibot";
import { MAX_WHOLE_MAP_BYTES, writeWholeMap } from "../formats/writers/rackmap.ts";
import { MIB } from "../topology/limits.ts";
import { MapError } from "../topology/map-error.ts";
import type { RackMap } from "../topology/rack-map.ts";
import type { Content, RepositoryEntry } from "./repository.ts";

const FORMAT = 2;
const encoder = new TextEncoder();

const StoredRecord = v.object({
  format: v.literal(FORMAT),
  version: v.string(),
  time: v.pipe(v.string(), v.isoTimestamp()),
  message: v.string(),
  counts: v.object({ added: v.number(), removed: v.number(), moved: v.number(), failed: v.number() }),
  entries: v.number(),
  bytes: v.number(),
  hasErrors: v.boolean(),
});

/** One line of the history. */
export interface Publication extends Omit<v.InferOutput<typeof StoredRecord>, "format"> {
  readonly sequence: number;
}

export function entryOf({ sequence, ...record }: Publication): RepositoryEntry {
  return { sequence, record: JSON.stringify({ format: FORMAT, ...record }) };
}

export function publicationOf({ sequence, record }: RepositoryEntry): Publication {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), StoredRecord), record);
  if (!parsed.success) throw new Error(`entry ${sequence} is damaged, or was written by a later release`);
  const { format: _, ...publication } = parsed.output;
  return { sequence, ...publication };
}

/** The size of the map's text. Throws a MapError for a map that could be stored, but never read back. */
export function sizeOf(map: RackMap): number {
  let bytes = 0;
  for (const piece of writeWholeMap(map)) bytes += encoder.encode(piece).length;
  if (bytes <= MAX_WHOLE_MAP_BYTES) return bytes;
  throw new MapError(`the map's hosts and racks come to more than ${MAX_WHOLE_MAP_BYTES / MIB} MiB`);
}

/** The map in rackmap's own format, gzipped. gzip's checksum is what finds a damaged copy. */
export function contentOf(map: RackMap): Content {
  const pieces = writeWholeMap(map);
  const text = new ReadableStream({
    pull(controller) {
      const { done, value } = pieces.next();
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
  });
  return text.pipeThrough(new CompressionStream("gzip"));
}

/** The text of a stored map. The stream fails if the content is damaged. */
export function textOf(content: Content): ReadableStream<Uint8Array> {
  return content.pipeThrough(new DecompressionStream("gzip"));
}
