import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../support/loopback.ts";
import { callsTo, manyHosts, startMapServer, startResolver, TOKENS, tableOf } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";

async function closing(starting) {
  const server = await starting;
  onTestFinished(server.close);
  return server;
}

function kvFolder() {
  const persist = mkdtempSync(join(tmpdir(), "rackmap-kv-"));
  onTestFinished(() => rmSync(persist, { recursive: true }));
  return { persist };
}

async function storedSnapshot(worker) {
  const kv = await worker.miniflare.getKVNamespace("CACHE");
  const { keys } = await kv.list();
  return kv.get(keys.find(({ name }) => name.endsWith("/snapshot")).name);
}

test.each([
  ["http", (hosts) => startResolver(Object.fromEntries(hosts))],
  ["file", (hosts) => startMapServer(tableOf(hosts))],
])(
  "10,000 cold hosts from %s take few KV calls, and a restart answers with the source down",
  async (_, serve) => {
    const hosts = manyHosts(10_000);
    const [names, racks] = [hosts.map(([host]) => host), hosts.map(([, rack]) => rack)];
    const source = await serve(hosts);
    const kv = kvFolder();
    const first = await startWorker(source.settings, kv);
    expect((await callsTo(first).resolve([...names, "stranger"])).racks).toEqual([
      ...racks,
      "/default/default-rack",
    ]);
    await vi.waitFor(async () => expect(await storedSnapshot(first)).toContain("dn9999."), 5000);
    expect(await storedSnapshot(first)).not.toContain("stranger");
    await sleep(1500);
    expect((await callsTo(first).json("/v1/status")).counters.storeCalls).toBeLessThanOrEqual(10);
    await Promise.all([first.close(), source.close()]);

    const second = callsTo(await closing(startWorker(source.settings, kv)));
    expect(await second.resolve(names)).toMatchObject({ racks, stale: [] });
    expect((await second.resolve(["no host"])).racks).toEqual(["/default/default-rack"]);

    const another = await closing(startWorker({ ...source.settings, SOURCE_URL: `${source.url}/other` }, kv));
    expect((await callsTo(another).resolve([names[0]])).status).toBe(503);
  },
);

test("200 overlapping cold requests ask about each host once, though the first caller disconnects", async () => {
  const hosts = manyHosts(250);
  const source = await closing(startResolver(Object.fromEntries(hosts)));
  const gate = Promise.withResolvers();
  source.handle = async (_, response, body) =>
    response.end(await gate.promise.then(() => source.answer(body)));
  const api = callsTo(await closing(startWorker({ ...source.settings, SOURCE_TIMEOUT_MS: "20000" })));

  const caller = new AbortController();
  const body = JSON.stringify(hosts.slice(0, 200).map(([host]) => host));
  const first = api
    .send("/v1/resolve", { method: "POST", body, signal: caller.signal })
    .catch((error) => error.name);
  await vi.waitFor(() => expect(source.requests).toHaveLength(1), 5000);
  const batches = Array.from({ length: 200 }, (_, index) => hosts.slice(index, index + 51));
  const replies = batches.map((batch) => api.resolve(batch.map(([host]) => host)));
  await vi.waitFor(() => expect(source.asked()).toHaveLength(250), 10_000);
  caller.abort();
  expect(await first).toBe("AbortError");
  await sleep(200);
  gate.resolve();

  expect((await Promise.all(replies)).map(({ racks }) => racks)).toEqual(
    batches.map((batch) => batch.map(([, rack]) => rack)),
  );
  expect(source.asked().sort()).toEqual(hosts.map(([host]) => host).sort());
});

test("two processes on one KV see each other's entries and reloads", async () => {
  const source = await closing(startResolver({ a: "/r1", b: "/r2" }));
  const kv = kvFolder();
  const [first, second] = [
    await closing(startWorker(source.settings, kv)),
    await closing(startWorker(source.settings, kv)),
  ];
  const [one, two] = [callsTo(first), callsTo(second)];
  await two.resolve([]);
  await one.resolve(["a", "b"]);
  await sleep(1000);
  expect((await two.resolve(["a", "b"])).racks).toEqual(["/r1", "/r2"]);
  expect(source.asked()).toEqual(["a", "b"]);

  source.racks.set("a", "/r9");
  await one.reload({ hosts: ["a"] });
  await vi.waitFor(async () => expect((await two.resolve(["a", "b"])).racks).toEqual(["/r9", "/r2"]), {
    timeout: 15_000,
    interval: 250,
  });
  expect(source.asked()).toEqual(["a", "b", "a"]);
});

test("the cron trigger fills the store of a service that nobody has asked, and fails when the source does", async () => {
  const source = await closing(startMapServer("a /r1\n"));
  const worker = await closing(startWorker(source.settings));
  expect((await worker.cron()).status).toBe(200);
  expect(await storedSnapshot(worker)).toContain("/r1");
  source.text = "a /r2\n";
  await worker.cron();
  expect(await storedSnapshot(worker)).toContain("/r2");
  source.handle = (_, response) => response.writeHead(502).end();
  expect((await worker.cron()).status).toBe(500);
});

test("a map that one process holds is held by a new one on the same KV", async () => {
  const hosts = manyHosts(100);
  const source = await closing(startMapServer(tableOf(hosts)));
  const kv = kvFolder();
  const one = callsTo(await closing(startWorker(source.settings, kv)));
  await one.reload({ all: true });
  source.text = tableOf(hosts.slice(0, 50));
  const { version } = await one.reload({ all: true });

  const two = callsTo(await closing(startWorker(source.settings, kv)));
  expect((await two.json("/v1/status")).map).toMatchObject({ entries: 100, held: { version } });
  expect((await two.reload({ all: true })).status).toBe(409);
});

test("a private source is reached through its binding, with its headers", async () => {
  const origin = await closing(
    listen((request, response) => response.end(`a /${request.headers["x-key"]}\n`)),
  );
  const settings = {
    ...TOKENS,
    SOURCE_URL: "http://inventory.invalid/map",
    SOURCE_HEADERS: '{"X-Key": "r7"}',
  };
  const serviceBindings = { SOURCE_BINDING: { external: { address: new URL(origin.url).host, http: {} } } };
  const worker = await closing(startWorker(settings, { serviceBindings }));
  expect((await callsTo(worker).resolve(["a"])).racks).toEqual(["/r7"]);
});
