// The Hadoop plugin, in a JVM, against Hadoop's own ScriptBasedMapping and the cache that it inherits.
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { startPeer } from "../test/interop/hadoop/java.ts";
import { startMapServer, TOKENS } from "../test/support/service.ts";
import { startWorker } from "../test/support/worker.ts";
import { timeMapping } from "./cold.ts";
import { type Entry, inventory, ipv4Of, tableOf } from "./inventory.ts";
import { compare, comparisonHeading } from "./report.ts";

const TABLE_SCRIPT = join(import.meta.dirname, "peers/table-script.py");
const NODES = inventory(10_000, ipv4Of);
const NAMED_NODES = inventory(1000);
const CLIENTS = NODES.slice(0, 1000).map((_, index): Entry => [ipv4Of(1_000_000 + index), "/default-rack"]);

interface Setup {
  readonly folder: string;
  readonly url: string;
  readonly env: Record<string, string>;
}

export async function plugin(folder: string): Promise<void> {
  const source = await startMapServer(tableOf([...NODES, ...NAMED_NODES]));
  const worker = await startWorker({ ...source.settings, DEFAULT_RACK: "/default-rack" });
  const env = { TOPOLOGY_TABLE: join(folder, "table"), PATH: "/usr/bin:/bin" };
  writeFileSync(env.TOPOLOGY_TABLE, source.text);
  writeFileSync(join(folder, "token"), TOKENS.READ_TOKEN);
  comparisonHeading();
  await warmCalls({ folder, url: worker.url, env });
  await firstCall({ folder, url: worker.url, env });
  await Promise.all([worker.close(), source.close()]);
}

/** With an empty last good copy. */
function pluginSettings(folder: string): string[] {
  return [
    `rackmap.token.file=${join(folder, "token")}`,
    `rackmap.state.dir=${mkdtempSync(join(folder, "state"))}`,
  ];
}

async function warmCalls({ folder, url, env }: Setup): Promise<void> {
  const link = await startLink(url);
  const settings = [
    "net.topology.node.switch.mapping.impl=rackmap.RackmapMapping",
    `net.topology.script.file.name=${TABLE_SCRIPT}`,
    `rackmap.url=${link.url}`,
    // Far more often than the default, so that refreshes overlap the timed calls.
    "rackmap.refresh.interval=2s",
    ...pluginSettings(folder),
  ];
  const dns = Object.fromEntries(NAMED_NODES.map(([name], index) => [name, ipv4Of(index)]));
  const peer = startPeer("WarmPeer", settings, { dns, env });
  const measure = async (work: string, entries: readonly Entry[], batchSize: number): Promise<void> => {
    const racks = await peer.ask(`load ${entries.map(([host]) => host).join(" ")}`);
    if (racks !== entries.map(([, rack]) => rack).join(" ")) throw new Error(`wrong racks for ${work}`);
    await compare(
      { work: `Plugin, ${work}`, peer: "Warm `CachedDNSToSwitchMapping`", target: 2 },
      async () => Number(await peer.ask(`time plugin ${batchSize}`)),
      async () => Number(await peer.ask(`time hadoop ${batchSize}`)),
    );
  };
  await measure("1,000 unlisted clients, one a call", CLIENTS, 1);
  await measure("1,000 host names, one a call", NAMED_NODES, 1);
  await measure("10,000 addresses, one a call", NODES, 1);
  await measure("10,000 addresses in one call", NODES, NODES.length);
  await link.hang();
  await measure("10,000 addresses, one a call, while the service hangs", NODES, 1);
  await measure("10,000 addresses in one call, while the service hangs", NODES, NODES.length);
  await peer.finish();
  link.close();
}

async function firstCall({ folder, url, env }: Setup): Promise<void> {
  await compare(
    {
      work: "Plugin, a new JVM's first call, 10,000 hosts",
      peer: "`ScriptBasedMapping`",
      target: 2,
      rounds: 5,
    },
    async () => (await timeMapping(NODES, folder, ["plugin", url, ...pluginSettings(folder)], {})).coldMs,
    async () => (await timeMapping(NODES, folder, ["script", TABLE_SCRIPT], env)).coldMs,
  );
}

/** A TCP relay to `url`. After `hang`, which returns once a request is waiting, it passes nothing on. */
async function startLink(url: string): Promise<{ url: string; hang(): Promise<void>; close(): void }> {
  let onHang: (() => void) | undefined;
  const server = createServer((client) => {
    const service = connect(Number(new URL(url).port), "127.0.0.1");
    client.on("data", (bytes) => (onHang ? onHang() : service.write(bytes)));
    client.on("close", () => service.destroy()).on("error", () => {});
    service.on("error", () => client.destroy()).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    hang: () =>
      new Promise((resolve) => {
        onHang = resolve;
      }),
    close: () => server.close(),
  };
}
