import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import {
  ArrayWritable,
  DataInput,
  deserialize,
  MapWritable,
  serialize,
  Text,
} from "../../src/writable/index.ts";
import { RUNTIMES } from "../support/runtimes.ts";
import { callsTo, startResolver } from "../support/service.ts";

const FALLBACK = "/default/default-rack";
const textArray = (...strings) =>
  serialize(
    new ArrayWritable(
      Text,
      strings.map((string) => new Text(string)),
    ),
  );

describe.each(RUNTIMES)("lookups on $runtime", ({ start }) => {
  let source;
  let service;
  let api;
  beforeAll(async () => {
    source = await startResolver();
    const settings = { ...source.settings, SOURCE_TIMEOUT_MS: "1500", SOURCE_TOKEN: "source-secret" };
    // KV takes one write a second, which would slow each case's reload. instances.test.ts covers it.
    service = await start(settings, { kvNamespaces: [] });
    api = callsTo(service);
    expect((await api.resolve(["nobody"])).headers.get("rackmap-fallback")).toBe("guessed");
  });
  afterAll(() => Promise.all([service.close(), source.close()]));
  beforeEach(async () => {
    // A reload keeps what it has just read, so only one with the source down leaves the cache empty.
    source.breakDown();
    expect((await api.reload({ all: true, force: true })).status).toBe(200);
    source.mend();
    source.racks.set("a", "/dc1/r1").set("b", "/dc1/r2").set("10.0.0.1", "/dc2/r1");
    source.requests.length = 0;
  });

  test("keeps order and duplicates, and lists unknown hosts once, as they were asked", async () => {
    const reply = await api.resolve(["b", "X", "A.:9866", "b", "X", "[::ffff:10.0.0.1]", "no host"]);
    expect(reply).toMatchObject({
      racks: ["/dc1/r2", FALLBACK, "/dc1/r1", "/dc1/r2", FALLBACK, "/dc2/r1", FALLBACK],
      unknown: ["X", "no host"],
      stale: [],
    });
    expect(Object.fromEntries(reply.headers)).toMatchObject({ "rackmap-unknown": "2", "rackmap-stale": "0" });
    expect(reply.headers.has("rackmap-fallback")).toBe(false);
    expect(reply.headers.get("server-timing")).toMatch(/^store;dur=\d+, source;dur=\d+$/);
    expect(source.asked()).toEqual(["b", "x", "a", "10.0.0.1"]);
    expect(source.requests[0].headers.authorization).toBe("Bearer source-secret");
  });

  test("an empty list gives an empty list, without the source", async () => {
    expect(await api.resolve([])).toMatchObject({ status: 200, racks: [], unknown: [], stale: [] });
    expect(source.requests).toEqual([]);
  });

  test("only uncached hosts reach the source", async () => {
    await api.resolve(["a", "x"]);
    await api.resolve(["a", "x", "b"]);
    await api.resolve(["B", "a", "x"]);
    expect(source.asked()).toEqual(["a", "x", "b"]);
  });

  test("names that JavaScript objects treat specially are hosts like any other", async () => {
    source.racks.set("__proto__", "/dc1/r9");
    expect(await api.resolve(["__proto__", "constructor"])).toMatchObject({ racks: ["/dc1/r9", FALLBACK] });
    expect(await (await api.send("/v1/switch-map")).text()).toBe('{"hosts":{"__proto__":"/dc1/r9"}}');
  });

  test.each([
    ["JSON", "application/json", '{"hosts":["a","b"]}'],
    ["a bare array", "Application/JSON; charset=utf-8", '\ufeff ["a","b"]'],
    ["JSON from curl -d", "application/x-www-form-urlencoded", '{"hosts":["a","b"]}'],
    ["JSON from fetch", "text/plain;charset=UTF-8", '[\n "a", "b"]'],
    ["text", "text/plain", "\ufeffa,\r\n\r\n b\n"],
    ["text that starts with a bracket", "text/plain", "[a.]:80 b"],
    ["a Writable", "application/octet-stream", textArray("a", "B")],
  ])("takes %s", async (_, type, body) => {
    const response = await api.send("/v1/resolve", {
      method: "POST",
      body,
      headers: { "content-type": type },
    });
    expect((await response.json()).racks).toEqual(["/dc1/r1", "/dc1/r2"]);
  });

  test("answers in text and in Writable bytes", async () => {
    const text = await api.send("/v1/resolve?host=a&host=x,b", { headers: { accept: "text/plain" } });
    expect(await text.text()).toBe(`/dc1/r1\n${FALLBACK}\n/dc1/r2\n`);
    expect(text.headers.get("rackmap-unknown")).toBe("1");

    const input = new DataInput(await (await api.send("/v1/resolve?host=a,é&format=writable")).bytes());
    const fields = [0, 1, 2].map(() => {
      const field = new ArrayWritable(Text);
      field.readFields(input);
      return field.toStrings();
    });
    expect([fields, input.remaining]).toEqual([[["/dc1/r1", FALLBACK], ["é"], []], 0]);
  });

  test("the switch map holds the found hosts, in every form", async () => {
    await api.resolve(["A", "x"]);
    expect((await api.json("/v1/switch-map")).hosts).toEqual({ a: "/dc1/r1" });
    expect(await (await api.send("/v1/switch-map?format=text")).text()).toBe("a /dc1/r1\n");
    const map = deserialize(
      await (await api.send("/v1/switch-map?format=writable")).bytes(),
      new MapWritable(),
    );
    expect(String(map.get(new Text("a")))).toBe("/dc1/r1");
    expect(await api.json("/v1/topology")).toMatchObject({ complete: false, tree: { hostCount: 1 } });
  });

  test("strict makes an unknown host a 422, and fresh asks the source now", async () => {
    expect(await api.resolve(["a", "x"], "?strict=true")).toMatchObject({ status: 422, unknown: ["x"] });
    source.racks.set("a", "/dc1/r7");
    expect((await api.resolve(["a"])).racks).toEqual(["/dc1/r1"]);
    expect((await api.resolve(["a"], "?fresh=true")).racks).toEqual(["/dc1/r7"]);
    expect((await api.resolve(["a"])).racks).toEqual(["/dc1/r7"]);
  });

  test.each([
    ["hangs", () => {}, /within 1500 ms/],
    ["stalls mid-reply", (_, response) => response.write('{"racks":['), /within 1500 ms/],
    ["gives 500", (_, response) => response.writeHead(500).end(), /answered 500/],
    ["gives HTML", (_, response) => response.end("<html>Sign in</html>"), /not JSON/],
    ["gives another shape", (_, response) => response.end("[]"), /is not \{"racks"/],
    ["gives a short list", (_, response) => response.end('{"racks":[]}'), /asked about 1 hosts and gave 0/],
    ["gives a bad rack", (_, response) => response.end('{"racks":["/"]}'), /bad rack/],
    ["gives a number", (_, response) => response.end('{"racks":[7]}'), /not text/],
  ])("a source that %s fails the host, and leaves nothing behind", async (_, handle, cause) => {
    await api.resolve(["a", "x"]);
    source.handle = handle;
    const logged = service.logs.length;
    const reply = await api.resolve(["a", "b", "x"]);
    expect(reply).toMatchObject({
      status: 503,
      failed: ["b"],
      unknown: ["x"],
      racks: ["/dc1/r1", null, FALLBACK],
    });
    expect(reply.detail).toMatch(cause);
    expect(reply.headers.get("content-type")).toBe("application/problem+json");
    expect(Number(reply.headers.get("retry-after"))).toBeGreaterThan(0);
    expect((await api.json("/v1/switch-map")).hosts).toEqual({ a: "/dc1/r1" });

    const failures = () => service.logs.slice(logged).filter((line) => line.includes("source_failure"));
    await vi.waitFor(() =>
      expect(failures().map((line) => JSON.parse(line).detail)).toEqual([expect.stringMatching(cause)]),
    );
    expect(service.logs.join()).not.toContain("secret");

    source.mend();
    await vi.waitFor(async () => expect((await api.resolve(["b"])).racks).toEqual(["/dc1/r2"]), 5000);
  });

  test("good, bad, good gives three aligned answers", async () => {
    source.racks.set("bad", "/two words");
    expect(await api.resolve(["a", "bad", "b"])).toMatchObject({
      racks: ["/dc1/r1", null, "/dc1/r2"],
      failed: ["bad"],
    });
  });

  test("a reload racing a slow load never lets the old rack back", async () => {
    const held = Promise.withResolvers();
    source.handle = (_, response, body) => {
      const old = source.answer(body);
      held.resolve(() => response.end(old));
    };
    const racing = api.resolve(["a"]);
    const release = await held.promise;
    source.mend().racks.set("a", "/dc1/new");
    expect((await api.reload({ hosts: ["A:50010"] })).status).toBe(200);
    expect((await racing).racks).toEqual(["/dc1/new"]);
    release();
    await sleep(100);
    source.breakDown();
    expect(await api.resolve(["a"])).toMatchObject({ racks: ["/dc1/new"], stale: [] });
  });

  test("a reload by name leaves other hosts cached, and an empty list drops nothing", async () => {
    await api.resolve(["a", "b"]);
    source.breakDown();
    expect(await api.reload({ hosts: [] })).toMatchObject({ status: 200, reloaded: 0 });
    expect((await api.reload({ hosts: ["a"] })).status).toBe(503);
    expect(await api.resolve(["a", "b"])).toMatchObject({ racks: ["/dc1/r1", "/dc1/r2"], stale: [] });
    await api.reload({ hosts: ["a"], force: true });
    expect(await api.resolve(["a", "b"])).toMatchObject({ status: 503, racks: [null, "/dc1/r2"] });
  });

  test("one rackmap can be another's source, and the three outcomes stay apart", async ({
    onTestFinished,
  }) => {
    source.racks.set("bad", "/");
    const outer = await start({
      ...source.settings,
      SOURCE_URL: `${service.url}/v1/resolve`,
      SOURCE_TOKEN: "read-secret",
    });
    onTestFinished(outer.close);
    expect(await callsTo(outer).resolve(["a", "x"])).toMatchObject({
      racks: ["/dc1/r1", FALLBACK],
      unknown: ["x"],
    });
    expect(await callsTo(outer).resolve(["b", "bad", "y"])).toMatchObject({
      racks: ["/dc1/r2", null, FALLBACK],
      failed: ["bad"],
    });
    expect((await callsTo(outer).resolve(["bad"])).detail).toMatch(/bad rack/);
    expect((await callsTo(outer).resolve(["10.0.0.1"])).racks).toEqual(["/dc2/r1"]);
  });

  test("a source that answers with Hadoop's default rack has no rack for the host", async () => {
    source.racks.set("spare", "/default-rack");
    expect(await api.resolve(["spare", "a"])).toMatchObject({
      racks: [FALLBACK, "/dc1/r1"],
      unknown: ["spare"],
    });
  });
});
