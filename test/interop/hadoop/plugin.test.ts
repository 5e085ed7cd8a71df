// What only the plugin does. The rules that it shares with the script are in script-and-plugin.test.ts.
import { execFileSync } from "node:child_process";
import { globSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  addresses,
  batchService,
  eventually,
  OUTAGES,
  peer,
  pluginSettings,
  proxyTo,
  tableService,
  tempFolder,
} from "./fixtures.ts";
import { classpath, PLUGIN_JAR } from "./java.ts";

/** The plugin, asking `service` through a proxy. It does not refresh unless `refresh` is given. */
async function connect(service, { dns, hadoop, ...settings } = {}) {
  const proxy = await proxyTo(service);
  const plugin = peer("MappingPeer", pluginSettings(proxy.url, { refresh: "1h", ...settings }), {
    dns,
    hadoop,
  });
  const expectEventually = (line, answer) =>
    eventually(async () => expect(await plugin.ask(line)).toBe(answer));
  /** Waits until the plugin has made no request for a second. */
  const quiet = () =>
    eventually(() => expect(performance.now() - proxy.requests.at(-1).at).toBeGreaterThan(1000));
  return { proxy, plugin, expectEventually, quiet };
}

test("is built for Java 8", () => {
  classpath();
  const classes = globSync(join(PLUGIN_JAR, "../classes/**/*.class"));
  expect(new Set(classes.map((file) => readFileSync(file).readUInt16BE(6)))).toEqual(new Set([52]));
});

test.for([2, 3])("on Hadoop %i it tries a name, then its address", async (hadoop) => {
  const service = await tableService("named /dc/r1\n127.0.0.2 /dc/r2\n127.0.0.1 /dc/loopback\nfaulty /\n");
  const dns = { named: "127.0.0.2", unnamed: "127.0.0.2", stranger: "127.0.0.3", faulty: "127.0.0.2" };
  const { plugin } = await connect(service, { hadoop, dns });
  const fallback = "/default/default-rack";
  expect(await plugin.ask("resolve named unnamed stranger nowhere  ../x named")).toBe(
    `/dc/r1 /dc/r2 ${fallback} ${fallback} ${fallback} ${fallback} /dc/r1`,
  );
  expect(await plugin.ask("resolve")).toBe("");
  expect(await plugin.ask("resolve faulty"), "its own entry would win over its address").toBe("failed");

  plugin.setDns({});
  await plugin.ask("reload unnamed");
  expect(await plugin.ask("resolve unnamed"), "with DNS down").toBe("/dc/r2");
});

test("tries the address even while the service can only guess a fallback rack", async () => {
  const { plugin } = await connect(await batchService({ "127.0.0.2": "/dc/r2" }), {
    dns: { dn2: "127.0.0.2" },
  });
  expect(await plugin.ask("resolve dn2")).toBe("/dc/r2");
});

test("asks once about each host, over one connection, until a reload", async () => {
  const service = await tableService("a /r1\nb /r1\n");
  const { plugin, proxy } = await connect(service);
  for (const hosts of ["a a", "a b", "10.9.9.9 nowhere b", "nowhere 10.9.9.9 b a"])
    await plugin.ask(`resolve ${hosts}`);
  await service.setTable("a /r2\nb /r2\n");
  await plugin.ask("reload a never-seen");
  expect(await plugin.ask("resolve a b")).toBe("/r2 /r1");
  await plugin.ask("reload");
  expect(await plugin.ask("resolve a b")).toBe("/r2 /r2");

  const { requests } = proxy;
  expect(requests.map(({ hosts }) => hosts.join(" "))).toEqual(["a", "b", "10.9.9.9 nowhere", "a", "a b"]);
  expect(new Set(requests.map(({ port }) => port)).size).toBe(1);
});

test("by default, 1,000 clients that keep reading cost one request in each 30 s, which also brings a move", async () => {
  const service = await tableService("dn1 /r1\n127.0.0.2 /r1\n");
  const { plugin, proxy } = await connect(service, { refresh: null, dns: { dn2: "127.0.0.2" } });
  const clients = addresses(1000);
  await plugin.ask(`resolve dn1 dn2 ${clients.join(" ")}`);
  const firstRequests = proxy.requests.splice(0);
  await service.setTable("dn1 /r2\n127.0.0.2 /r3\n");

  while (performance.now() - firstRequests[0].at < 62_000) {
    const racks = await Promise.all(clients.map((client) => plugin.ask(`resolve ${client}`)));
    expect(new Set(racks)).toEqual(new Set(["/default-rack"]));
    if (performance.now() - firstRequests[0].at > 30_000)
      expect(await plugin.ask("resolve dn1 dn2")).toBe("/r2 /r3");
    await setTimeout(500);
  }
  const everyName = [...clients, "dn1", "dn2", "127.0.0.2"].sort();
  expect(proxy.requests.map(({ hosts }) => hosts.sort())).toEqual([everyName, everyName]);
});

test("a refresh follows a name to its new address, and a host into and out of the map", async () => {
  const service = await tableService("127.0.0.2 /r2\n127.0.0.3 /r3\nremoved /r1\n");
  const { plugin, expectEventually } = await connect(service, { refresh: "500ms", dns: { dn: "127.0.0.2" } });
  expect(await plugin.ask("resolve dn removed 10.0.0.1")).toBe("/r2 /r1 /default-rack");
  plugin.setDns({ dn: "127.0.0.3" });
  await service.setTable("127.0.0.2 /r2\n127.0.0.3 /r3\n10.0.0.1 /r4\n");
  await expectEventually("resolve dn removed 10.0.0.1", "/r3 /default-rack /r4");
});

test("while the service hangs, memory answers; once a refresh fails, an unknown host fails too", async () => {
  const { plugin, proxy, expectEventually } = await connect(await tableService("dn1 /r1\n"), {
    refresh: "1s",
  });
  await plugin.ask("resolve dn1 10.9.9.9");
  const hanging = [];
  proxy.outage = (_request, response) => hanging.push(response);
  await eventually(() => expect(hanging).toHaveLength(1));
  expect(await plugin.ask("resolve dn1 10.9.9.9")).toBe("/r1 /default-rack");
  expect(hanging, "only the refresh is waiting").toHaveLength(1);

  proxy.outage = OUTAGES["a 500"];
  hanging[0].destroy();
  await expectEventually("resolve 10.9.9.9", "failed");
  expect(await plugin.ask("resolve dn1")).toBe("/r1");

  proxy.outage = undefined;
  await expectEventually("resolve 10.9.9.9", "/default-rack");
});

test("a refresh ends a pause early", async () => {
  const { plugin, proxy, expectEventually } = await connect(await tableService("dn1 /r1\n"), {
    refresh: "1s",
  });
  proxy.outage = OUTAGES["a 500"];
  expect(await plugin.ask("resolve dn1")).toBe("failed");
  proxy.outage = undefined;
  const earlier = proxy.requests.length;
  await expectEventually("resolve dn1", "/r1");
  // A lookup may follow it at once, as soon as the pause is over.
  expect(proxy.requests[earlier].headers.prefer, "a refresh came first").toBe("wait=10");
  expect(await plugin.ask("resolve never-seen")).toBe("/default-rack");
});

test("if only refreshes are refused, a DataNode that registers still gets its current rack", async () => {
  const service = await tableService("dn1 /r1\n");
  const { plugin, proxy, expectEventually } = await connect(service, { refresh: "500ms" });
  await plugin.ask("resolve dn1 10.9.9.9");
  proxy.maxHosts = 1;
  await expectEventually("resolve 10.9.9.9", "failed");
  await service.setTable("dn1 /r2\ndn2 /r3\n");
  expect(await plugin.ask("resolve dn1")).toBe("/r1");
  expect(await plugin.ask("register dn1")).toBe("/r2");
  expect(await plugin.ask("register dn2")).toBe("/r3");
});

test("a client that failed is not asked about at each read, but a DataNode that registers is", async () => {
  const service = await tableService("dn1 /r1\n10.0.0.2 /\n");
  const { plugin, proxy } = await connect(service);
  for (let read = 0; read < 5; read++) expect(await plugin.ask("resolve 10.0.0.2")).toBe("failed");
  expect(await plugin.ask("resolve dn3")).toBe("/default-rack");
  expect(proxy.requests).toHaveLength(2);

  await service.setTable("dn1 /r1\n10.0.0.2 /r2\ndn3 /r3\n");
  expect(await plugin.ask("register 10.0.0.2")).toBe("/r2");
  expect(await plugin.ask("register dn3")).toBe("/r3");
});

test("after a lookup runs out of time, it waits for a slow source in the background", async () => {
  const service = await batchService({ "10.0.0.1": "/r1" });
  service.source.delayMs = 3500;
  const { plugin, proxy, expectEventually } = await connect(service);
  expect(await plugin.ask("resolve 10.0.0.1")).toBe("failed");
  await expectEventually("resolve 10.0.0.1", "/r1");
  expect(proxy.requests.map(({ headers }) => headers.prefer)).toEqual(["wait=2", "wait=10"]);
});

test("a refresh that began before a reload does not bring back the old rack", async () => {
  const service = await tableService("dn1 /r1\n");
  const { plugin, proxy } = await connect(service, { refresh: "1s" });
  await plugin.ask("resolve dn1");
  const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
  proxy.beforeReply = () => {
    proxy.beforeReply = undefined;
    arrived.resolve();
    return released.promise;
  };
  await arrived.promise;
  await service.setTable("dn1 /r2\n");
  await plugin.ask("reload dn1");
  expect(await plugin.ask("resolve dn1")).toBe("/r2");

  // The next refresh starts once the late reply has been read, and never ends.
  proxy.outage = OUTAGES["a hang"];
  proxy.requests = [];
  released.resolve();
  await eventually(() => expect(proxy.requests).toHaveLength(1));
  expect(await plugin.ask("resolve dn1")).toBe("/r2");
});

test("when idle it stops refreshing, and then gives no rack without asking", async () => {
  const service = await tableService("dn1 /r1\ndn2 /r1\n");
  const { plugin, proxy, quiet } = await connect(service, { refresh: "100ms" });
  await plugin.ask("resolve dn1 dn2 10.0.0.3");
  await quiet();
  await service.setTable("dn1 /r2\ndn2 /r2\n10.0.0.3 /r3\n");
  proxy.requests = [];
  expect(await plugin.ask("resolve dn1 10.0.0.3")).toBe("/r2 /r3");
  await eventually(() => expect(proxy.requests.flatMap(({ hosts }) => hosts)).toContain("dn2"));
});

test("discarded mappings leave no refreshes and no threads of their own", async () => {
  const { plugin, proxy } = await connect(await tableService("dn1 /r1\n"), { refresh: "10s" });
  for (let count = 0; count < 50; count++) {
    await plugin.ask("resolve dn1");
    await plugin.ask("replace");
    if (count % 5 === 4) await plugin.ask("gc");
  }
  await plugin.ask("resolve last");
  expect(Number(await plugin.ask("threads"))).toBeLessThan(10);
  // The live mapping's refresh is the last to fall due.
  await eventually(() => expect(proxy.requests.length).toBeGreaterThan(51));
  expect(proxy.requests.slice(51).map(({ hosts }) => hosts)).toEqual([["last"]]);
});

test("remembers at most 100,000 names, and drops the least recently used", async () => {
  const { plugin, proxy } = await connect(await tableService("dn1 /r1\n"));
  for (let first = 0; first < 120_000; first += 10_000) {
    const racks = await plugin.ask(`resolve dn1 ${addresses(10_000, first).join(" ")}`);
    expect(racks.split(" ")).toHaveLength(10_001);
  }
  expect(proxy.requests.filter(({ hosts }) => hosts.includes("dn1"))).toHaveLength(1);
  proxy.requests = [];
  await plugin.ask(`resolve ${addresses(50_000, 70_000).join(" ")}`);
  expect(proxy.requests).toEqual([]);
  await plugin.ask(`resolve ${addresses(10_000).join(" ")}`);
  expect(proxy.requests[0].hosts).toHaveLength(10_000);
});

test("a lookup does not wait for the disk, and the JVM's exit does", async () => {
  const hosts = addresses(3000);
  const service = await tableService(hosts.map((host) => `${host} /r1\n`).join(""));
  const state = tempFolder();
  // Writing to a named pipe blocks until something reads it.
  const pipe = join(state, "names", hosts[0]);
  mkdirSync(join(state, "names"));
  execFileSync("mkfifo", [pipe]);
  const { plugin } = await connect(service, { state });
  expect(await plugin.ask(`resolve ${hosts[0]}`)).toBe("/r1");
  await plugin.ask(`resolve ${hosts.join(" ")}`);

  const exited = plugin.finish();
  await setTimeout(500);
  expect(readFileSync(pipe, "utf8")).toBe(`/r1 ${hosts[0]}\n`);
  await exited;
  expect(readdirSync(join(state, "names"))).toHaveLength(hosts.length);
});

test("names a bad setting, and never logs the token", async () => {
  const { url } = await tableService("dn1 /r1\n");
  for (const [token, cause] of [
    ["hunter2", "HTTP 401"],
    ["hunter2\nhunter2", "must hold one token"],
  ]) {
    const plugin = peer("MappingPeer", pluginSettings(url, { token }));
    expect(await plugin.finish(["resolve dn1"])).toEqual(["failed"]);
    expect(plugin.log()).toContain(cause);
    expect(plugin.log()).not.toContain("hunter2");
  }
  await expect(peer("MappingPeer", pluginSettings("")).finish()).rejects.toThrow("rackmap.url must be");
  for (const refresh of ["30", "soon"]) {
    const plugin = peer("MappingPeer", pluginSettings(url, { refresh }));
    await expect(plugin.finish()).rejects.toThrow("rackmap.refresh.interval must be");
  }
});
