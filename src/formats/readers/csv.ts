import { hostKey, interfaceKey } from "../../topology/host-key.ts";
import type { MapBuilder } from "../../topology/map-builder.ts";
import { quote } from "../../topology/map-error.ts";
import type { Place } from "../../topology/place.ts";
import { subnetKey } from "../../topology/subnets.ts";
import { placeOf } from "../entry.ts";
import type { Line } from "../map-text.ts";
import type { RackTemplate } from "../rack-template.ts";
import type { Reader } from "../reader.ts";
import { SAMPLE_SIZE } from "../resemblance.ts";
import { type Columns, columnsOf, isHeader } from "../sheet/columns.ts";
import { forEachRow } from "../sheet/rows.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const DASHES = /^[-–—]*$/;
const NO_VALUE = /^(?:[-–—?]*|#?n\/a|none|null|tbd|unknown|unassigned)$/i;
const TOTAL = /^(?:grand |sub)?total:?$/i;
const SPREADSHEET_ERROR = /^#(?:ref!|value!|name\?|div\/0!|null!|num!)$/i;
/** The first address of a /31, /32, /127 or /128 is a host's; that of a wider subnet never is. */
const POINT_TO_POINT = /^[\d.]+\/3[12]$|\/12[78]$/;

/** Any sheet with a host or address column and a rack column, such as NetBox's export. */
export const reader: Reader = {
  takesTemplate: true,

  recognises: (head, { template }) => findHeader(head, template) !== undefined,

  async read(text, builder, { template }) {
    const start = findHeader(text.head, template) as { delimiter: string; firstLine: number };
    let header: { cells: string[]; columns: Columns } | undefined;
    await forEachRow(text, start, (written, line) => {
      const cells = written.map(tidy);
      if (header === undefined) {
        header = { cells, columns: columnsOf(cells, line, template) };
        const { doubtful } = header.columns;
        if (doubtful) {
          builder.problems.warn(
            `${quote(doubtful)} is not part of the rack; if it should be, set RACK_PATH`,
            line,
          );
        }
      } else if (!isFiller(cells, header.cells)) {
        readRow(cells, line, header.columns, builder);
      }
    });
  },
};

/** A title, or Excel's "sep=;", may come first. */
function findHeader(
  head: readonly Line[],
  template?: RackTemplate,
): { delimiter: string; firstLine: number } | undefined {
  for (const { text, number } of head.slice(0, SAMPLE_SIZE)) {
    const delimiter = DELIMITERS.find((mark) => text.includes(mark) && isHeader(text.split(mark), template));
    if (delimiter) return { delimiter, firstLine: number };
  }
  return undefined;
}

/** The parser leaves the quotes on a cell typed as `, "A 1"`. Exports write `="007"` to keep zeros. */
function tidy(cell: string): string {
  return cell
    .replace(/^(?:\s+|=)"(.*)"\s*$/, "$1")
    .replaceAll("\u200b", "")
    .trim();
}

/** Blank rows, rules, totals, comments and the header again. */
function isFiller(cells: readonly string[], header: readonly string[]): boolean {
  if (cells.every((cell) => DASHES.test(cell))) return true;
  if (cells.every((cell, column) => cell === header[column])) return true;
  const first = cells[0] as string;
  if (TOTAL.test(first)) return !cells.some((cell) => cell.startsWith("/"));
  if (!first.startsWith("#")) return false;
  // A running number, or a formula's error where a site or rack belongs, is no comment.
  return !/^#(?:\d+|n\/a)$/i.test(first) && !SPREADSHEET_ERROR.test(first);
}

function readRow(cells: readonly string[], line: number, columns: Columns, builder: MapBuilder): void {
  const valuesIn = (numbers: readonly number[]): string[] =>
    numbers.map((column) => cells[column] ?? "").filter((cell) => !DASHES.test(cell));
  const addresses = valuesIn(columns.addresses).flatMap((cell) =>
    NO_VALUE.test(cell) ? [] : addressesIn(cell),
  );
  const names = valuesIn(columns.names)
    // Two addresses that are both named "TBD" are not one machine.
    .filter((name) => addresses.length === 0 || !NO_VALUE.test(name))
    // A spreadsheet's apostrophe keeps a name from being read as a formula.
    .map((name) => name.replace(/^'/, ""));
  const hosts = [...names, ...addresses];
  const place = placeOfRow(cells, columns);
  if (cells.length < columns.count) {
    builder.problems.warnOnce("a row has fewer cells than the header (first seen here)", line);
  }

  // Beside a host, a subnet only says where that host's address is from.
  const subnets = valuesIn(columns.subnets).filter((cell) => cell.includes("/"));
  const rules = hosts.length === 0 ? subnets : hosts.filter((host) => hosts.length === 1 && isRule(host));
  for (const rule of rules) builder.addWritten(rule, place, line);
  if (rules.length > 0) return;

  const keys = hosts.map((host) => (host.includes("/") ? interfaceKey(host) : hostKey(host)));
  hosts.forEach((host, index) => {
    if (keys[index] === undefined)
      builder.problems.warn(`${quote(host)} is not a host name or an address`, line);
  });
  if (hosts.length === 0) builder.problems.warn("the row has no name and no address", line);
  builder.addMachine(keys, place, line);
}

/** Several addresses, or else the cell as it is: a street address is not three hosts. */
function addressesIn(cell: string): string[] {
  const words = cell.split(/[\s,;]+/);
  return words.length > 1 && words.some(interfaceKey) ? words.filter((word) => /[.:]/.test(word)) : [cell];
}

/** Whether a masked address is a subnet's own, rather than an interface's. */
function isRule(text: string): boolean {
  if (!text.includes("/") || POINT_TO_POINT.test(text)) return false;
  return subnetKey(text)?.startsWith(`${interfaceKey(text)}/`) ?? false;
}

function placeOfRow(cells: readonly string[], columns: Columns): Place {
  const isTooLong = cells.some((cell, column) => column >= columns.count && cell !== "");
  if (isTooLong || columns.fields.some((column) => column >= cells.length)) {
    return { fault: `the row has ${cells.length} cells and the header has ${columns.count}` };
  }
  const values = columns.fields.map((column) => cells[column] as string);
  const broken = values.find((value) => value.includes("\n") || SPREADSHEET_ERROR.test(value));
  if (broken !== undefined) return { fault: `${quote(broken)} is no part of a rack` };
  if (columns.mayHoldPaths && values[0]?.startsWith("/")) return placeOf(values[0]);
  return columns.template.fill(values.map((value) => (NO_VALUE.test(value) ? "" : value)));
}
