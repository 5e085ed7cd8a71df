// What docs/hadoop.md says of YARN, on its own RackResolver.
import { expect, test } from "vitest";
import { installScript, peer, pluginSettings, tableService } from "./fixtures.ts";

const DNS = { "by-address": "127.0.0.2", "by-name": "127.0.0.3", paired: "127.0.0.4", later: "127.0.0.5" };
const TABLE = "127.0.0.2 /dc/r2\nby-name /dc/r3\n127.0.0.4 paired /dc/r4\n127.0.0.5 /dc/r5\n";

const SETTINGS = {
  plugin: (url) => pluginSettings(url, { refresh: "100ms" }),
  script: (url) => [`net.topology.script.file.name=${installScript(url).script}`],
};

test.for(Object.keys(SETTINGS))("through the %s, YARN asks by address and keeps each rack", async (kind) => {
  const service = await tableService(TABLE);
  const yarn = peer("YarnPeer", SETTINGS[kind](service.url), { dns: DNS });
  expect(await yarn.ask("by-address by-name paired")).toBe("/dc/r2 /default/default-rack /dc/r4");

  await service.setTable(TABLE.replace("/dc/r2", "/dc/moved"));
  expect(await yarn.ask("by-address")).toBe("/dc/r2");
  expect(await peer("YarnPeer", SETTINGS[kind](service.url), { dns: DNS }).ask("by-address")).toBe(
    "/dc/moved",
  );

  await service.stop();
  expect(await yarn.ask("paired later"), "one failed host fails its batch").toBe(
    "/default-rack /default-rack",
  );
  expect(await yarn.ask("paired")).toBe("/dc/r4");
});

test("YARN does not start if the mapping's class is missing", async () => {
  const yarn = peer("YarnPeer", ["net.topology.node.switch.mapping.impl=rackmap.NotInstalled"]);
  await expect(yarn.finish()).rejects.toThrow("ClassNotFoundException");
});
