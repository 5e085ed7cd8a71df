import { MapError, quote, quoteAll } from "../../topology/map-error.ts";
import { type Line, refuseConflictIn } from "../map-text.ts";
import type { Reader, ReaderSettings } from "../reader.ts";
import { SAMPLE_SIZE } from "../resemblance.ts";
import { addRow, isFiller, placeOfRow, tidy } from "../sheet/cells.ts";
import { type Columns, columnsOf, examineHeader, useOf } from "../sheet/columns.ts";
import { forEachRow } from "../sheet/rows.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** A line of a table or of properties, whose rack may hold any delimiter. */
const ENTRY_LINE = /^[\w.:\\/-]+(?:\t\/\S+$|=)/;
const LIKE_A_HEADING = /^[^=:<>{}]{0,40}:?"?$/;

/** A line that may be the header. */
interface Heading {
  readonly delimiter: string;
  readonly firstLine: number;
  readonly cells: string[];
}

/** Any sheet with a host or address column and a rack column, such as NetBox's export. */
export const reader: Reader = {
  takesTemplate: true,

  recognises: (head, settings) => findHeader(head, settings) !== undefined,

  whatIsMissing,

  async read(text, builder, settings) {
    const header = findHeader(text.head, settings);
    if (!header)
      throw new MapError(whatIsMissing(text.head, settings) ?? 'no line has headings such as "Host,Rack"');
    let columns: Columns | undefined;
    let headings = new Set<string>();
    let rows = 0;
    let hasRack = false;
    await forEachRow(text, header, (cells, line) => {
      if (columns === undefined) {
        columns = columnsOf(cells.map(tidy), line, settings);
        headings = new Set(columns.headings.filter(Boolean).map((heading) => heading.toLowerCase()));
        const advice = "is not part of the rack; if it should be, set RACK_PATH";
        if (columns.doubtful) builder.problems.warn(`${quote(columns.doubtful)} ${advice}`, line);
        return;
      }
      refuseConflictIn(tidy(cells[0]), line);
      if (isFiller(cells)) return;
      const firstHost = tidy(cells[columns.names[0] ?? columns.addresses[0] ?? 0]);
      if (headings.has(firstHost.toLowerCase()) && isHeaderAgain(cells, line, columns, settings)) return;
      if (cells.length < columns.headings.length) {
        builder.problems.warnOnce("a row has fewer cells than the header (first seen here)", line);
      }
      const where = placeOfRow(cells, columns);
      addRow(cells, where, line, columns, builder);
      rows++;
      hasRack ||= where.place !== null;
    });
    const use = useOf(columns as Columns);
    if (rows > 0 && !hasRack) {
      const all = quoteAll((columns as Columns).headings);
      throw new MapError(
        `no row has a rack in ${quoteAll(use.rack)}; the columns are ${all}; choose with RACK_PATH`,
      );
    }
    return { columns: use };
  },
};

/** A title, or Excel's "sep=;", may come first. */
function* candidates(head: readonly Line[]): Generator<Heading> {
  for (const { text, number } of head.slice(0, SAMPLE_SIZE)) {
    for (const delimiter of DELIMITERS) {
      if (!text.includes(delimiter) || ENTRY_LINE.test(text)) continue;
      yield { delimiter, firstLine: number, cells: text.split(delimiter) };
    }
  }
}

function findHeader(head: readonly Line[], settings: ReaderSettings): Heading | undefined {
  for (const candidate of candidates(head)) if (isHeader(candidate.cells, settings)) return candidate;
  return undefined;
}

function isHeader(cells: readonly string[], settings: ReaderSettings): boolean {
  const { hasHost, hasRack } = examineHeader(cells, settings);
  return hasHost && hasRack;
}

/** Files that were joined repeat their header. Rows under a header of other columns would be misread. */
function isHeaderAgain(
  cells: readonly string[],
  line: number,
  columns: Columns,
  settings: ReaderSettings,
): boolean {
  if (!isHeader(cells, settings)) return false;
  const isSame = (cell: string, at: number): boolean =>
    tidy(cell).toLowerCase() === (columns.headings[at] ?? "").toLowerCase();
  if (cells.every(isSame)) return true;
  throw new MapError(`line ${line}: this is a second header, and its columns are not those of the first`);
}

/** Lists the columns only of what is plainly a sheet, since an error page may echo credentials. */
function whatIsMissing(head: readonly Line[], settings: ReaderSettings): string | undefined {
  const lines = [...candidates(head)];
  const isHalfKnown = ({ cells }: Heading): boolean =>
    Object.values(examineHeader(cells, settings)).includes(true);
  const isLikeMostRows = ({ delimiter, cells }: Heading): boolean => {
    const alike = lines.filter((line) => line.delimiter === delimiter && line.cells.length === cells.length);
    return alike.length > Math.max(1, Math.min(head.length, SAMPLE_SIZE) / 2);
  };
  const possible = lines.filter(({ cells }) => cells.every((cell) => LIKE_A_HEADING.test(cell.trim())));
  const header = possible.find(isHalfKnown) ?? possible.slice(0, 1).find(isLikeMostRows);
  if (!header) return undefined;
  const { hasHost, hasRack } = examineHeader(header.cells, settings);
  const advice = [
    ...(hasHost ? [] : ["name those of the hosts with HOST_COLUMNS"]),
    ...(hasRack ? [] : ["name that of the rack with RACK_PATH, as in /{Heading}"]),
  ];
  const columns = quoteAll(header.cells.map((cell) => tidy(cell).replace(/^"(.*)"$/, "$1")));
  return `as a sheet, its columns are ${columns} (line ${header.firstLine}); ${advice.join(", and ")}`;
}
