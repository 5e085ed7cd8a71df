import { MapError } from "../topology/map-error.ts";
import { isFault } from "../topology/place.ts";
import type { RackMap } from "../topology/rack-map.ts";
import type { Writer, Written } from "./writer.ts";

/** The formats that `export` writes, each loaded on demand. */
const WRITERS = {
  table: async () => (await import("./writers/table.ts")).writeTable,
  csv: async () => (await import("./writers/csv.ts")).writeCsv,
  json: async () => (await import("./writers/json.ts")).writeJson,
  slurm: async () => (await import("./writers/slurm.ts")).writeSlurm,
  cassandra: async () => (await import("./writers/cassandra.ts")).writeCassandra,
  async rackmap() {
    const { writeWholeMap } = await import("./writers/rackmap.ts");
    return (map) => ({ text: [...writeWholeMap(map)].join("") });
  },
} satisfies Record<string, () => Promise<Writer>>;

export type ExportFormat = keyof typeof WRITERS;
export const EXPORT_FORMATS = Object.keys(WRITERS) as ExportFormat[];

/** The map as text that `readMap` reads to the same racks. Throws a MapError if the text would mislead. */
export async function writeMap(map: RackMap, format: ExportFormat): Promise<Written> {
  for (const [key, place] of map.entries()) {
    if (isFault(place)) throw new MapError(`the map is incomplete, as ${key} has no answer (${place.fault})`);
  }
  if (map.hasErrors)
    throw new MapError("the map is incomplete: mend the errors that lint or /v1/status lists");
  if (map.depth === undefined) throw new MapError("no host of the map has a rack");
  return (await WRITERS[format]())(map);
}
