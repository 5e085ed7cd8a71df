import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "./fake-time.ts";
import { rig } from "./rig.ts";

function withDns(kind, racks, records) {
  const setting = rig(kind, racks);
  const dns = {
    asked: [],
    async addressesOf(name) {
      dns.asked.push(name);
      if (dns.isDown || name.startsWith("broken")) throw new Error("SERVFAIL");
      return records[name] ?? [];
    },
  };
  return { ...setting, dns, service: setting.instance({ dns }) };
}

describe.each(["listed", "batch"])("DNS before a %s source", (kind) => {
  const RACKS = { own: "/own", "10.0.0.1": "/r1", "10.0.0.2": "/r2" };
  const RECORDS = {
    own: ["10.0.0.2"],
    dn1: ["fd00::1", "10.0.0.1"],
    split: ["10.0.0.1", "10.0.0.2"],
    far: ["10.7.0.1"],
  };

  test("a name's own entry wins, then its address, and each name is looked up once", async () => {
    const { service, dns } = withDns(kind, RACKS, RECORDS);
    for (const _ of [1, 2]) {
      expect(await service.resolve("own", "DN1", "far", "none", "10.0.0.9")).toMatchObject({
        racks: ["/own", "/r1", "/default-rack", "/default-rack", "/default-rack"],
        failed: [],
      });
    }
    expect(dns.asked).toEqual(["dn1", "far", "none"]);
    expect(service.mapping.machineOf("dn1")).toBe(service.mapping.machineOf("10.0.0.1:50010"));
  });

  test("addresses in two racks fail the name", async () => {
    const { service } = withDns(kind, RACKS, RECORDS);
    expect(await service.resolve("split")).toMatchObject({
      failed: ["split"],
      cause: expect.stringContaining("/r2"),
    });
  });

  test("a DNS outage is stale or failed, never unknown", async () => {
    const { service, dns, time } = withDns(kind, RACKS, RECORDS);
    await service.resolve("dn1", "none", "far");
    dns.isDown = true;
    await time.advance(10 * MINUTE);
    expect(await service.resolve("dn1", "none", "far", "new", "own")).toMatchObject({
      racks: ["/r1", null, null, null, "/own"],
      stale: ["dn1"],
      unknown: [],
    });
  });

  test("a name found by its address outlives a source outage like any found host", async () => {
    const { service, inventory, time } = withDns(kind, RACKS, RECORDS);
    await service.resolve("dn1", "far");
    inventory.fault = "down";
    await time.advance(MINUTE);
    expect(await service.resolve("dn1", "far")).toMatchObject({ racks: ["/r1", null], stale: [] });
    await time.advance(HOUR);
    expect(await service.resolve("dn1")).toMatchObject({ racks: ["/r1"], stale: ["dn1"] });
  });

  test.each(["dn1", "10.0.0.1"])(
    "a reload of %s, on another instance, moves name and address",
    async (host) => {
      const { service, inventory, instance, dns, time } = withDns(kind, RACKS, RECORDS);
      await service.resolve("dn1");
      inventory.move("10.0.0.1", "/r9");
      await instance({ dns }).reload([host]);
      await time.advance(MINUTE / 4);
      expect((await service.resolve("10.0.0.1", "dn1")).racks).toEqual(["/r9", "/r9"]);
    },
  );

  test("a reload that cannot find a name's addresses says so", async () => {
    const { service, dns } = withDns(kind, RACKS, RECORDS);
    dns.isDown = true;
    await expect(service.reload(["dn1"])).rejects.toThrow(/perhaps not their addresses: SERVFAIL/);
  });
});

test("an address's own entry wins over another's subnet", async () => {
  const racks = { "10.0.0.0/8": "/wide", "10.0.0.1": "/r1" };
  const { service } = withDns("listed", racks, { dn1: ["10.5.0.1", "10.0.0.1"], dn2: ["10.5.0.2"] });
  expect((await service.resolve("dn1", "dn2")).racks).toEqual(["/r1", "/wide"]);
});

test("six names that fail among 1,000 fail no other, then or in the next lookup", async () => {
  const names = Array.from({ length: 1000 }, (_, index) => (index < 6 ? `broken${index}` : `dn${index}`));
  const records = Object.fromEntries([...names, "late"].map((name) => [name, ["10.0.0.1"]]));
  const { service } = withDns("listed", { "10.0.0.1": "/r1" }, records);
  expect((await service.resolve(names)).failed).toEqual(names.slice(0, 6));
  await service.resolve("broken0");
  expect((await service.resolve("late")).racks).toEqual(["/r1"]);
});

test("an answer that was in flight does not survive a reload", async () => {
  const { time, instance } = rig("listed", { "10.0.0.1": "/r1", "10.0.0.2": "/r2" });
  let address = "10.0.0.1";
  const addressesOf = () => Promise.all([[address], time.sleep(4000)]).then(([addresses]) => addresses);
  const service = instance({ dns: { addressesOf } });
  const early = service.mapping.resolve(["dn1"]);
  await time.advance(1000);
  address = "10.0.0.2";
  await service.reload();
  expect([(await time.finish(early)).racks, (await service.resolve("dn1")).racks]).toEqual([
    ["/r2"],
    ["/r2"],
  ]);
});

test("six names that hang among 1,000 fail no other", async () => {
  const names = Array.from({ length: 1000 }, (_, index) => (index < 6 ? `hung${index}` : `dn${index}`));
  const addressesOf = async (name) => (name.startsWith("hung") ? new Promise(() => {}) : ["10.0.0.1"]);
  const service = rig("listed", { "10.0.0.1": "/r1" }).instance({ dns: { addressesOf } });
  expect((await service.resolve(names)).failed).toEqual(names.slice(0, 6));
});
