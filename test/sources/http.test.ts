import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { httpSource } from "../../src/sources/http.ts";
import { listen } from "../support/loopback.ts";
import { callsTo, manyHosts, startResolver } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";

const MIB = 2 ** 20;
const { signal } = new AbortController();

test("takes a whole batch of the longest hosts and racks", async () => {
  const hosts = manyHosts(1000, `${"a".repeat(63)}.`.repeat(3)).map(([host]) => host);
  const racks = hosts.map(() => `/${"r".repeat(1023)}`);
  const server = await listen((_, response) =>
    response.end(JSON.stringify({ racks, stale: hosts }, null, 4)),
  );
  onTestFinished(() => server.close());
  expect(await httpSource({ url: server.url }).resolve(hosts, { signal })).toEqual({
    places: racks,
    stale: hosts,
  });
});

test("stops reading a reply at its limit, however well it was compressed", async () => {
  const body = gzipSync(`{"racks":["/r1"]${" ".repeat(3 * MIB)}}`);
  const server = await listen((_, response) =>
    response.writeHead(200, { "content-encoding": "gzip" }).end(body),
  );
  onTestFinished(() => server.close());
  await expect(httpSource({ url: server.url }).resolve(["dn1"], { signal })).rejects.toThrow(
    "larger than 2 MiB",
  );
});

test("many batches in flight, each with a reply at the limit, fit in a Worker's heap", async () => {
  const source = await startResolver();
  const detail = "x".repeat(1.9 * MIB);
  source.handle = (_request, response, body) => {
    const { hosts } = JSON.parse(body);
    const racks = hosts.map(() => "/dc1/r1");
    response.end(JSON.stringify({ racks, failed: hosts.slice(0, 1), detail }));
  };
  vi.stubEnv("MINIFLARE_WORKERD_V8_FLAGS", "--max-old-space-size=64 --max-semi-space-size=2");
  const worker = await startWorker({ ...source.settings, SOURCE_TIMEOUT_MS: "20000" });
  onTestFinished(() => Promise.all([worker.close(), source.close()]));
  const ask = (client) => callsTo(worker).resolve(manyHosts(10_000, `c${client}-`).map(([host]) => host));
  const replies = await Promise.all([1, 2, 3, 4, 5, 6].map(ask));
  expect(replies.map(({ failed }) => failed.length)).toEqual([10, 10, 10, 10, 10, 10]);
});
