import { fallbackRack } from "../../topology/rack.ts";
import { javaSpelling } from "../entry.ts";
import { entriesOf, type Writer } from "../writer.ts";

/** Two columns, for Hadoop's TableMapping. */
export const writeTable: Writer = (map) => {
  const unassigned = fallbackRack(map.depth ?? 1);
  return {
    text: entriesOf(map)
      .map(([key, rack]) => `${javaSpelling(key)}\t${rack ?? unassigned}\n`)
      .join(""),
  };
};
