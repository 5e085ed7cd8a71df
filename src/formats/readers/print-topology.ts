import { hostKey, interfaceKey } from "../../topology/host-key.ts";
import type { Place } from "../../topology/place.ts";
import { placeOf } from "../entry.ts";
import type { Reader } from "../reader.ts";

/** Loose, because the nodes under a heading that was missed would join the rack above it. */
const RACK_HEADING = /^\s*rack\s*(?::|\s(?=\/))(.*)$/i;
const NODE = /^\s*(\S+?)(:\d+)?(?:\s+\((\S*)\)|\s|$)/;

/** The output of `hdfs dfsadmin -printTopology`: `Rack: /r1`, then a line `address:port (name)` a node. */
export const reader: Reader = {
  recognises(head) {
    const first = head.findIndex(({ text }) => /^\s*rack\s*:/i.test(text));
    // `dfsadmin -report` has such headings too, but under their nodes, which it calls "Name:".
    return first >= 0 && head.slice(first + 1, first + 4).some(({ text }) => nodeKeys(text) !== undefined);
  },

  async read(text, builder) {
    let place: Place | undefined;
    await text.forEachLine((line, number) => {
      const heading = RACK_HEADING.exec(line);
      if (heading) place = placeOf(heading[1] as string);
      if (heading || place === undefined || /^\s*(?:#|$)/.test(line)) return;
      const keys = nodeKeys(line);
      if (keys) builder.addMachine(keys, place, number);
      else builder.problems.warn("this line is neither a rack nor a node, and is skipped", number);
    });
  },
};

function nodeKeys(line: string): (string | undefined)[] | undefined {
  // Hadoop always prints a port, and may print it straight after an IPv6 address.
  const [, host = "", port, name = ""] = NODE.exec(line) ?? [];
  const key = port ? hostKey(host) : interfaceKey(host);
  return key === undefined ? undefined : [hostKey(name), key];
}
