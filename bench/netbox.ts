import { netboxSource } from "../src/sources/netbox.ts";
import { startNetbox } from "../test/netbox/rig/netbox.ts";
import { heading, median, ms, ROUNDS, row } from "./report.ts";

const SERVERS_PER_RACK_OF_A_HALL = 240;
const LOADS = {
  "Every device": "",
  "Three in four, by tag": "?tag=hadoop",
  "240 devices, by name": "?name__regex=^dn0(0..|1..|2[0-3].|240)$",
};

/** A real NetBox, which shares the machine's cores with its PostgreSQL and with this process. */
export async function netbox(): Promise<void> {
  heading("NetBox servers", "Listed", "Names and addresses", "Load", "Of which rackmap's CPU");
  for (const racksPerHall of [12, 42]) {
    const server = await startNetbox({ racksPerHall });
    try {
      for (const [name, query] of Object.entries(LOADS)) {
        const source = netboxSource({ url: server.url + query, token: server.tokens.reader });
        const rounds = [];
        for (let round = 0; round < ROUNDS; round++) rounds.push(await timeLoad(source));
        row(
          (racksPerHall * SERVERS_PER_RACK_OF_A_HALL).toLocaleString("en"),
          name,
          rounds[0].size.toLocaleString("en"),
          ms(median(rounds.map(({ wallMs }) => wallMs))),
          ms(median(rounds.map(({ cpuMs }) => cpuMs))),
        );
      }
    } finally {
      await server.close();
    }
  }
}

async function timeLoad(
  source: ReturnType<typeof netboxSource>,
): Promise<{ size: number; wallMs: number; cpuMs: number }> {
  const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
  const listing = await source.list({ signal: AbortSignal.timeout(120_000) });
  const { user, system } = process.cpuUsage(cpuBefore);
  if (listing === "unchanged") throw new Error("NetBox gave no map");
  return { size: listing.map.size, wallMs: performance.now() - began, cpuMs: (user + system) / 1000 };
}
