import { MapError } from "../../topology/map-error.ts";
import { linesOf, MAX_LINE_LENGTH, type MapText } from "../map-text.ts";

/** Streams a sheet's rows from `firstLine` on, each with the line where it starts. */
export async function forEachRow(
  text: MapText,
  { delimiter, firstLine }: { delimiter: string; firstLine: number },
  read: (cells: string[], line: number) => void,
): Promise<void> {
  const { default: Papa } = await import("papaparse");
  let line = 1;
  /** A row whose quoted cell runs on into the next block. */
  let unfinished = "";
  const unclosed = (): MapError =>
    new MapError(`line ${line}: a quoted cell is not closed, or has text after its quote`);

  for await (const block of text.blocks()) {
    // What is above the header is not CSV, and may hold a stray quote.
    const above = line < firstLine ? linesOf(block).slice(0, firstLine - line) : [];
    line += above.length;
    const start = above.reduce((length, skipped) => length + skipped.length + 1, 0);
    // The parser drops a leading byte-order mark, which would shift its cursor.
    const rows = unfinished + block.slice(start).replaceAll("\ufeff", "");
    const hasQuotes = rows.includes('"');
    let consumed = 0;
    Papa.parse<string[]>(rows, {
      delimiter,
      newline: "\n",
      step({ data: cells, errors, meta }) {
        // After a stray quote there is no telling which rows it swallowed.
        if (errors.some(({ code }) => code === "InvalidQuotes")) throw unclosed();
        if (errors.length > 0 || meta.cursor === consumed) return;
        read(cells, line);
        line += hasQuotes ? linesOf(rows.slice(consumed, meta.cursor)).length : 1;
        consumed = meta.cursor;
      },
    });
    unfinished = rows.slice(consumed);
    if (unfinished.length > MAX_LINE_LENGTH) throw unclosed();
  }
  if (unfinished !== "") throw unclosed();
}
