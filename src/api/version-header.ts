import { RACKS_HEADERS } from "../protocol/racks.ts";

export const VERSION_HEADER = { [RACKS_HEADERS.version]: "The version of a listed source's map." } as const;

/** The headers that every reply that uses the map begins with. A source that cannot be listed has no version. */
export function versionHeaders(version: string | undefined): Record<string, string> {
  return version === undefined ? {} : { [RACKS_HEADERS.version]: version };
}
