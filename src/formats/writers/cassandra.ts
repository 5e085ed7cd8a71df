import { isAddress } from "../../topology/host-key.ts";
import { MapError, quote } from "../../topology/map-error.ts";
import { depthComment, labelReader, labelsOf } from "../cassandra-labels.ts";
import { chosenHosts, type Writer } from "../writer.ts";

/**
 * cassandra-topology.properties. Cassandra looks up every key, and does not start if one fails, so a name is written
 * only for a machine with no address. There is no `default=`: a node that is not listed should fail, not be misplaced.
 */
export const writeCassandra: Writer = (map) => {
  const depth = map.depth as number;
  const { hosts, leftOut } = chosenHosts(map, (keys) =>
    keys.some(isAddress) ? keys.filter(isAddress) : keys,
  );
  if (hosts.length === 0)
    throw new MapError("Cassandra has no subnet rules, and the map has racks only for subnets");
  const placeOfLabels = labelReader(undefined, depth);
  const values = new Map<string, string>();
  for (const rack of new Set(hosts.map(([, rack]) => rack))) {
    const labels = labelsOf(rack);
    // Cassandra splits a value at each colon, and trims the parts.
    const isWritable = labels.every((label) => !/:|^["']/.test(label) && label === label.trim());
    if (!isWritable || placeOfLabels(...labels) !== rack) {
      const cause = "it has another depth than most, or a character that cannot be written, such as a colon";
      throw new MapError(`${quote(rack)} cannot be written as Cassandra's DC:RACK: ${cause}`);
    }
    values.set(rack, labels.map(escaped).join(":"));
  }
  const lines = hosts.map(([key, rack]) => `${key.replaceAll(":", "\\:")}=${values.get(rack)}\n`);
  return { text: `${depthComment(depth)}\n${lines.join("")}`, leftOut };
};

/** Java reads the file as Latin-1, and rackmap would take # for the start of a comment. */
function escaped(label: string): string {
  return label.replace(/[^ -~]|[\\#]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
