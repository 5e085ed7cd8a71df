import type { RackmapClient, TopologyNode } from "../client/index.ts";
import { element, paged } from "./dom.ts";
import { doubtsOf } from "./doubts.ts";

const MATCHES_PER_PAGE = 8;

/** The listed hosts whose names hold the text. */
export function matches(racks: readonly TopologyNode[], text: string): HTMLElement[] {
  const wanted = text.trim().toLowerCase();
  if (wanted === "") return [];
  const found: [string, string][] = [];
  for (const { hosts, path } of racks)
    for (const host of hosts) if (host.includes(wanted)) found.push([host, path]);
  return [
    found.length > 0
      ? rows(found)
      : element("p", "count", "No listed host matches. Look it up to try subnets and DNS."),
  ];
}

/** The service's own answer, which also knows other spellings, subnets and DNS. */
export async function lookUp(client: RackmapClient, host: string): Promise<HTMLElement[]> {
  const answer = await client.resolve([host]);
  const note = answer.unknown.length > 0 ? " (the fallback)" : "";
  return [rows([[host, answer.racks[0] + note]]), ...doubtsOf(answer)];
}

function rows(pairs: readonly [string, string][]): HTMLElement {
  return paged(element("ul", "list"), pairs, MATCHES_PER_PAGE, ([host, rack]) =>
    element("li", "pair", element("span", "", host), element("strong", "", rack)),
  );
}
