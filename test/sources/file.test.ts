import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { createApp, createService } from "../../src/index.ts";
import { bundledSource } from "../../src/sources/bundled.ts";
import { fileSource } from "../../src/sources/file.ts";
import { listen } from "../support/loopback.ts";

const TABLE = "dn1 /r1\ndn2 /r2\n";
const { signal } = new AbortController();

async function serve(handle) {
  const server = await listen(handle);
  onTestFinished(() => server.close());
  return server;
}

test("revalidates by ETag", async () => {
  const server = await serve((request, response) => {
    if (request.headers["if-none-match"] === '"1"') response.writeHead(304).end();
    else response.writeHead(200, { etag: '"1"', "content-encoding": "gzip" }).end(gzipSync(TABLE));
  });
  const source = fileSource({ url: server.url });
  const { map, etag } = await source.list({ signal });
  expect([map.size, etag]).toEqual([2, '"1"']);
  expect(await source.list({ etag, signal })).toBe("unchanged");
  expect((await source.list({ etag: '"0"', signal })).map.size).toBe(2);
});

test.each([
  ["a login page", (response) => response.end("<!DOCTYPE html><html>hunter2</html>"), "login"],
  ["an error in plain words", (response) => response.end("Bad hunter2"), "no known format"],
  ["an empty reply", (response) => response.end(), "empty"],
  ["a 304 that nobody asked for", (response) => response.writeHead(304).end(), "answered 304"],
  ["part of a file", (response) => response.writeHead(206).end(TABLE), "answered 206"],
  ["a 500 with a map", (response) => response.writeHead(500).end(TABLE), "answered 500"],
  ["a reply cut off between lines", (response) => response.write(TABLE, () => response.destroy()), "cut off"],
  ["a body that stalls", (response) => response.write(TABLE), "no whole answer within 500 ms"],
  ["a redirect loop", (response) => response.writeHead(302, { location: "/" }).end(), "redirected"],
])("%s is a failure", async (_, reply, cause) => {
  const server = await serve((_, response) => reply(response));
  const source = fileSource({ url: `${server.url}/map?signature=hunter2`, timeoutMs: 500 });
  const { message } = await source.list({ signal }).catch((error) => error);
  expect(message).toContain(cause);
  expect(message + source.description).not.toContain("hunter2");
});

test("follows a redirect to another origin without the credentials", async () => {
  const storage = await serve((_, response) => response.end(TABLE));
  const front = await serve((_, response) => response.writeHead(302, { location: storage.url }).end());
  const { map } = await fileSource({ url: front.url, headers: { "x-key": "secret" } }).list({ signal });
  expect(map.size).toBe(2);
  expect([front, storage].map(({ requests }) => requests[0].headers["x-key"])).toEqual(["secret", undefined]);
});

test("mirrors another rackmap through a proxy that weakens its ETag, but never its stale map", async () => {
  const origin = await serve((_, response) => response.end(TABLE));
  const app = createApp(createService({ SOURCE_URL: origin.url, PUBLIC_READ: "true", TTL_SECONDS: "0" }));
  const statuses = [];
  const proxy = async (url, init) => {
    const response = await app.fetch(new Request(url, init));
    statuses.push(response.status);
    response.headers.set("etag", `W/${response.headers.get("etag")}`);
    return response;
  };
  const mirror = fileSource({ url: "http://127.0.0.1/v1/map", fetch: proxy });
  const { map, etag } = await mirror.list({ signal });
  expect([map.placeOf("dn2"), etag]).toEqual(["/r2", `W/"${map.version}"`]);
  expect(await mirror.list({ etag, signal })).toBe("unchanged");

  origin.handle = (_, response) => response.end("dn1 /r1\ndn2 /r3\n");
  const moved = await mirror.list({ etag, signal });
  expect(moved.map.placeOf("dn2")).toBe("/r3");

  origin.handle = (_, response) => response.writeHead(500).end();
  await expect(mirror.list({ etag: moved.etag, signal })).rejects.toThrow("has only a stale map");
  await expect(mirror.list({ signal })).rejects.toThrow("has only a stale map");
  expect(statuses).toEqual([200, 304, 200, 304, 200]);
});

test("a bundled map is read once, and trusted", async () => {
  const source = bundledSource("host,site,rack\ndn1,dc1,r1\n", { rackPath: "/{rack}" });
  const { map, etag } = await source.list({ signal });
  expect([...map.entries()]).toEqual([["dn1", "/r1"]]);
  expect(source.isTrusted).toBe(true);
  expect(await source.list({ etag, signal })).toBe("unchanged");
});

test("whatever changes the answers changes the identity", () => {
  const url = "http://127.0.0.1/map";
  const sources = [
    bundledSource(TABLE),
    bundledSource(`${TABLE}dn3 /r3`),
    bundledSource(TABLE, { rackPath: "/{rack}" }),
    bundledSource(TABLE, { format: "table" }),
    bundledSource(TABLE, { hostColumns: ["Name"] }),
    fileSource({ url }),
    fileSource({ url, format: "table" }),
    fileSource({ url, hostColumns: ["Name"] }),
    fileSource({ url, hostColumns: ["Name", "IP"] }),
    fileSource({ url: `${url}2` }),
    fileSource({ url, rackPath: "/{rack}" }),
    fileSource({ url, headers: { authorization: "Bearer other" } }),
  ];
  expect(new Set(sources.map(({ identity }) => identity)).size).toBe(sources.length);
});
