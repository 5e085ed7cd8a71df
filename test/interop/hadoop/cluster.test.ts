import { expect, test } from "vitest";
import { eventually, installScript, peer, pluginSettings, proxyTo, tableService } from "./fixtures.ts";

const NODES = { dn2: "127.0.0.2", dn3: "127.0.0.3", dn4: "127.0.0.4", dn5: "127.0.0.5" };
const RACKS = { "127.0.0.2": "/dc/r1", "127.0.0.3": "/dc/r1", "127.0.0.4": "/dc/r1", "127.0.0.5": "/dc/r2" };
const MOVED = { ...RACKS, "127.0.0.3": "/dc/r3" };

const tableOf = (racks) =>
  Object.entries(racks)
    .map(([host, rack]) => `${host} ${rack}\n`)
    .join("");

async function startCluster(settings) {
  const reject = "dfs.namenode.reject-unresolved-dn-topology-mapping=true";
  const cluster = peer("ClusterPeer", [reject, ...settings], { dns: NODES });
  const ask = async (command) => JSON.parse(await cluster.ask(command));
  for (const [name, address] of Object.entries(NODES)) await ask(`start ${address} ${name}`);
  return {
    ask,
    /** Each node's rack, from `dfsadmin -printTopology`. */
    async racks() {
      const sections = (await ask("topology")).split("Rack: ").slice(1);
      return Object.fromEntries(
        sections.flatMap((section) =>
          section.match(/[\d.]+(?=:)/g).map((address) => [address, section.split("\n")[0]]),
        ),
      );
    },
  };
}

async function expectFileOnTwoRacks(cluster) {
  const replicas = await cluster.ask("write /file");
  expect(replicas).toHaveLength(3);
  expect(new Set(replicas.map((path) => path.slice(0, path.lastIndexOf("/"))))).toEqual(
    new Set(["/dc/r1", "/dc/r2"]),
  );
}

test("a NameNode gets its racks by script, and a new one gets them with the service stopped", async () => {
  const service = await tableService(tableOf(RACKS));
  const settings = [`net.topology.script.file.name=${installScript(service.url).script}`];
  const cluster = await startCluster(settings);
  expect(await cluster.racks()).toEqual(RACKS);
  await expectFileOnTwoRacks(cluster);

  await service.setTable(tableOf(MOVED));
  await cluster.ask("restart dn3");
  expect(await cluster.racks(), "Hadoop keeps a script's answer until it restarts").toEqual(RACKS);

  await service.stop();
  expect(await (await startCluster(settings)).racks()).toEqual(RACKS);
});

test("by plugin, a node moves while the NameNode stays up, and keeps its rack with the service stopped", async () => {
  const service = await tableService(tableOf(RACKS));
  const proxy = await proxyTo(service);
  const settings = pluginSettings(proxy.url, { refresh: "3s" });
  const cluster = await startCluster(settings);
  expect(await cluster.racks()).toEqual(RACKS);
  await expectFileOnTwoRacks(cluster);

  await service.setTable(tableOf(MOVED));
  const refreshes = proxy.requests.length;
  await eventually(() => expect(proxy.requests.length).toBeGreaterThan(refreshes + 1));
  await cluster.ask("restart dn3");
  expect(await cluster.racks()).toEqual(MOVED);

  await service.stop();
  await cluster.ask("restart dn5");
  expect(await cluster.racks()).toEqual(MOVED);
  expect(await (await startCluster(settings)).racks(), "on a new NameNode").toEqual(MOVED);
});

test("by plugin, a node that was unknown gets its rack as soon as the map lists it", async () => {
  const { "127.0.0.5": _, ...withoutDn5 } = RACKS;
  const service = await tableService(tableOf(withoutDn5));
  const cluster = await startCluster(pluginSettings(service.url, { refresh: "1h" }));
  expect(await cluster.racks()).toEqual({ ...RACKS, "127.0.0.5": "/default/default-rack" });

  await service.setTable(tableOf(RACKS));
  await cluster.ask("restart dn5");
  expect(await cluster.racks()).toEqual(RACKS);
});
