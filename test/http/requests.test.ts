import { request } from "node:http";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { RUNTIMES } from "../support/runtimes.ts";
import { callsTo, startMapServer } from "../support/service.ts";

const WRITABLE = "application/octet-stream";
const hex = (digits) => Buffer.from(digits.replaceAll(" ", ""), "hex");

describe.each(RUNTIMES)("HTTP on $runtime", ({ start }) => {
  let source;
  let service;
  let api;
  beforeAll(async () => {
    source = await startMapServer("a /r1\n");
    service = await start({
      ...source.settings,
      CORS_ORIGINS: "https://app.example.com/, https://b.example.com",
    });
    api = callsTo(service);
  });
  afterAll(() => Promise.all([service.close(), source.close()]));

  const post = (path, type, body) =>
    api.send(path, { method: "POST", body, headers: { "content-type": type } });

  async function expectProblem(pending, status, detail) {
    const response = await pending;
    expect(await response.json()).toMatchObject({ status, detail: expect.stringMatching(detail) });
    expect([response.status, response.headers.get("content-type")]).toEqual([
      status,
      "application/problem+json",
    ]);
    return response.headers;
  }

  test.each([
    ["cut-off JSON", "application/json", '{"hosts":["a"', 400, /not valid JSON/],
    ["cut-off JSON as text", "text/plain", '["a", "b', 400, /not valid JSON/],
    ["empty JSON", "application/json", "", 400, /not valid JSON/],
    ["null", "application/json", "null", 400, /expected \{"hosts"/],
    ["a misnamed field", "application/json", '{"host":["a"]}', 400, /hosts/],
    [
      "a host that is a number",
      "application/json",
      '{"hosts":["a",1]}',
      400,
      /hosts: item 1 is not a string/,
    ],
    ["deep nesting", "application/json", `${"[".repeat(200_000)}${"]".repeat(200_000)}`, 400, /string/],
    ["an empty Writable", WRITABLE, hex(""), 400, /ends early/],
    ["a count of 2^31-1", WRITABLE, hex("7fffffff 0161"), 413, /at most 100000 hosts/],
    ["a negative count", WRITABLE, hex("ffffffff"), 400, /Negative count/],
    ["a length of 2^31-1", WRITABLE, hex("00000001 8c7fffffff 61"), 400, /ends early/],
    ["trailing bytes", WRITABLE, hex("00000001 0161 00"), 400, /trailing/],
    ["UTF8 elements", WRITABLE, hex("00000001 000161"), 400, /UTF8 elements/],
    ["a Writable as text", "text/plain", hex("00000001 0161"), 400, /application\/octet-stream/],
    [
      "100,001 hosts in JSON",
      "application/json",
      JSON.stringify(Array(100_001).fill("a")),
      413,
      /100000 hosts/,
    ],
    ["100,001 hosts in text", "text/plain", " a".repeat(100_001), 413, /100000 hosts/],
    ["a form", "application/x-www-form-urlencoded", "host=a", 400, /is a form/],
    ["XML", "application/xml", "<a/>", 415, /Content-Type/],
  ])("refuses %s", async (_, type, body, status, detail) => {
    await expectProblem(post("/v1/resolve", type, body), status, detail);
  });

  test.each(["/v1/resolve", "/v1/placement", "/v1/reload"])("%s refuses a compressed body", async (path) => {
    const pending = api.send(path, {
      method: "POST",
      body: gzipSync("a"),
      headers: { "content-encoding": "gzip" },
    });
    expect((await expectProblem(pending, 415, /Content-Encoding/)).get("accept-encoding")).toBe("identity");
  });

  test("takes exactly 100,000 hosts", async () => {
    const { racks } = await api.resolve(Array(100_000).fill(" a.:50010    "));
    expect([racks.length, new Set(racks)]).toEqual([100_000, new Set(["/r1"])]);
  });

  test.each([
    ["a declared length", { "content-length": 9 * 2 ** 20 }, "a", /8 MiB/],
    ["a stream of bytes", {}, "a".repeat(8 * 2 ** 20 + 1), /8 MiB/],
    ["a stream of hosts", {}, "a,".repeat(110_000), /100000 hosts/],
    ["a stream of brackets", {}, "[".repeat(110_000), /100000 hosts/],
    ["a Writable's count", { "content-type": WRITABLE }, hex("00100000"), /100000 hosts/],
  ])("refuses %s past the limit before the body ends", async (_, headers, beginning, detail) => {
    const options = {
      method: "POST",
      agent: false,
      headers: { ...headers, authorization: "Bearer read-secret" },
    };
    const unfinished = request(`${service.url}/v1/resolve`, options);
    unfinished.write(beginning);
    const response = await new Promise((resolve, reject) =>
      unfinished.on("response", resolve).on("error", reject),
    );
    expect(await json(response)).toMatchObject({ status: 413, detail: expect.stringMatching(detail) });
    unfinished.destroy();
  });

  test("no body gets a 5xx", async () => {
    const bodies = fc.oneof(
      fc.uint8Array(),
      fc.json(),
      fc.array(fc.string({ unit: "binary" })).map(JSON.stringify),
    );
    const paths = fc.constantFrom("/v1/resolve", "/v1/placement", "/v1/resolve?format=writable");
    const types = fc.constantFrom("application/json", "text/plain", WRITABLE);
    const property = fc.asyncProperty(paths, types, bodies, async (path, type, body) => {
      const response = await post(path, type, body);
      await response.bytes();
      expect([200, 400, 413, 415]).toContain(response.status);
    });
    await fc.assert(property, { seed: 1, numRuns: 400 });
  });

  test.each(["", "{}", "[]", '{"all":false}', '{"all":true,"hosts":[]}', '{"force":true}'])(
    "refuses the reload %j",
    async (body) => {
      await expectProblem(post("/v1/reload", "application/json", body), 400, /expected \{"hosts"/);
    },
  );

  test.each([
    ["/v1/resolve", 400, /at least one host/],
    ["/v1/resolve?host=", 400, /at least one host/],
    ["/v1/resolve?host=a&format=xml", 400, /format must be/],
    ["/v1/resolve?host=a&strict=yes", 400, /strict must be/],
    ["/v1/resolve?host=a&stict=true", 400, /no query parameter "stict"; this route takes host, strict/],
    ["/v1/resolve?host=a&strict=true&strict=false", 400, /only one value/],
    ["/v1/status?constructor", 400, /no query parameter/],
    ["/v1/nothing", 404, /no such route/],
  ])("GET %s is a %i", async (path, status, detail) => {
    await expectProblem(api.send(path), status, detail);
  });

  test("tokens", async () => {
    const as = (authorization, path, init) => api.send(path, { ...init, headers: { authorization } });
    for (const path of ["/v1/resolve?host=a", "/v1/status", "/v1/switch-map", "/v1/topology", "/metrics"]) {
      const headers = await expectProblem(fetch(service.url + path), 401, /Authorization/);
      expect(headers.get("www-authenticate")).toMatch(/^Bearer/);
      expect((await as("bearer read-secret", path)).status).toBe(200);
    }
    for (const token of ["read-secre", "read-secretread-secret", "read-secreT"]) {
      await expectProblem(as(`Bearer ${token}`, "/v1/status"), 401, /not valid/);
    }
    await expectProblem(as("Bearer read-secret", "/v1/reload", { method: "POST" }), 403, /admin token/);
    await expectProblem(as("Bearer read-secret", "/v1/resolve?host=a&fresh=true"), 403, /admin token/);
    for (const path of ["/healthz", "/readyz?probe=1"])
      expect(await (await fetch(service.url + path)).json()).toEqual({ ok: true });
  });

  test.each([
    ["text/*", "text/plain; charset=utf-8"],
    ["text/html, image/gif, *; q=.2, */*; q=.2", "application/json"],
    ["application/json;q=0, */*", "text/plain; charset=utf-8"],
    ["text/plain;q=0.5, */*", "application/json"],
    ["*/*, Application/Octet-Stream", WRITABLE],
    ["text/html", "application/problem+json"],
  ])("Accept: %s gets %s", async (accept, type) => {
    const response = await api.send("/v1/resolve?host=a", { headers: { accept } });
    expect([response.status, response.headers.get("content-type")]).toEqual([
      accept === "text/html" ? 406 : 200,
      type,
    ]);
  });

  test("HEAD, OPTIONS and other methods", async () => {
    const head = await api.send("/v1/resolve?host=x", { method: "HEAD" });
    expect([head.status, head.headers.get("rackmap-unknown"), await head.text()]).toEqual([200, "1", ""]);
    const options = await fetch(`${service.url}/v1/resolve`, { method: "OPTIONS" });
    expect([options.status, options.headers.get("allow")]).toEqual([204, "GET, POST, HEAD, OPTIONS"]);
    expect((await expectProblem(api.send("/v1/reload"), 405, /POST/)).get("allow")).toBe("POST, OPTIONS");
  });

  test("only the chosen origins may read, and none may reload", async () => {
    const allowed = async (origin, path, method) => {
      const headers = { origin, "access-control-request-method": "POST" };
      return (await fetch(service.url + path, { method, headers })).headers.get(
        "access-control-allow-origin",
      );
    };
    for (const method of ["OPTIONS", "POST"]) {
      expect(await allowed("https://app.example.com", "/v1/resolve", method)).toBe("https://app.example.com");
      expect(await allowed("https://other.example.com", "/v1/resolve", method)).toBeNull();
      expect(await allowed("https://app.example.com", "/v1/reload", method)).toBeNull();
    }
  });

  test("a chosen page may send Prefer", async () => {
    const headers = { origin: "https://app.example.com", "access-control-request-method": "GET" };
    const preflight = await fetch(`${service.url}/v1/resolve`, { method: "OPTIONS", headers });
    expect(preflight.headers.get("access-control-allow-headers")).toContain("prefer");
  });

  test("a chosen page may read every Rackmap header", async () => {
    const { headers } = await api.send("/v1/switch-map", { headers: { origin: "https://app.example.com" } });
    const exposed = headers.get("access-control-expose-headers").split(",");
    expect(exposed).toEqual(
      expect.arrayContaining([...headers.keys()].filter((name) => name.startsWith("rackmap-"))),
    );
  });

  test("with no settings nothing is served, and the error names what is missing", async ({
    onTestFinished,
  }) => {
    const bare = await start({});
    onTestFinished(bare.close);
    for (const path of ["/healthz", "/readyz", "/v1/resolve?host=a"])
      await expectProblem(fetch(bare.url + path), 500, /READ_TOKEN/);
    expect((await fetch(`${bare.url}/openapi.json`)).status).toBe(200);
  });

  test("PUBLIC_READ opens reads only, and the shipped topology.data is no map", async ({
    onTestFinished,
  }) => {
    const open = await start({ SOURCE: "bundled", PUBLIC_READ: "true" });
    onTestFinished(open.close);
    await expectProblem(fetch(`${open.url}/v1/resolve?host=a`), 503, /no entries|empty|comments/);
    await expectProblem(fetch(`${open.url}/v1/reload`, { method: "POST" }), 403, /ADMIN_TOKEN/);
  });
});
