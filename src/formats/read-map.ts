import type { RackMap } from "../topology/rack-map.ts";
import type { Format } from "./format.ts";
import { MapBuilder } from "./map-builder.ts";
import { MapError } from "./map-error.ts";
import { type Chunks, MapText } from "./map-text.ts";
import { RackTemplate } from "./rack-template.ts";
import { table } from "./table.ts";

export interface ReadOptions {
  /** The RACK_PATH setting. */
  readonly rackPath?: string;
}

/** The first that recognises a file reads it, so the loosest comes last. */
const FORMATS: readonly Format[] = [table];

/** Reads a map in any format, told by its content. Throws a MapError if the file is refused. */
export async function readMap(
  chunks: Chunks,
  options: ReadOptions = {},
): Promise<{ map: RackMap; format: string }> {
  const template = options.rackPath === undefined ? undefined : new RackTemplate(options.rackPath);
  const text = new MapText(chunks);
  try {
    await text.readHead();
    if (text.head.length === 0) throw new MapError("the file has no entries: it is empty, or all comments");
    const format = FORMATS.find((candidate) => candidate.recognises(text.head, template));
    if (!format) throw new MapError("the file is in no known format");
    const builder = new MapBuilder();
    await format.read(text, builder, template);
    return { map: builder.finish(), format: format.name };
  } finally {
    await text.close();
  }
}
