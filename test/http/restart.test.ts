import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../support/cli.ts";
import { LONG_LIVED_RUNTIMES } from "../support/runtimes.ts";
import { callsTo, eventsOf, manyHosts, startMapServer, startResolver, tableOf } from "../support/service.ts";

const HOSTS = manyHosts(100);

describe.each(LONG_LIVED_RUNTIMES)("on $runtime", ({ start }) => {
  function setUp(source) {
    const folder = scratch();
    onTestFinished(() => Promise.all([source.close(), folder.remove()]));
    const serve = async (settings, options) => {
      const service = await start({ ...source.settings, ...settings }, options);
      onTestFinished(service.kill);
      return { ...service, ...callsTo(service) };
    };
    return { folder, serve };
  }

  test("killed and restarted, it answers as before, and a held map stays held", async () => {
    const source = await startMapServer(tableOf(HOSTS));
    const { folder, serve } = setUp(source);
    const settings = { STATE_DIR: join(folder.path, "state") };
    const expectWholeMap = async (service) =>
      expect((await service.resolve(HOSTS.map(([host]) => host))).racks).toEqual(
        HOSTS.map(([, rack]) => rack),
      );

    const first = await serve(settings);
    expect((await first.reload({ all: true })).status).toBe(200);
    source.text = tableOf(HOSTS.slice(0, 50));
    const { version } = await first.reload({ all: true });
    await first.kill();

    const second = await serve(settings);
    expect(await second.reload({ all: true })).toMatchObject({ status: 409, version });
    await expectWholeMap(second);
    await Promise.all([second.kill(), source.close()]);

    const third = await serve(settings);
    expect((await fetch(`${third.url}/readyz`)).status).toBe(200);
    await expectWholeMap(third);
    expect(await third.json("/v1/status")).toMatchObject({
      store: { name: "disk" },
      map: { held: { version } },
    });
  });

  test("at SIGTERM it finishes a request and saves its answer, by default in the user's cache folder", async () => {
    const source = await startResolver({ a: "/r1", b: "/r2" });
    const { folder, serve } = setUp(source);
    const first = await serve({}, { cacheHome: folder.path });
    await first.resolve(["a"]);
    const asked = Promise.withResolvers();
    source.handle = (_, response, body) => asked.resolve(() => response.end(source.answer(body)));
    const lookup = first.resolve(["b"]);
    const answer = await asked.promise;
    const exit = first.close();
    await vi.waitFor(() => expect(fetch(`${first.url}/healthz`)).rejects.toThrow());
    answer();
    expect([(await lookup).racks, await exit]).toEqual([["/r2"], 0]);
    expect(readdirSync(folder.path)).toEqual(["rackmap"]);

    source.breakDown();
    const second = await serve({}, { cacheHome: folder.path });
    expect(await second.resolve(["a", "b"])).toMatchObject({ racks: ["/r1", "/r2"], stale: [] });
  });

  test("with no cache folder that it can write, it says so and serves from memory", async () => {
    const { folder, serve } = setUp(await startMapServer("a /r1\n"));
    const service = await serve({}, { cacheHome: folder.file("not a folder", "") });
    expect((await service.reload({ all: true })).status).toBe(200);
    expect((await service.json("/v1/status")).store.name).toBe("memory");
    expect(eventsOf(service)[0].detail).toMatch(/STATE_DIR/);
  });
});
