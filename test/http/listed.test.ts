import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { RUNTIMES } from "../support/runtimes.ts";
import { callsTo, startMapServer } from "../support/service.ts";

const MAP = "10.0.0.1 a /dc1/r1\n10.0.0.2 b /dc1/r2\n10.9.0.0/16 /dc2/r1\n";

describe.each(RUNTIMES)("a map file on $runtime", ({ start }) => {
  async function serve(text, settings) {
    const source = await startMapServer(text);
    const service = await start({ ...source.settings, ...settings });
    onTestFinished(() => Promise.all([service.close(), source.close()]));
    return { source, api: callsTo(service) };
  }

  test("a reload by name or by address moves both, and a subnet's host too", async () => {
    const { source, api } = await serve(MAP);
    await api.resolve(["a"]);
    for (const [host, rack] of Object.entries({ a: "/dc1/r5", "10.0.0.1": "/dc1/r6" })) {
      source.text = MAP.replace("/dc1/r1", rack);
      await api.reload({ hosts: [host] });
      expect((await api.resolve(["a", "10.0.0.1"])).racks).toEqual([rack, rack]);
    }
    source.text = MAP.replace("/dc2/r1", "/dc2/r2");
    expect(await api.reload({ hosts: ["10.9.0.0/16", "*"] })).toMatchObject({ reloaded: 1, ignored: ["*"] });
    expect((await api.resolve(["10.9.0.1"])).racks).toEqual(["/dc2/r2"]);

    source.text = "";
    await api.reload({ hosts: ["a", "10.9.0.1"], force: true });
    expect(await api.resolve(["a", "10.0.0.1", "b", "10.9.0.1", "10.9.0.2"])).toMatchObject({
      racks: [null, null, "/dc1/r2", null, "/dc2/r2"],
      stale: [],
    });
    expect((await api.json("/v1/topology")).complete).toBe(false);
    expect((await api.send("/v1/switch-map")).headers.get("rackmap-complete")).toBe("false");
  });

  test("a switch map that leaves something out does not look whole", async () => {
    const { source, api } = await serve("a /r1\n2001:db8::1 /r2\n");
    const table = async () => {
      await api.reload({ all: true });
      const response = await api.send("/v1/switch-map?format=text");
      return [response.status, response.headers.get("rackmap-complete"), await response.text()];
    };
    const hosts = "a /r1\n2001:db8:0:0:0:0:0:1 /r2\n";
    expect(await table()).toEqual([200, "true", hosts]);
    source.text += "10.9.0.0/16 /r3\n";
    expect(await table()).toEqual([
      200,
      "false",
      expect.stringMatching(`^# Incomplete.*subnets.*\n${hosts}$`),
    ]);
    source.text += "b /r//4\n";
    expect(await table()).toEqual([503, null, expect.stringContaining("line 4")]);
  });

  test("a new host is found without a reload, and an outage is stale or failed, never unknown", async () => {
    const { source, api } = await serve(MAP, { TTL_SECONDS: "1", UNKNOWN_TTL_SECONDS: "1" });
    expect((await api.resolve(["c", "10.9.0.0/16"])).unknown).toEqual(["c", "10.9.0.0/16"]);
    source.text += "c /dc1/r3\n";
    await sleep(1100);
    expect((await api.resolve(["c"])).racks).toEqual(["/dc1/r3"]);
    source.text = "<!doctype html><title>Sign in</title>";
    await sleep(1100);
    expect(await api.resolve(["c"])).toMatchObject({ status: 200, racks: ["/dc1/r3"], stale: ["c"] });
    expect(await api.resolve(["d"])).toMatchObject({ status: 503, failed: ["d"] });
  });

  test("the topology and the status show the whole map and its problems", async () => {
    const { api, source } = await serve(`${MAP}c /dc1//r3\n`, { DEFAULT_RACK: "none/none" });
    expect(await api.json("/v1/topology")).toMatchObject({
      complete: true,
      failed: ["c"],
      tree: {
        hostCount: 2,
        children: [
          { name: "dc1", children: [{ path: "/dc1/r1", hostCount: 1 }, { path: "/dc1/r2" }] },
          { name: "dc2", children: [{ subnets: ["10.9.0.0/16"] }] },
        ],
      },
    });
    expect(await api.json("/v1/status")).toMatchObject({
      description: `cached switch mapping relaying to file ${source.url}`,
      singleSwitch: false,
      problems: expect.arrayContaining([expect.objectContaining({ severity: "error", line: 4 })]),
    });
    expect(await api.resolve(["c", "x"])).toMatchObject({
      racks: [null, "/none/none"],
      detail: expect.stringMatching(/line 4/),
    });
    expect(Object.keys((await api.json("/v1/switch-map")).hosts).sort()).toEqual([
      "10.0.0.1",
      "10.0.0.2",
      "a",
      "b",
    ]);
  });
});
