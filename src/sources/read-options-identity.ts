import type { ReadOptions } from "../formats/read-map.ts";

/**
 * The part of a source's identity that says how its map is read. The identity names what is stored, so an
 * option that is not set adds nothing to it: adding an option must not empty everyone's cache.
 */
export function identityOf({ rackPath, format, hostColumns }: ReadOptions): unknown[] {
  return format || hostColumns ? [rackPath, format, hostColumns] : [rackPath];
}
