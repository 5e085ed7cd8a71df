import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { batchService, OUTAGES, peer, pluginSettings, server, tableService, tempFolder } from "./fixtures.ts";
import { classpath, PLUGIN_JAR } from "./java.ts";

const RACK_R1 = Buffer.from("00000001032f72310000000000000000", "hex");
const oneRack = (_request, response) =>
  response.setHeader("content-type", "application/octet-stream").end(RACK_R1);

test("is built for Java 8", () => {
  classpath();
  const classes = globSync(join(PLUGIN_JAR, "../classes/**/*.class"));
  expect(new Set(classes.map((file) => readFileSync(file).readUInt16BE(6)))).toEqual(new Set([52]));
});

test.for([2, 3])("on Hadoop %i it tries a name, then its address", async (hadoop) => {
  const service = await tableService("named /dc/r1\n127.0.0.2 /dc/r2\n127.0.0.1 /dc/loopback\n");
  const dns = { named: "127.0.0.2", unnamed: "127.0.0.2", stranger: "127.0.0.3" };
  const plugin = peer("MappingPeer", pluginSettings(service.url), { hadoop, dns });
  const fallback = "/default/default-rack";
  expect(await plugin.ask("resolve named unnamed stranger nowhere  ../x named")).toBe(
    `/dc/r1 /dc/r2 ${fallback} ${fallback} ${fallback} ${fallback} /dc/r1`,
  );
  expect(await plugin.ask("resolve")).toBe("");

  plugin.setDns({});
  await plugin.ask("reload unnamed");
  expect(await plugin.ask("resolve unnamed"), "with DNS down").toBe("/dc/r2");
});

test("asks once about each host, over one connection", async () => {
  const ports = [];
  const service = await server((request, response) => {
    ports.push(request.socket.remotePort);
    oneRack(request, response);
  });
  const plugin = peer("MappingPeer", pluginSettings(service.url));
  expect(await plugin.finish(["resolve a a", "resolve a b", "resolve c b"])).toEqual(
    Array(3).fill("/r1 /r1"),
  );
  expect(ports).toEqual(Array(3).fill(ports[0]));
});

test("after a restart in an outage it knows the found hosts, and no others", async () => {
  const service = await tableService("kept /spare\nmoved /r1\nremoved /r1\n", { DEFAULT_RACK: "/spare" });
  const settings = pluginSettings(service.url, { state: tempFolder() });
  const before = peer("MappingPeer", settings);
  await before.ask("resolve kept moved removed never");
  await service.setTable("kept /spare\nmoved /r2\n");
  await before.finish(["reload", "resolve kept moved removed never"]);

  await service.stop();
  const questions = ["resolve kept moved", "resolve removed", "resolve kept never"];
  expect(await peer("MappingPeer", settings).finish(questions)).toEqual(["/spare /r2", "failed", "failed"]);
});

test.for(Object.keys(OUTAGES))(
  "after %s it answers from its copy, and leaves the service alone",
  async (outage) => {
    const service = await server(oneRack);
    const plugin = peer("MappingPeer", pluginSettings(service.url));
    await plugin.ask("resolve known");
    service.handle = OUTAGES[outage];
    expect(await plugin.finish(["reload", "resolve new", "resolve known"])).toEqual([
      "done",
      "failed",
      "/r1",
    ]);
    expect(service.requests).toHaveLength(2);
  },
);

test("after 30 s a pause ends, and a fallback is not served again", async () => {
  const [flaky, real] = [await server(OUTAGES["a 500"]), await tableService("known /r1\n")];
  const [paused, orphaned] = [flaky, real].map(({ url }) => peer("MappingPeer", pluginSettings(url)));
  expect(await paused.ask("resolve dn1")).toBe("failed");
  expect(await orphaned.ask("resolve known nowhere")).toBe("/r1 /default-rack");
  flaky.handle = oneRack;
  await real.stop();

  await setTimeout(30_500);
  expect(await paused.ask("resolve dn1")).toBe("/r1");
  expect(await orphaned.finish(["resolve nowhere", "resolve known"])).toEqual(["failed", "/r1"]);
});

test("a guessed fallback or a failed host is no answer, and holds up no other host", async () => {
  const service = await batchService({ good: "/dc/r1", bad: "/a b" });
  const plugin = peer("MappingPeer", pluginSettings(service.url));
  expect(await plugin.finish(["resolve nowhere", "resolve bad", "resolve good"])).toEqual([
    "failed",
    "failed",
    "/dc/r1",
  ]);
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
});
