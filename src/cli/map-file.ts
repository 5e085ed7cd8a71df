import { MapError } from "../formats/map-error.ts";
import { type ReadOptions, readMap } from "../formats/read-map.ts";
import { CommandError } from "./command.ts";
import { nameOf, open } from "./input.ts";

export async function readMapFile(path: string, options: ReadOptions): ReturnType<typeof readMap> {
  try {
    return await readMap(open(path), options);
  } catch (error) {
    throw error instanceof MapError ? new CommandError(`${nameOf(path)}: ${error.message}`) : error;
  }
}
