import { MapError, quote } from "../../topology/map-error.ts";
import { labelReader } from "../cassandra-labels.ts";
import { plainText } from "../entry.ts";
import type { Reader } from "../reader.ts";

const DATA_CENTRE = /^datacenter\s*:\s*(\S.*)$/i;
/** The columns before and after the rack vary: a node with one token has it between its id and its rack. */
const HEADER = /^--\s+address\s.*\shost id\s+(token\s+)?rack(\s+\S.*)?$/i;
/** Up, down or unknown; then normal, leaving, joining, moving or stopped. */
const NODE = /^[UDX?][NLJMS]\s+(\S+)/i;
/** The id, or "null" for a node that has never been reached; then the rest of the line. */
const HOST_ID = /\s(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|null)\s+(.*)$/i;
/** What a snitch prints for a node whose rack it has not learned. */
const UNKNOWN_RACK = "UNKNOWN_RACK";

/** The nodes of one data centre. */
interface Table {
  readonly dc: string;
  readonly line: number;
  readonly hasToken: boolean;
  readonly endsWithRack: boolean;
  nodes: number;
}

/** The output of Cassandra's `nodetool status`. */
export const reader: Reader = {
  takesTemplate: true,

  recognises: (head) => head.some(({ text }) => HEADER.test(plainText(text))),

  async read(text, builder, { template }) {
    const placeOfLabels = labelReader(template);
    /** The data centre that has been named, until its table starts. */
    let named: { dc: string; line: number } | undefined;
    let table: Table | undefined;
    const endTable = (): void => {
      const empty = named ?? (table?.nodes === 0 ? table : undefined);
      if (empty) throw new MapError(`line ${empty.line}: no node follows; the output is damaged or cut off`);
    };
    await text.forEachLine((written, number) => {
      const line = plainText(written);
      const [, dc] = DATA_CENTRE.exec(line) ?? [];
      const header = HEADER.exec(line);
      const [, host] = NODE.exec(line) ?? [];
      if (dc !== undefined) {
        endTable();
        [named, table] = [{ dc, line: number }, undefined];
      } else if (header && named) {
        table = { ...named, hasToken: Boolean(header[1]), endsWithRack: !header[2], nodes: 0 };
        named = undefined;
      } else if (header || (host !== undefined && !table) || (/^status=up/i.test(line) && !named)) {
        throw new MapError(
          `line ${number}: a heading above is damaged, so these nodes could get a wrong rack`,
        );
      } else if (host !== undefined && table) {
        table.nodes++;
        const words = (HOST_ID.exec(line)?.[1] ?? "").split(/\s+/).slice(table.hasToken ? 1 : 0);
        const rack = table.endsWithRack ? words.join(" ") : words[0];
        const place = rack ? placeOfLabels(table.dc, rack) : { fault: "the host id or the rack is missing" };
        builder.addWritten(host, rack === UNKNOWN_RACK ? null : place, number);
      } else if (HOST_ID.test(line)) {
        builder.problems.error(`${quote(line)} is a damaged line of a node`, number);
      }
    });
    endTable();
  },
};
