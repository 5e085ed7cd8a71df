import { isAddress } from "../topology/host-key.ts";
import { rackPath } from "../topology/rack.ts";
import { entryKey } from "../topology/subnets.ts";

/** What would be an entry's host and rack, if the file were a map. */
export type Candidate = readonly [host: string, rack: string | null];

/** How many of a file's first entries are enough to judge it by. */
export const SAMPLE_SIZE = 30;

const MACHINE_NAME = /\d|\w[.:]\w/;
const CAPITALISED_WORD = /^[A-Z][A-Za-z]*$/;
const RACK_NAME = /(?<!t)rack(?!s|map)|(?:^|\/)r[-_]?\d/i;
const WEB_PATH = /log-?in|sign-?in|auth|sso|[?=]|\.[a-z]{2,5}$/i;
const WORD_OF_A_REPLY =
  /^(?:code|data|details?|errors?|href|instance|location|message|next|path|redirect|result|status|title|type|ur[il])$/i;

/**
 * Whether these are hosts and racks. Syntax cannot tell: "Not Found", `{"error": "denied"}` and a line of
 * /etc/hosts are all well formed, and to take one for a map would turn an outage into unknown hosts.
 */
export function resemblesMap(candidates: readonly Candidate[]): boolean {
  const doubtful = candidates.filter((candidate) => !isConvincing(candidate, candidates));
  const convincing = candidates.length - doubtful.length;
  const prose = doubtful.filter(([host, rack]) => !MACHINE_NAME.test(host) && !rack?.startsWith("/"));
  const telltales = doubtful.filter(([host]) => WORD_OF_A_REPLY.test(host));
  return convincing > 0 && convincing >= prose.length + telltales.length;
}

function isConvincing([host, rack]: Candidate, all: readonly Candidate[]): boolean {
  const key = entryKey(host);
  if (key === undefined || WORD_OF_A_REPLY.test(key)) return false;
  if (rack === null) return MACHINE_NAME.test(host);
  const isPath = rack.startsWith("/");
  if (!isPath && rackPath(rack) === undefined) return false;
  if (!MACHINE_NAME.test(host)) {
    const signs = [isPath, RACK_NAME.test(rack), !CAPITALISED_WORD.test(host)];
    return signs.filter(Boolean).length >= 2 && !WEB_PATH.test(rack);
  }
  if (rack.includes("/") || RACK_NAME.test(rack)) return true;
  // Racks hold several hosts, where /etc/hosts gives each address a name of its own.
  const isShared = rack !== "localhost" && all.some((other) => other[1] === rack && other[0] !== host);
  return isShared || (!isAddress(key) && /^[a-z][\w-]*\d$/i.test(rack));
}
