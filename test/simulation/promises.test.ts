import { describe, expect, test } from "vitest";
import { manyHosts } from "../support/service.ts";
import { DAY, HOUR, MINUTE, SECOND } from "./fake-time.ts";
import { rig } from "./rig.ts";

const RACKS = { a: "/dc/r1", b: "/dc/r2" };
const FORCE = { force: true };

describe.each(["listed", "batch"])("a %s source", (kind) => {
  test("is asked once however many requests overlap", async () => {
    const { time, inventory, instance } = rig(kind, RACKS);
    const { mapping } = instance();
    await time.finish(Promise.all(Array.from({ length: 50 }, () => mapping.resolve(["a", "A", "x"]))));
    expect(inventory.calls).toHaveLength(1);
  });

  test("an expired entry is checked first, and is stale after 1 s or a failure", async () => {
    const { time, inventory, instance } = rig(kind, RACKS);
    const service = instance({ store: undefined });
    await service.resolve("a");
    inventory.move("a", "/dc/r3");
    await time.advance(HOUR);
    expect(await service.resolve("a")).toMatchObject({ racks: ["/dc/r3"], stale: [] });

    inventory.fault = "hung";
    await time.advance(HOUR);
    expect(await service.resolve("a")).toMatchObject({ racks: ["/dc/r3"], stale: ["a"], took: SECOND });
    expect(await service.resolve("a")).toMatchObject({ stale: ["a"], took: 0 });

    inventory.fault = "down";
    await time.advance(7 * DAY);
    expect(await service.resolve("a")).toMatchObject({
      racks: [null],
      failed: ["a"],
      cause: "the source is down",
    });
  });

  test("entries in use are refreshed together, before anyone has to wait", async () => {
    const { time, inventory, instance } = rig(kind, { ...RACKS, idle: "/dc/r3" });
    const service = instance({ store: undefined });
    await service.resolve("a", "b", "idle");
    for (let minute = 0; minute < 100; minute++) {
      await time.advance(MINUTE);
      expect((await service.resolve(minute % 2 ? "a" : "b")).took).toBe(0);
    }
    expect(inventory.calls.slice(1)).toEqual(
      kind === "listed"
        ? ["list", "list"]
        : [
            ["a", "b", "idle"],
            ["a", "b"],
          ],
    );
  });

  test("a failing source gets longer and longer pauses, and nobody waits on one", async () => {
    const { time, inventory, instance } = rig(kind, RACKS);
    const service = instance({ store: undefined });
    inventory.fault = "down";
    await service.resolve("a");
    expect(await service.resolve("b")).toMatchObject({ failed: ["b"], took: 0 });
    for (let tick = 0; tick < 1000; tick++) {
      await service.resolve("a");
      await time.advance(100);
    }
    expect([inventory.calls.length, service.mapping.retryAfterSeconds > 1]).toEqual([8, true]);
  });

  test("an unknown host is remembered for its period, and then found", async () => {
    const { time, inventory, instance } = rig(kind, RACKS);
    const service = instance();
    await service.resolve("c");
    inventory.move("c", "/dc/r3");
    await time.advance(29 * SECOND);
    expect((await service.resolve("c")).unknown).toEqual(["c"]);
    await time.advance(SECOND);
    expect([(await service.resolve("c")).racks, inventory.calls.length]).toEqual([["/dc/r3"], 2]);
  });

  test("with lifetimes of zero, every lookup asks once and is answered", async () => {
    const { inventory, instance } = rig(kind, RACKS);
    const service = instance({ ttlSeconds: 0, unknownTtlSeconds: 0, maxStaleSeconds: 0 });
    expect(await service.resolve("a", "x")).toMatchObject({
      racks: ["/dc/r1", "/default/default-rack"],
      stale: [],
    });
    inventory.move("a", "/dc/r3");
    expect(inventory.calls).toHaveLength(1);
    expect((await service.resolve("a")).racks).toEqual(["/dc/r3"]);
    expect(inventory.calls).toHaveLength(2);
  });

  test.each([0, 10 * DAY])(
    "a copy from the store is no younger, with the writer's clock %i ms fast",
    async (skew) => {
      const { time, inventory, instance } = rig(kind, RACKS);
      await instance({ skew }).resolve("a");
      await time.advance(59 * MINUTE);
      inventory.fault = "down";
      const reader = instance();
      await reader.resolve("a");
      await time.advance(MINUTE);
      expect(await reader.resolve("a")).toMatchObject({ racks: ["/dc/r1"], stale: ["a"] });
    },
  );

  test.each(["down", "hung"])("a store that is %s costs a lookup 1 s at most", async (fault) => {
    const { time, backend, instance } = rig(kind, RACKS);
    backend.fault = fault;
    const service = instance();
    for (const host of ["a", "b", "a", "b"]) {
      const { racks, took } = await service.resolve(host);
      expect([racks, took <= SECOND + 30]).toEqual([[RACKS[host]], true]);
      await time.advance(7 * SECOND);
    }
  });

  test.each([[null], ["<html>"], [[7, {}]]])("a store that answers %j fails no lookup", async (nonsense) => {
    const { backend, instance } = rig(kind, RACKS);
    const store = { ...backend.store(), getMany: async () => nonsense, list: async () => nonsense };
    expect((await instance({ store }).resolve("a")).racks).toEqual(["/dc/r1"]);
  });

  test("after a stream of strangers, what another instance stored still answers in an outage", async () => {
    const { time, inventory, instance } = rig(kind, RACKS);
    const busy = instance({ unknownTtlSeconds: 1 });
    for (let index = 0; index < 100; index++) {
      await busy.resolve(`stranger${index}`);
      await time.advance(SECOND);
    }
    inventory.move("c", "/dc/r3");
    await instance({ unknownTtlSeconds: 1 }).resolve("c");
    await time.advance(2 * SECOND);
    inventory.fault = "down";
    expect((await busy.resolve("c")).racks).toEqual(["/dc/r3"]);
  });

  test("a slow store still answers when the source is down", async () => {
    const { time, backend, inventory, instance } = rig(kind, RACKS);
    await instance().resolve("a");
    await time.advance(MINUTE);
    backend.delay = () => SECOND;
    inventory.fault = "down";
    expect((await instance().resolve("a")).racks).toEqual(["/dc/r1"]);
  });

  test("a snapshot that was damaged but still parses is ignored, and replaced", async () => {
    const { time, backend, inventory, instance } = rig(kind, RACKS);
    await instance().resolve("a");
    await time.advance(MINUTE);
    backend.corrupt([...backend.history.keys()][0], (text) => text.replace("/dc/r1", "/dc/r7"));
    expect((await instance().resolve("a")).racks).toEqual(["/dc/r1"]);
    await time.advance(MINUTE);
    inventory.fault = "down";
    expect((await instance().resolve("a")).racks).toEqual(["/dc/r1"]);
  });

  test("a cache too large for the store stays in memory, and status says so", async () => {
    const { time, backend, instance } = rig(kind, RACKS);
    const service = instance({ store: { ...backend.store(), maxValueBytes: 5 } });
    await service.resolve("a");
    await time.advance(MINUTE);
    expect([backend.used.writes, service.mapping.storeStatus.problem]).toEqual([
      0,
      expect.stringContaining("too large"),
    ]);
  });

  test("a request ends though the one that began its load has gone", async () => {
    const { time, instance } = rig(kind, RACKS);
    const service = instance({ store: undefined });
    time.invoke({ isGone: () => true }, () => service.mapping.resolve(["a"]));
    await time.advance(SECOND);
    expect((await service.resolve("a")).racks).toEqual(["/dc/r1"]);
  });

  test.each([-9 * DAY, 9 * DAY])(
    "a reload from a clock that is %i ms out is followed within 15 s",
    async (skew) => {
      const { time, inventory, instance } = rig(kind, RACKS);
      const follower = instance();
      await follower.resolve("a");
      inventory.move("a", "/dc/r3");
      await instance({ skew }).reload(["a"]);
      await time.advance(15 * SECOND);
      expect((await follower.resolve("a")).racks).toEqual(["/dc/r3"]);
    },
  );

  test("a reload of 100,000 hosts reaches others and leaves the rest cached", async () => {
    const { time, inventory, instance } = rig(kind, RACKS);
    const follower = instance();
    await follower.resolve("a", "b");
    inventory.fault = "down";
    await instance().reload(["a", ...manyHosts(99_999).map(([host]) => host)], FORCE);
    await time.advance(15 * SECOND);
    expect((await follower.resolve("a", "b")).racks).toEqual([null, "/dc/r2"]);
  });

  test("reloads too large to remember by name still leave the rest cached on other instances", async () => {
    const { time, backend, inventory, instance } = rig(kind, RACKS);
    // Too large to store, so that no snapshot can give back what was wrongly dropped.
    const follower = instance({ store: { ...backend.store(), maxValueBytes: 1 } });
    const issuer = instance();
    await follower.resolve("a", "b");
    inventory.fault = "down";
    await issuer.reload(
      manyHosts(60_000).map(([host]) => host),
      FORCE,
    );
    await issuer.reload(["a", ...manyHosts(60_000, "other").map(([host]) => host)], FORCE);
    await time.advance(15 * SECOND);
    expect((await follower.resolve("a", "b")).racks).toEqual([null, "/dc/r2"]);
  });

  test("twenty reloads at once all get through KV's one write a second", async () => {
    const { time, instance } = rig(kind, RACKS);
    const [one, two] = [instance().mapping, instance().mapping];
    const reloads = Array.from({ length: 20 }, (_, index) =>
      (index % 2 ? one : two).reloadCachedMappings([`h${index}`]),
    );
    expect(await time.finish(Promise.all(reloads))).toHaveLength(20);
  });

  test("cron may take longer than a request, and requests do not wait for it", async () => {
    const { time, inventory, instance } = rig(kind, RACKS);
    const service = instance({ store: undefined });
    await service.resolve("a");
    inventory.move("a", "/dc/r3");
    await time.advance(HOUR);
    inventory.delay = () => MINUTE;
    const cron = service.mapping.refresh();
    await time.advance(MINUTE);
    expect((await service.resolve("a")).stale).toEqual(["a"]);
    await time.finish(cron);
    expect(await service.resolve("a")).toMatchObject({ racks: ["/dc/r3"], stale: [] });
  });

  test("an instance that slept through a reload's whole life does not store the old rack again", async () => {
    const { time, inventory, instance } = rig(kind, RACKS);
    const sleeper = instance();
    await sleeper.resolve("a");
    await time.advance(MINUTE);
    inventory.move("a", "/dc/r3");
    await instance().reload(["a"]);
    inventory.fault = "down";
    await time.advance(9 * DAY);
    await time.finish(sleeper.mapping.refresh());
    expect((await instance({ skew: -3 * DAY }).resolve("a")).failed).toEqual(["a"]);
  });

  test("old reloads are forgotten, and do not strike again", async () => {
    const { time, backend, instance } = rig(kind, RACKS);
    const service = instance();
    await service.reload();
    for (let day = 0; day < 20; day++) {
      await time.advance(DAY);
      await service.resolve("a");
      await time.finish(instance().mapping.refresh());
    }
    expect(service.mapping.counters.reloads).toBe(1);
    const [key] = backend.keysAt("", time.now);
    expect(backend.valueAt(key, time.now)).toContain('"reloads":[]');
  });
});

test("past a subrequest budget hosts are failed, and what was loaded is kept", async () => {
  const hosts = manyHosts(100_000);
  const { inventory, instance } = rig("batch", Object.fromEntries(hosts));
  const source = inventory.source("batch");
  let budget = 0;
  const resolve = (keys) =>
    budget-- > 0 ? source.resolve(keys) : Promise.reject(new Error("Too many subrequests"));
  const service = instance({ source: { ...source, resolve }, store: undefined });
  for (const left of [50_000, 0]) {
    budget = 50;
    expect((await service.resolve(hosts.map(([host]) => host))).failed).toHaveLength(left);
  }
  expect(Math.max(...inventory.calls.map((keys) => keys.length))).toBe(1000);
});

test("a reload wakes a request whose queued load a fresh one had taken over", async () => {
  const hosts = manyHosts(7000);
  const names = hosts.map(([host]) => host);
  const { time, instance } = rig("batch", Object.fromEntries(hosts));
  const service = instance({ store: undefined });
  const waiting = service.resolve(names);
  service.mapping.resolve(names, { fresh: true });
  service.mapping.reloadCachedMappings();
  expect((await waiting).took).toBeLessThan(SECOND);
  await time.advance(MINUTE);
});

test("a host that the source has dropped does not come back from the store", async () => {
  const { time, inventory, instance } = rig("batch", RACKS);
  const service = instance();
  await service.resolve("a");
  await time.advance(MINUTE);
  inventory.move("a", null);
  await time.finish(service.mapping.resolve(["a"], { fresh: true }));
  await time.advance(MINUTE);
  inventory.fault = "down";
  for (const asked of [service, instance()]) expect((await asked.resolve("a")).failed).toEqual(["a"]);
});

test("what the source itself calls stale is passed on as stale, and not kept", async () => {
  const { instance } = rig("batch", {});
  const resolve = async (keys) => ({ places: keys.map(() => "/r1"), stale: ["a"] });
  const service = instance({ source: { description: "", identity: "", resolve } });
  expect(await service.resolve("A", "b")).toMatchObject({ racks: ["/r1", "/r1"], stale: ["A"] });
  expect([...(await service.mapping.getSwitchMap({}))]).toEqual([["b", "/r1"]]);
});
