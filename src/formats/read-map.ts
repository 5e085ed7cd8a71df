import { MapBuilder } from "../topology/map-builder.ts";
import { MapError } from "../topology/map-error.ts";
import type { MapProblem, RackMap } from "../topology/rack-map.ts";
import type { Format } from "./format.ts";
import { type Chunks, MapText } from "./map-text.ts";
import { RackTemplate } from "./rack-template.ts";
import { ambari } from "./readers/ambari.ts";
import { cassandra } from "./readers/cassandra.ts";
import { cloudera } from "./readers/cloudera.ts";
import { csv } from "./readers/csv.ts";
import { json } from "./readers/json.ts";
import { kubernetes } from "./readers/kubernetes.ts";
import { printTopology } from "./readers/print-topology.ts";
import { table } from "./readers/table.ts";

export interface ReadOptions {
  /** The RACK_PATH setting. */
  readonly rackPath?: string;
}

/**
 * The first that recognises a file reads it, so the loosest comes last. Readers import their larger parsers
 * only when they read, which keeps those out of every start-up.
 */
const FORMATS: readonly Format[] = [cloudera, kubernetes, json, printTopology, csv, cassandra, ambari, table];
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
  const text = new MapText(chunks);
  try {
    await text.readHead();
    if (text.head.length === 0) throw new MapError("the file has no entries: it is empty, or all comments");
    const format = FORMATS.find((candidate) => candidate.recognises(text.head, template));
    if (!format) throw new MapError(NO_KNOWN_FORMAT);
    const builder = new MapBuilder();
    if (template && !format.takesTemplate) {
      builder.problems.warn(`RACK_PATH is not used: the ${format.name} format gives whole racks`);
    }
    await format.read(text, builder, template);
    return { map: builder.finish(), format: format.name, notes: builder.problems.notes };
  } finally {
    await text.close();
  }
}
