import Papa from "papaparse";
import { isSubnet } from "../../topology/subnets.ts";
import { entriesOf, type Writer } from "../writer.ts";

/** Names that a spreadsheet would take for a formula, a number, a date or a truth value, or the reader for a total. */
const NOT_TEXT =
  /^-|^(?:[\d.]+e-?\d+|\d+(?:-\d+)*|true|false|(?:sub)?total|(?:\d+-)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:-?\d+)?)$/;

/** Subnets get a column of their own, since a mask in a host's column may be an interface's. */
export const writeCsv: Writer = (map) => {
  const rows = entriesOf(map).map(([key, rack]) => {
    if (isSubnet(key)) return ["", rack, key];
    return [NOT_TEXT.test(key) ? `'${key}` : key, rack, ...(map.hasSubnets ? [""] : [])];
  });
  const header = ["host", "rack", ...(map.hasSubnets ? ["subnet"] : [])];
  const quotes = (cell: unknown): boolean => typeof cell === "string" && cell.includes(";");
  return { text: `${Papa.unparse([header, ...rows], { newline: "\n", quotes })}\n` };
};
