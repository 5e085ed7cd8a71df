// An error page can be a well-formed table ("Not Found") or JSON object. A running service holds a map that loses
// its hosts, but a first load has no map to compare with, so it needs this check. MAP_FORMAT turns it off.
import { isAddress } from "../topology/host-key.ts";
import { entryKey } from "../topology/subnets.ts";

/** What would be an entry's host and rack, if the file were a map. The rack is undefined if it is not text. */
export type Candidate = readonly [host: string, rack: string | null | undefined];

/** How many of a file's first entries are enough to judge it by. */
export const SAMPLE_SIZE = 30;
/** Where hosts are plain words, it takes this many good entries to outweigh a line of prose. */
const PLAIN_ENTRIES_PER_PROSE = 5;

/** A name with a digit or a domain, or an address. A status code is neither. */
const MACHINE = /^(?!\d+$).*(?:\d|\w[.:]\w)/;
const ONE_WORD = /^[\p{L}\d_./%-]+$/u;
/** A version or a measurement. */
const DECIMAL = /^\d+\.\d/;
const RACK_NAME = /(?:^|[-_/])r(?:ack|[-_]?\d)/i;
/** Where a redirect leads: a query, a file or a sign-in page. */
const WEB_PATH = /\?|\.[a-z]{2,5}$|\/(?:log|sign)[-_]?in\/?$/i;
/** The keys under which a JSON reply gives a path. */
const LINK_KEY = /^(?:href|instance|location|next|path|redirect\w*|ur[il])$/i;

/** Whether these are hosts and racks, rather than words that happen to come in pairs. */
export function resemblesMap(candidates: readonly Candidate[]): boolean {
  if (candidates.some(isLoopbackOfHostsFile)) return false;
  const entries = candidates.filter((candidate) => isEntry(candidate, candidates));
  const machines = entries.filter(([host]) => MACHINE.test(host));
  const prose = candidates.filter((candidate) => !entries.includes(candidate) && isProse(candidate));
  if (machines.length > 0) return entries.length >= prose.length;
  return entries.length > 0 && entries.length >= PLAIN_ENTRIES_PER_PROSE * prose.length;
}

/** Services reply in JSON, so here a link or a list of states, such as {"db1": "up", "db2": "down"}, is not enough. */
export function resemblesJsonMap(candidates: readonly Candidate[]): boolean {
  const isMoreThanAReply = ([host, rack]: Candidate): boolean =>
    !LINK_KEY.test(host) &&
    (!rack || /[\d/]/.test(rack) || isRackName(rack) || isShared([host, rack], candidates));
  return resemblesMap(candidates) && candidates.some(isMoreThanAReply);
}

/** Whether a word with no leading slash says that it is a rack, as r1, rack-a and dc1/rack2 do. */
export function isRackName(word: string): boolean {
  return RACK_NAME.test(word) && ONE_WORD.test(word);
}

function isEntry([host, rack]: Candidate, all: readonly Candidate[]): boolean {
  const key = entryKey(host);
  if (key === undefined || rack === undefined) return false;
  if (rack === null) return MACHINE.test(host);
  if (rack.startsWith("/")) return MACHINE.test(host) || !WEB_PATH.test(rack);
  if (isRackName(rack)) return true;
  if (!MACHINE.test(host) || !ONE_WORD.test(rack)) return false;
  if (isShared([host, rack], all)) return true;
  // /etc/hosts gives each address a name of its own, where a rack would be a number or a path.
  if (isAddress(key)) return /^\d+$|\//.test(rack);
  // "dn1 east" may be a rack or a state, but a message is seldom two such lines.
  return !DECIMAL.test(rack) && (/[\d/]/.test(rack) || all.length > 1);
}

/** Whether another host has the same rack. */
function isShared([host, rack]: Candidate, all: readonly Candidate[]): boolean {
  return all.some((other) => other[1] === rack && other[0] !== host);
}

function isLoopbackOfHostsFile([host, rest]: Candidate): boolean {
  return (host === "127.0.0.1" || host === "::1") && /^(?:ip6-)?localhost[^/]*$/.test(rest ?? "");
}

/** A host with a faulty or missing rack is not prose. */
function isProse([host, rack]: Candidate): boolean {
  return !MACHINE.test(host) && rack !== null && rack !== "" && !rack?.startsWith("/");
}
