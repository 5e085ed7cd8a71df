import { type ReadOptions, readMap } from "../formats/read-map.ts";
import { readSettings } from "../service/settings.ts";
import { MapError } from "../topology/map-error.ts";
import { CommandError } from "./command.ts";
import { nameOf, open } from "./input.ts";

/** How maps are read, from the environment. */
export function readOptions(): ReadOptions {
  return { rackPath: readSettings({ RACK_PATH: process.env.RACK_PATH }).RACK_PATH };
}

export async function readMapFile(path: string): ReturnType<typeof readMap> {
  try {
    return await readMap(open(path), readOptions());
  } catch (error) {
    throw error instanceof MapError ? new CommandError(`${nameOf(path)}: ${error.message}`) : error;
  }
}
