// How a published map is stored: format v2. test/fixtures/published-v2 pins it, since every later release must open it.
import * as v from "valibot";
import { MAX_WHOLE_MAP_BYTES, writeWholeMap } from "../formats/writers/rackmap.ts";
import { MIB } from "../topology/limits.ts";
import { MapError } from "../topology/map-error.ts";
import type { RackMap } from "../topology/rack-map.ts";
import type { RepositoryEntry } from "./repository.ts";

const FORMAT = 2;

const StoredRecord = v.object({
  format: v.literal(FORMAT),
  version: v.string(),
  time: v.pipe(v.string(), v.isoTimestamp()),
  message: v.string(),
  counts: v.object({ added: v.number(), removed: v.number(), moved: v.number(), failed: v.number() }),
  entries: v.number(),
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

/** The map in rackmap's own format, gzipped. gzip's checksum is what finds a damaged copy. */
export async function contentOf(map: RackMap): Promise<Uint8Array<ArrayBuffer>> {
  const gzip = new CompressionStream("gzip");
  const compressed = new Response(gzip.readable).arrayBuffer();
  const [writer, encoder] = [gzip.writable.getWriter(), new TextEncoder()];
  let size = 0;
  for (const piece of writeWholeMap(map)) {
    const bytes = encoder.encode(piece);
    size += bytes.length;
    if (size > MAX_WHOLE_MAP_BYTES) break;
    await writer.write(bytes);
  }
  await writer.close();
  // It could be stored, but never read back.
  if (size > MAX_WHOLE_MAP_BYTES)
    throw new MapError(`the map's hosts and racks come to more than ${MAX_WHOLE_MAP_BYTES / MIB} MiB`);
  return new Uint8Array(await compressed);
}

/** The text of a stored map. The stream fails if the content is damaged. */
export function textOf(content: ReadableStream<Uint8Array<ArrayBuffer>>): ReadableStream<Uint8Array> {
  return content.pipeThrough(new DecompressionStream("gzip"));
}
