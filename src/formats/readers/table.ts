import ipaddr from "ipaddr.js";
import { hostKey, interfaceKey, isAddress, PLAIN_KEY } from "../../topology/host-key.ts";
import type { MapBuilder } from "../../topology/map-builder.ts";
import { quote } from "../../topology/map-error.ts";
import { isFault, type Place } from "../../topology/place.ts";
import { entryKey, isSubnet } from "../../topology/subnets.ts";
import { placeOf, unquoted, withoutTrailingComment } from "../entry.ts";
import type { Reader } from "../reader.ts";
import { resemblesMap, SAMPLE_SIZE } from "../resemblance.ts";

/** Nearly every line: a host already spelled as its key, which spares it the name rules, and a path. */
const PLAIN_LINE = new RegExp(`^(${PLAIN_KEY})[ \\t]+(/[\\w./%-]*\\w)$`);
const COLUMN_NAMES = /^(?:(?:ip|address|host|hostname|name|node)\s+)+rack$/i;
const WORDS = /^\p{Lu}\p{L}*:?\s[^/]*$/u;
const RACK_NAME = /^r(?:ack)?[-_]?\d/i;
const RULE = /^[-=\s]+$/;

/** Hadoop's `host rack` table, and the `address name rack` table of topology scripts. */
export const reader: Reader = {
  recognises(head) {
    const lines = head.slice(0, SAMPLE_SIZE).map((line) => line.text.trim());
    const body = lines.slice(lines.findIndex((line) => !isHeading(line)));
    return resemblesMap(body.map(columnsOf).map(({ hosts, rack }) => [hosts[0], rack]));
  },

  async read(text, builder) {
    builder.lastWins = true;
    if (text.hasByteOrderMark) {
      builder.problems.noteOnce("Hadoop's TableMapping takes the byte-order mark for part of the line", 1);
    }
    const start = text.head.find((line) => !isHeading(line.text.trim()))?.number ?? 0;
    const hasPairs = text.head.some((line) => columnsOf(line.text).hosts.length === 2);
    // Neighbours mostly share a rack.
    let last: { rack?: string; place: Place } = { place: null };
    await text.forEachLine((line, number) => {
      const plain = PLAIN_LINE.exec(line);
      if (plain) {
        const rack = plain[2] as string;
        if (rack !== last.rack) last = { rack, place: placeOf(rack) };
        return builder.add(plain[1] as string, last.place, number);
      }
      const trimmed = line.trim();
      if (trimmed === "" || trimmed.startsWith("#")) return;
      if (number < start) builder.problems.warn("this line is skipped as a heading; start it with #", number);
      else readEntry(trimmed, number, builder, hasPairs);
    });
  },
};

/** A key as Java prints it, which is the only spelling that TableMapping matches. */
export function javaSpelling(key: string): string {
  return key.includes(":") && !isSubnet(key) ? ipaddr.parse(key).toNormalizedString() : key;
}

function isHeading(line: string): boolean {
  if (COLUMN_NAMES.test(line) || RULE.test(line)) return true;
  if (!WORDS.test(line)) return false;
  // "Master rack1" is an entry.
  return !/^\S+\s+\p{L}\S*\d$/u.test(line) && columnsOf(line).hosts.length === 1;
}

function columnsOf(line: string): { hosts: [string] | [string, string]; rack: string } {
  const [first = "", ...rest] = withoutTrailingComment(line).trim().split(/\s+/);
  const [second = "", third = ""] = rest;
  const isPair =
    !second.startsWith("/") &&
    (interfaceKey(first) !== undefined || interfaceKey(second) !== undefined) &&
    // "10.0.0.1 Row A" is a rack with a space in it.
    (third.startsWith("/") || RACK_NAME.test(third) || (/[\d.]/.test(second) && /\p{L}/u.test(third)));
  return isPair
    ? { hosts: [first, second], rack: rest.slice(1).join(" ") }
    : { hosts: [first], rack: rest.join(" ") };
}

/** "10.0.0.3 dn3.example.com" has lost its rack, and must not get the rack /dn3.example.com. */
function lacksRack([host, other]: readonly string[], rack: string, hasPairs: boolean): boolean {
  if (other !== undefined || interfaceKey(host ?? "") === undefined || hostKey(rack) === undefined)
    return false;
  return hasPairs ? !RACK_NAME.test(rack) : /\.\p{L}+\.?$/u.test(rack);
}

function readEntry(line: string, number: number, builder: MapBuilder, hasPairs: boolean): void {
  const { hosts, rack } = columnsOf(line);
  if (lacksRack(hosts, rack, hasPairs)) {
    const fault = `the rack is missing; if ${quote(rack)} is the rack, give it a leading slash`;
    builder.addMachine([interfaceKey(hosts[0]), hostKey(rack)], { fault }, number);
    return;
  }
  const warn = (habit: string): void => builder.problems.warnOnce(`${habit} (first seen here)`, number);
  const note = (habit: string): void => builder.problems.noteOnce(`${habit} (first seen here)`, number);
  const place = placeOfColumn(rack);
  if (withoutTrailingComment(line) !== line)
    note("Hadoop's TableMapping drops a line with a trailing comment");
  if (/[^\S \t]/.test(line)) note("Hadoop's TableMapping splits columns at plain spaces and tabs only");
  if (!isFault(place) && !rack.startsWith("/")) note("Hadoop refuses a rack with no leading slash");
  if (!isFault(place) && rack.endsWith("/")) warn("the trailing slash of a rack is dropped");
  if (!isFault(place) && /#|[,;]$/.test(rack)) warn("a # or a last comma or semicolon is part of the rack");

  if (hosts.length === 2) {
    note("Hadoop's TableMapping drops a line of three columns");
    const keys = hosts.map((host) => interfaceKey(host) ?? hostKey(host));
    const bad = hosts[keys.indexOf(undefined)];
    if (bad !== undefined) builder.problems.error(`${quote(bad)} is not a host name or an address`, number);
    builder.addMachine(keys, place, number);
    return;
  }
  const key = builder.addWritten(hosts[0], place, number);
  if (key === undefined) return;
  if (isSubnet(key)) note("Hadoop's TableMapping has no subnet rules");
  else if (isAddress(key) && hosts[0] !== javaSpelling(key)) {
    note("Hadoop's TableMapping matches an address only as Java prints it: no port, padding or ::");
  }
  // The hosts of "dn1 dn1.example.com /r1" have an entry, though a faulty one; neither is unknown.
  const others = isFault(place) ? (/^([^/]*)\s\//.exec(rack)?.[1]?.split(" ") ?? []) : [];
  for (const other of others.filter((word) => /[\d.]/.test(word) && entryKey(word))) {
    builder.addWritten(other, place, number);
  }
}

function placeOfColumn(rack: string): Place {
  if (/^[^/].*\s/.test(rack) || /\s\//.test(rack)) {
    return { fault: `${quote(rack)} is not one rack; a line is "host rack" or "address name rack"` };
  }
  if (interfaceKey(rack) !== undefined) return { fault: "the rack is missing" };
  return placeOf(unquoted(rack));
}
