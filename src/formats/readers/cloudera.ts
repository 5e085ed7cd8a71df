import { MAX_TREE_MAP_BYTES } from "../../topology/limits.ts";
import { MapError, quote } from "../../topology/map-error.ts";
import { AlternatingPairs } from "../alternating-pairs.ts";
import { placeOf } from "../entry.ts";
import type { Reader } from "../reader.ts";

const NOT_A_TOPOLOGY = "the file is HTML or XML with no <topology> (a login or error page, perhaps)";

/** Cloudera Manager's topology.map: a `<topology>` of `<node name rack/>`. */
export const reader: Reader = {
  recognises: ([first]) => first !== undefined && /^\s*<[?!a-z]/i.test(first.text),

  async read(text, builder) {
    const pairs = new AlternatingPairs(builder);
    const { SAXParser } = await import("sax");
    const parser = new SAXParser(true);
    let hasRoot = false;

    parser.onerror = () => {
      if (!hasRoot) throw new MapError(NOT_A_TOPOLOGY);
      throw new MapError(`line ${parser.line + 1}: the XML is malformed or cut off`);
    };
    parser.onopentag = ({ name, attributes }) => {
      const line = parser.line + 1;
      if (!hasRoot) {
        if (localName(name) !== "topology") throw new MapError(NOT_A_TOPOLOGY);
        hasRoot = true;
      } else if (localName(name) === "node") {
        const values = new Map(Object.entries(attributes).map(([key, value]) => [localName(key), value]));
        pairs.add(values.get("name") ?? "", placeOf(values.get("rack") ?? ""), line);
      } else {
        builder.problems.warn(`the element ${quote(name)} is not a <node>, and is skipped`, line);
      }
    };

    for await (const block of text.blocks(MAX_TREE_MAP_BYTES)) parser.write(block);
    if (!hasRoot) throw new MapError(NOT_A_TOPOLOGY);
    parser.close();
    pairs.endRun();
  },
};

function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1).toLowerCase();
}
