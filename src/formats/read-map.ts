import { MapBuilder } from "../topology/map-builder.ts";
import { MapError } from "../topology/map-error.ts";
import type { MapProblem, RackMap } from "../topology/rack-map.ts";
import { FORMAT_NAMES, type FormatName, READERS } from "./formats.ts";
import { type Chunks, MapText } from "./map-text.ts";
import { RackTemplate } from "./rack-template.ts";
import type { ReaderSettings } from "./reader.ts";

export interface ReadOptions {
  /** The RACK_PATH setting. */
  readonly rackPath?: string;
  /** The MAP_FORMAT setting. Without it, the format is told by the content. */
  readonly format?: FormatName;
  /** The HOST_COLUMNS setting: the CSV headings that hold names and addresses. */
  readonly hostColumns?: readonly string[];
}

/** Quotes nothing: what is not a map may be a page that echoes credentials. */
const NO_KNOWN_FORMAT =
  'the file is in no known format: a table has lines such as "dn1 /rack1", ' +
  "and a CSV file needs a header row with a Host, Name or IP column and a Rack column";

/** Reads a map in any format, told by its content. Throws a MapError if the file is refused. */
export async function readMap(
  chunks: Chunks,
  options: ReadOptions = {},
): Promise<{ map: RackMap; format: string; notes: MapProblem[] }> {
  const template = options.rackPath === undefined ? undefined : new RackTemplate(options.rackPath);
  const settings = { template, hostColumns: options.hostColumns };
  const text = new MapText(chunks);
  try {
    await text.readHead();
    if (text.head.length === 0) throw new MapError("the file has no entries: it is empty, or all comments");
    const format = options.format ?? (await detect(text, settings));
    const { reader } = await READERS[format]();
    const builder = new MapBuilder();
    if (template && !reader.takesTemplate) {
      builder.problems.warn(`RACK_PATH is not used: the ${format} format gives whole racks`);
    }
    await reader.read(text, builder, settings);
    return { map: builder.finish(), format, notes: builder.problems.notes };
  } finally {
    await text.close();
  }
}

async function detect(text: MapText, settings: ReaderSettings): Promise<FormatName> {
  for (const name of FORMAT_NAMES) {
    if ((await READERS[name]()).reader.recognises(text.head, settings)) return name;
  }
  throw new MapError(NO_KNOWN_FORMAT);
}
