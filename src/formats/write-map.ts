import Papa from "papaparse";
import { MapError } from "../topology/map-error.ts";
import { fallbackRack } from "../topology/rack.ts";
import { isFault, type RackMap } from "../topology/rack-map.ts";
import { isSubnet } from "../topology/subnets.ts";
import { javaSpelling } from "./entry.ts";

export const MAP_FORMATS = ["table", "csv", "json"] as const;
export type MapFormat = (typeof MAP_FORMATS)[number];

type Entry = readonly [key: string, rack: string | null];

/** Names that a spreadsheet would take for a formula, a number, a date or a truth value, or the reader for a total. */
const NOT_TEXT =
  /^-|^(?:[\d.]+e-?\d+|\d+(?:-\d+)+|true|false|(?:sub)?total|(?:\d+-)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:-?\d+)?)$/;

/** The map as text that `readMap` reads to the same answers. Throws a MapError if any host is failed. */
export function writeMap(map: RackMap, format: MapFormat): string {
  const entries = Array.from(map.entries(), ([key, place]): Entry => {
    if (isFault(place)) throw new MapError(`the map is incomplete, as ${key} has no answer (${place.fault})`);
    return [key, place];
  });
  switch (format) {
    case "table":
      return writeTable(entries, fallbackRack(map.depth ?? 1));
    case "csv":
      return writeCsv(entries);
    case "json":
      return `${JSON.stringify(Object.fromEntries(entries), null, 2)}\n`;
  }
}

function writeTable(entries: readonly Entry[], unassigned: string): string {
  return entries.map(([key, rack]) => `${javaSpelling(key)}\t${rack ?? unassigned}\n`).join("");
}

/** Subnets get a column of their own, since a mask in a host's column may be an interface's. */
function writeCsv(entries: readonly Entry[]): string {
  const hasSubnets = entries.some(([key]) => isSubnet(key));
  const rows = entries.map(([key, rack]) => {
    if (isSubnet(key)) return ["", rack, key];
    return [NOT_TEXT.test(key) ? `'${key}` : key, rack, ...(hasSubnets ? [""] : [])];
  });
  const header = ["host", "rack", ...(hasSubnets ? ["subnet"] : [])];
  const quotes = (cell: unknown): boolean => typeof cell === "string" && cell.includes(";");
  return `${Papa.unparse([header, ...rows], { newline: "\n", quotes })}\n`;
}
