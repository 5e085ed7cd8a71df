import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readMap } from "../src/formats/read-map.ts";
import { ROOT } from "../test/support/bundle.ts";
import { COMMAND } from "../test/support/cli.ts";
import { startProcess } from "../test/support/process.ts";
import { callsTo, startMapServer, TOKENS } from "../test/support/service.ts";
import { startWorker } from "../test/support/worker.ts";
import { timeMapping } from "./cold.ts";
import { NODE, timeProcess } from "./commands.ts";
import { type Entry, inventory, ipv4Of, tableOf } from "./inventory.ts";
import { heading, median, ms, row } from "./report.ts";

type Times = Record<string, number>;

const USUAL_SIZE = 10_000;

function lines(
  entries: readonly Entry[],
  line: (host: string, rack: string, address: string) => string,
): string {
  return entries.map(([host, rack], index) => `${line(host, rack, ipv4Of(index))}\n`).join("");
}

const MAPS: Record<string, (entries: readonly Entry[]) => string> = {
  table: tableOf,
  "three-column table": (entries) => lines(entries, (host, rack, address) => `${address} ${host} ${rack}`),
  Ambari: (entries) =>
    `[network_topology]\n${lines(entries, (host, rack, address) => `${host}=${rack}\n${address}=${rack}`)}`,
  Cloudera: (entries) =>
    `<topology>\n${lines(entries, (host, rack) => `<node name="${host}" rack="${rack}"/>`)}</topology>`,
  Cassandra: (entries) =>
    lines(entries, (_, rack, address) => `${address}=${rack.slice(1).replace("/", ":")}`),
  printTopology: (entries) =>
    lines(entries, (host, rack, address) => `Rack: ${rack}\n   ${address}:9866 (${host})`),
  CSV: (entries) =>
    `Name,IP,Site,Rack\n${lines(entries, (host, rack, address) => `${host},${address}${rack.replaceAll("/", ",")}`)}`,
  JSON: (entries) => JSON.stringify(Object.fromEntries(entries)),
  Kubernetes: (entries) =>
    JSON.stringify({
      kind: "List",
      items: entries.map(([name, rack]) => ({
        kind: "Node",
        metadata: { name, labels: { "topology.kubernetes.io/zone": rack.slice(5) } },
      })),
    }),
};

async function medianTime(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 5; round++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return median(times);
}

async function readers(entries: readonly Entry[]): Promise<Times> {
  const times: Times = {};
  for (const [name, write] of Object.entries(MAPS)) {
    const bytes = Buffer.from(write(entries));
    times[`Reading ${name}`] = await medianTime(async () => {
      if ((await readMap([bytes])).map.size < entries.length) throw new Error(`the ${name} map lost hosts`);
    });
  }
  return times;
}

async function routes(entries: readonly Entry[], folder: string): Promise<Times> {
  const source = await startMapServer(tableOf(entries));
  const worker = await startWorker(source.settings);
  const hosts = entries.map(([host]) => host);
  const blocks = Array.from({ length: hosts.length / 4 }, (_, index) => ({
    name: `blk_${index}`,
    hosts: hosts.slice(index * 4, index * 4 + 3),
  }));
  const bodies: Record<string, string | undefined> = {
    "/v1/resolve?format=text": hosts.join("\n"),
    "/v1/switch-map": undefined,
    "/v1/switch-map?format=writable": undefined,
    "/v1/topology": undefined,
    "/v1/status": undefined,
    "/v1/placement": JSON.stringify({ blocks }),
    "/v1/reload": JSON.stringify({ hosts }),
  };
  const times: Times = {};
  for (const [path, body] of Object.entries(bodies)) {
    times[`\`${path}\``] = await medianTime(async () => {
      const response = await callsTo(worker).send(path, { method: body ? "POST" : "GET", body });
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
    });
  }

  const token = join(folder, "token");
  writeFileSync(token, TOKENS.READ_TOKEN);
  const state = (name: string): string => join(folder, `${name}-${entries.length}`);
  const plugin = [
    "plugin",
    worker.url,
    `rackmap.token.file=${token}`,
    `rackmap.state.dir=${state("plugin")}`,
  ];
  times["The plugin, first call"] = (await timeMapping(entries, folder, plugin, {})).coldMs;
  await Promise.all([worker.close(), source.close()]);
  return times;
}

async function processes(entries: readonly Entry[], folder: string): Promise<Times> {
  const map = join(folder, "map");
  writeFileSync(map, tableOf(entries));
  const server = await startProcess(NODE, [COMMAND, "serve", "--map", map, "--port", "0"], {
    ready: /http:\S+/,
  });
  const env = {
    RACKMAP_URL: server.match[0],
    RACKMAP_STATE_DIR: join(folder, `script-${entries.length}`),
    NODE,
    COMMAND,
    MAP: map,
  };
  const [hosts, command] = ['cut -d" " -f1 "$MAP" |', '"$NODE" "$COMMAND"'];
  const scripts = {
    "`rackmap resolve`": `${hosts} ${command} resolve`,
    "`rackmap spread`": `${hosts} ${command} spread`,
    "`rackmap diff`": `${command} diff "$MAP"`,
    "`rackmap lint`": `${command} lint "$MAP"`,
    "`rackmap export`": `${command} export`,
    "The script, 100 hosts a run": `${hosts} xargs -n 100 "${join(ROOT, "hadoop/topology.sh")}"`,
  };
  const times = Object.entries(scripts).map(([name, script]) => [
    name,
    timeProcess("sh", ["-c", script], env),
  ]);
  await server.close();
  return Object.fromEntries(times);
}

export async function scaling(folder: string): Promise<void> {
  heading("Work", "10,000 hosts", "100,000 hosts", "Growth");
  for (const time of [routes, readers, processes]) {
    const [usual, large] = [
      await time(inventory(USUAL_SIZE), folder),
      await time(inventory(10 * USUAL_SIZE), folder),
    ];
    for (const [name, first] of Object.entries(usual)) {
      const second = large[name] as number;
      row(name, ms(first), ms(second), `${(second / first).toFixed(1)}x`);
    }
  }
}
