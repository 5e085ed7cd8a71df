import type { BlockVerdict, RackmapClient } from "../client/index.ts";
import { splitHosts } from "../protocol/hosts.ts";
import { bar, count, element, notice, paged } from "./dom.ts";
import { doubtsOf } from "./doubts.ts";

const RACKS_PER_PAGE = 12;

export async function spreadOf(client: RackmapClient, text: string): Promise<HTMLElement[]> {
  const { blocks, stale } = await client.placement({ blocks: [{ name: "hosts", hosts: splitHosts(text) }] });
  const { racks, copies, unknown } = blocks[0] as BlockVerdict;
  const placed = copies.reduce((sum, hosts) => sum + hosts, 0);
  const fullestFirst = racks
    .map((rack, index) => ({ rack, hosts: copies[index] as number }))
    .sort((a, b) => b.hosts - a.hosts);
  return [
    element("p", "", element("strong", "", `${count(placed, "host")} on ${count(racks.length, "rack")}`)),
    paged(element("ul", "list"), fullestFirst, RACKS_PER_PAGE, ({ rack, hosts }) =>
      element(
        "li",
        "",
        element("div", "pair", element("span", "", rack), element("span", "count", String(hosts))),
        bar(hosts / placed),
      ),
    ),
    ...(racks.length === 1 && placed > 1 ? [notice("bad", "The loss of one rack would take them all.")] : []),
    ...doubtsOf({ unknown, stale }),
  ];
}
