import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { RackmapClient, RackmapError } from "../../src/client/index.ts";
import { readMap } from "../../src/formats/read-map.ts";
import { listen } from "../support/loopback.ts";
import { startMapServer, TOKENS } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";

let source;
let worker;
let version;
beforeAll(async () => {
  source = await startMapServer("10.0.0.1 a /r1\nb /r1\nc /r2\nconstructor /é\nfaulty /r//1\n");
  worker = await startWorker(source.settings);
  version = (await readMap([Buffer.from(source.text)])).map.version;
});
afterAll(() => Promise.all([worker.close(), source.close()]));

describe.each(["json", "writable"])("in %s", (format) => {
  const connect = (options) =>
    new RackmapClient({
      url: worker.url,
      token: TOKENS.ADMIN_TOKEN,
      format,
      chunkSize: 2,
      retries: 0,
      ...options,
    });

  test("resolves in chunks, and joins the answers", async () => {
    const done = [];
    expect(
      await connect().resolve(["a", "x", "constructor", "x", "c"], {
        onProgress: (hosts) => done.push(hosts),
      }),
    ).toEqual({
      racks: ["/r1", "/default-rack", "/é", "/default-rack", "/r2"],
      unknown: ["x"],
      stale: [],
      guessed: false,
      version,
    });
    expect(done).toEqual([2, 4, 5]);
  });

  test("checks placement, with 64-bit ids exact and aliases counted once", async () => {
    const blocks = [
      {
        name: "blk_-9223372036854775807_1001",
        hosts: ["a", "c"],
        erasureCoding: "RS-6-3-1024k",
        length: 1,
        indexes: [0, 6],
      },
      {
        name: "blk_9223372036854775807",
        hosts: ["a", "10.0.0.1:9866", "b", "x"],
        length: "9007199254740993",
      },
    ];
    expect(await connect().placement({ clusterRacks: 2, blocks })).toEqual({
      ok: false,
      blocks: [
        {
          name: blocks[0].name,
          ok: true,
          racks: ["/r1", "/r2"],
          copies: [1, 1],
          required: 2,
          lostWith: [],
          unknown: [],
        },
        {
          name: blocks[1].name,
          ok: false,
          racks: ["/r1"],
          copies: [2],
          required: 2,
          lostWith: ["/r1"],
          unknown: ["x"],
        },
      ],
      stale: [],
      version,
    });
  });

  test("each failure has its kind", async () => {
    const failing = (call) => expect(call).rejects;
    await failing(connect().resolve(["a", "faulty"])).toMatchObject({
      kind: "unavailable",
      problem: { failed: ["faulty"] },
    });
    await failing(connect().resolve(["x"], { strict: true })).toMatchObject({ kind: "unknown-host" });
    await failing(connect({ token: "wrong" }).resolve(["a"])).toMatchObject({ kind: "unauthorized" });
    await failing(
      connect().placement({ blocks: [{ name: "blk_1", hosts: ["a"], replication: -1 }] }),
    ).toMatchObject({ kind: "bad-request" });
    await failing(connect().placement({ blocks: [{ name: "blk_1", hosts: ["faulty"] }] })).toBeInstanceOf(
      RackmapError,
    );
  });
});

test("reads the map and the status, and reloads", async () => {
  const client = new RackmapClient({ url: `${worker.url}/`, token: TOKENS.ADMIN_TOKEN });
  expect((await client.switchMap()).get("constructor")).toBe("/é");
  expect((await client.topology()).failed).toEqual(["faulty"]);
  await client.reload(["a"]);
  await client.reload("all");
  expect((await client.status()).counters.reloads).toBe(2);
});

test("a held map is an error with its version, which a reload can accept", async () => {
  const client = new RackmapClient({ url: worker.url, token: TOKENS.ADMIN_TOKEN, retries: 0 });
  source.text = "b /dc/r1\nc /dc/r2\n";
  const { kind, problem } = await client.reload("all").catch((error) => error);
  expect([kind, problem.counts.moved]).toEqual(["risky-map", 2]);
  expect(await client.reload("all", { accept: problem.version })).toEqual({
    ignored: [],
    version: problem.version,
  });
  source.text = "b /dc/r3\nc /dc/r2\n";
  await client.refresh();
  await vi.waitFor(async () => expect((await client.resolve(["b"])).racks).toEqual(["/dc/r3"]), 5000);
  source.text = "<html>";
  await expect(client.reload("all")).rejects.toMatchObject({ kind: "unavailable" });
  expect(await client.reload("all", { force: true })).toEqual({ ignored: [] });
});

test("names itself, sends its wait, and gives no version if the map changed between chunks", async () => {
  const server = await listen((_, response) =>
    response
      .writeHead(200, { "rackmap-version": `v${server.requests.length}` })
      .end('{"racks":["/r"],"unknown":[],"stale":[]}'),
  );
  onTestFinished(server.close);
  const reply = await new RackmapClient({ url: server.url, chunkSize: 1 }).resolve(["a", "b"], {
    waitSeconds: 0,
  });
  expect(reply).not.toHaveProperty("version");
  expect(server.requests[0].headers).toMatchObject({ prefer: "wait=0", "user-agent": "rackmap-client" });
});

describe("against a server that misbehaves", () => {
  async function askOf(handle, options, call) {
    const server = await listen(handle);
    onTestFinished(server.close);
    const client = new RackmapClient({ url: `${server.url}/prefix`, ...options });
    return { outcome: await client.resolve(["a"], call).catch((error) => error), requests: server.requests };
  }

  test("retries an outage, but only so often", async () => {
    let calls = 0;
    const flaky = (_, response) =>
      response.writeHead(++calls < 3 ? 502 : 200).end('{"racks":["/r"],"unknown":[],"stale":[]}');
    expect(await askOf(flaky)).toMatchObject({
      outcome: { racks: ["/r"] },
      requests: Array(3).fill({ url: "/prefix/v1/resolve" }),
    });
    expect(await askOf((request) => request.socket.destroy(), { retries: 1 })).toMatchObject({
      outcome: { kind: "unavailable" },
      requests: [{}, {}],
    });
  });

  test("keeps to its deadline, and to the caller's signal", async () => {
    const stalled = (_, response) => response.write("{");
    expect((await askOf(stalled, { timeoutMs: 200 })).outcome.message).toMatch(/no answer in time/);
    expect((await askOf(stalled, {}, { signal: AbortSignal.timeout(100) })).outcome.name).toBe(
      "TimeoutError",
    );
    const busy = (_, response) => response.writeHead(503, { "retry-after": "60" }).end();
    expect(await askOf(busy)).toMatchObject({ outcome: { kind: "unavailable" }, requests: [{}] });
  });

  test.each([
    ["a login page", (_, response) => response.end("<html>")],
    ["a short list", (_, response) => response.end('{"racks":[],"unknown":[],"stale":[]}')],
    ["a redirect", (_, response) => response.writeHead(302, { location: "/login" }).end()],
  ])("%s is a bad reply", async (_, handle) => {
    expect(await askOf(handle)).toMatchObject({ outcome: { kind: "bad-reply" }, requests: [{}] });
  });
});
