import { expect, test } from "vitest";
import { MINUTE } from "./fake-time.ts";
import { rig } from "./rig.ts";

test.each([null, undefined])(
  "a store with only getMany, put and list keeps the cache, if a miss is %s",
  async (miss) => {
    const { time, inventory, instance } = rig("listed", { a: "/r1" });
    const values = new Map();
    const store = {
      getMany: async (keys) => keys.map((key) => values.get(key) ?? miss),
      put: async (key, value) => void values.set(key, value),
      list: async (prefix) => [...values.keys()].filter((key) => key.startsWith(prefix)),
    };
    const first = instance({ store });
    await first.resolve("a");
    await time.advance(MINUTE);
    inventory.fault = "down";
    expect((await instance({ store }).resolve("a")).racks).toEqual(["/r1"]);
    expect([first.mapping.storeStatus, first.mapping.counters.storeFailures]).toEqual([
      { name: "custom" },
      0,
    ]);
  },
);

test("a source that has a rack for any name does not get the probe into the map", async () => {
  const { time, instance } = rig("batch");
  const resolve = async (hosts) => ({ places: hosts.map(() => "/rest") });
  const { mapping, reload } = instance({ source: { description: "rule", identity: "rule", resolve } });
  expect(await time.finish(mapping.isReady())).toBe(true);
  await reload();
  expect(await time.finish(mapping.getSwitchMap())).toEqual(new Map());
});
