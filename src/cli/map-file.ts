import { FORMAT_NAMES, formatNamed, headingsIn } from "../formats/formats.ts";
import { RackTemplate } from "../formats/rack-template.ts";
import { type ReadOptions, readMap } from "../formats/read-map.ts";
import { MapError } from "../topology/map-error.ts";
import { CommandError } from "./command.ts";
import { nameOf, open } from "./input.ts";

/** How the map of truth is read: by `--map-format` if it is given, and by the environment. */
export function readOptions(mapFormat?: string): ReadOptions {
  const { MAP_FORMAT, RACK_PATH, HOST_COLUMNS } = process.env;
  return checkedOptions({ format: mapFormat ?? MAP_FORMAT, rackPath: RACK_PATH, hostColumns: HOST_COLUMNS });
}

/** Read options from the user's text. An empty text counts as unset. */
export function checkedOptions(given: Partial<Record<keyof ReadOptions, string>>): ReadOptions {
  const format = given.format ? formatNamed(given.format) : undefined;
  if (given.format && !format) throw new CommandError(`the format must be one of ${FORMAT_NAMES.join(", ")}`);
  const rackPath = given.rackPath || undefined;
  try {
    if (rackPath) new RackTemplate(rackPath);
  } catch (error) {
    throw new CommandError((error as Error).message);
  }
  return { format, rackPath, hostColumns: headingsIn(given.hostColumns ?? "") };
}

export async function readMapFile(path: string, options = readOptions()): ReturnType<typeof readMap> {
  try {
    return await readMap(open(path), options);
  } catch (error) {
    throw error instanceof MapError ? new CommandError(`${nameOf(path)}: ${error.message}`) : error;
  }
}
