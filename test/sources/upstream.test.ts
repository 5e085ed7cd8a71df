import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { dnsOverHttps, fileSource, httpSource, netboxSource } from "../../src/index.ts";
import { ROOT } from "../support/bundle.ts";
import { COMMAND, run } from "../support/cli.ts";
import { listen } from "../support/loopback.ts";
import { startProcess } from "../support/process.ts";

const HOSTS = 5000;
const TABLE = Buffer.from(Array.from({ length: HOSTS }, (_, n) => `dn${n} /r${n % 97}\n`).join(""));
/** The Node that started npm, which may be as old as the package allows, and the one that runs the tests. */
const NODES = [...new Set([process.env.npm_node_execpath ?? process.execPath, process.execPath])];
const { signal } = new AbortController();

const half = (bytes) => bytes.subarray(0, bytes.length >> 1);
const chunk = (bytes) =>
  Buffer.concat([`${bytes.length.toString(16)}\r\n`, bytes, "\r\n"].map((part) => Buffer.from(part)));
const FRAMINGS = {
  length: (bytes) => [`content-length: ${bytes.length}\r\n`, bytes],
  chunks: (bytes) => ["transfer-encoding: chunked\r\n", Buffer.concat([chunk(bytes), chunk(Buffer.of())])],
  close: (bytes) => ["", bytes],
};
const CODINGS = { identity: (bytes) => bytes, gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };
/** Each changes the compressed bytes, or the framed body. */
const CUTS = {
  whole: {},
  "half-sent": { framed: half },
  "end-unsent": { framed: (body) => body.subarray(0, -5) },
  "half-stored": { coded: half },
};

/** Every path /CUT/FRAMING/CODING at which HTTP or the coding can show the cut. */
function pathsOf(cut) {
  return Object.keys(FRAMINGS).flatMap((framing) =>
    Object.keys(CODINGS)
      .filter(
        (coding) => cut === "whole" || coding !== "identity" || (CUTS[cut].framed && framing !== "close"),
      )
      .map((coding) => `/${cut}/${framing}/${coding}`),
  );
}

describe("a reply that is cut off", () => {
  const coded = Object.fromEntries(Object.entries(CODINGS).map(([name, encode]) => [name, encode(TABLE)]));
  // Raw TCP, since node:http cannot be made to break its own framing.
  const server = createServer((socket) => {
    socket.on("error", () => {});
    socket.once("data", (request) => {
      const [, cut, framing, coding] = /^\w+ \/([\w-]+)\/(\w+)\/(\w+)/.exec(request);
      const [header, body] = FRAMINGS[framing](CUTS[cut].coded?.(coded[coding]) ?? coded[coding]);
      socket.write(`HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-encoding: ${coding}\r\n${header}\r\n`);
      socket.end(CUTS[cut].framed?.(body) ?? body);
    });
  });
  const urlOf = (path) => `http://127.0.0.1:${server.address().port}${path}`;
  beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
  afterAll(() => server.close());

  test.each(NODES)("fails the packaged fileSource on %s, in every framing and coding", async (node) => {
    const paths = Object.keys(CUTS).flatMap(pathsOf);
    const program = `
      import { fileSource } from ${JSON.stringify(join(ROOT, "dist/index.js"))};
      for (const url of process.argv.slice(1)) {
        const listing = fileSource({ url }).list({ signal: new AbortController().signal });
        console.log(await listing.then(({ map }) => map.size, ({ message }) => message));
      }`;
    const { stdout, stderr } = await run(node, ["--input-type=module", "-e", program, ...paths.map(urlOf)]);
    const outcomes = stdout.split("\n");
    expect(stderr).toBe("");
    expect(paths.map((path, index) => [path, outcomes[index]])).toEqual(
      paths.map((path) => [
        path,
        path.startsWith("/whole") ? `${HOSTS}` : expect.stringContaining("cut off"),
      ]),
    );
  });

  test.each(NODES)("fails a lookup through `serve` on %s", async (node) => {
    const env = { SOURCE_URL: urlOf("/half-sent/close/gzip") };
    const service = await startProcess(node, [COMMAND, "serve", "--port", "0"], { env, ready: /http:\S+\d/ });
    onTestFinished(() => service.close());
    const reply = await fetch(`${service.match[0]}/v1/resolve?host=dn1`);
    expect([reply.status, await reply.text()]).toEqual([503, expect.stringContaining("cut off")]);
  });

  test("fails every other source", async () => {
    const url = urlOf("/half-sent/close/gzip");
    await expect(httpSource({ url }).resolve(["dn1"], { signal })).rejects.toThrow("cut off");
    await expect(netboxSource({ url }).list({ signal })).rejects.toThrow("cut off");
    await expect(dnsOverHttps({ url }).addressesOf("dn1", { signal })).rejects.toThrow("cut off");
  });
});

async function serve(handle) {
  const server = await listen(handle);
  onTestFinished(() => server.close());
  return server;
}

test("a reset is not the end of a body that has no length", async () => {
  const server = await serve(({ socket }) => {
    socket.write("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\ndn1 /r1\n");
    setTimeout(() => socket.resetAndDestroy(), 100);
  });
  await expect(fileSource({ url: server.url }).list({ signal })).rejects.toThrow("cut off");
});

const CALLS = {
  file: (options) => fileSource(options).list({ signal }),
  http: (options) => httpSource(options).resolve(["dn1"], { signal }),
  netbox: (options) => netboxSource(options).list({ signal }),
  dns: (options) => dnsOverHttps(options).addressesOf("dn1", { signal }),
};

test.each(Object.keys(CALLS))("the %s source names itself, unless the user names it", async (kind) => {
  for (const [headers, userAgent] of [
    [undefined, "rackmap"],
    [{ "User-Agent": "mine" }, "mine"],
  ]) {
    const server = await serve((_, response) => response.writeHead(500).end());
    await expect(CALLS[kind]({ url: server.url, headers })).rejects.toThrow("500");
    expect(new Set(server.requests.map(({ headers }) => headers["user-agent"]))).toEqual(
      new Set([userAgent]),
    );
  }
});

test.each([
  ["file", "dn1 /r1\n"],
  ["http", '{"racks":["/r1"]}'],
])("the %s source asks again when it meets a closed connection, but not for ever", async (kind, body) => {
  const server = await serve(({ socket }, response) =>
    server.requests.length === 3 ? response.end(body) : socket.destroy(),
  );
  await CALLS[kind]({ url: server.url });
  await expect(CALLS[kind]({ url: server.url })).rejects.toThrow("could not be reached");
  expect(server.requests).toHaveLength(6);
});
