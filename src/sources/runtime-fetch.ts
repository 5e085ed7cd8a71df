import type { IncomingMessage } from "node:http";
import type { Duplex, Readable } from "node:stream";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

const STATUSES_WITHOUT_BODY = new Set([204, 205, 304]);

/**
 * A `fetch` whose body fails if the reply is cut off. Workers and Deno have one. Node's own (undici) takes a
 * cut-off gzip stream for a whole one, and Node 20's does the same with chunks, which would serve half a map.
 */
export const runtimeFetch: Fetch = (url, init) =>
  globalThis.process?.versions?.undici ? fetchByNodeHttp(url, init) : fetch(url, init);

/** As much of `fetch` as sources need: the body is text, nothing is cached, and no redirect is followed. */
async function fetchByNodeHttp(url: string, init: RequestInit): Promise<Response> {
  const message = await send(url, init);
  const status = message.statusCode as number;
  const headers = Object.entries(message.headers).map(([name, value]): [string, string] => [
    name,
    `${value}`,
  ]);
  if (STATUSES_WITHOUT_BODY.has(status)) {
    message.resume();
    return new Response(null, { status, headers });
  }
  // Node's Response takes any async iterable.
  return new Response(decompressed(message) as unknown as BodyInit, { status, headers });
}

function send(url: string, { method, headers, body, signal }: RequestInit): Promise<IncomingMessage> {
  const { request } = url.startsWith("https:") ? builtin("node:https") : builtin("node:http");
  const allHeaders = {
    accept: "*/*",
    "accept-encoding": "gzip, br",
    "cache-control": "no-cache",
    ...Object.fromEntries(new Headers(headers)),
  };
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers: allHeaders, signal: signal ?? undefined }, (message) => {
      // Where only the connection's end marks the body's end, a reset would otherwise pass for that end.
      outgoing.on("error", (error) => message.destroy(error));
      resolve(message);
    });
    outgoing.on("error", reject).end(body);
  });
}

function decompressed(message: IncomingMessage): Readable {
  const zlib = builtin("node:zlib");
  const decoders = new Map<string, (() => Duplex) | undefined>([
    ["gzip", zlib.createGunzip],
    ["x-gzip", zlib.createGunzip],
    ["deflate", zlib.createInflate],
    ["br", zlib.createBrotliDecompress],
    ["zstd", zlib.createZstdDecompress],
  ]);
  const codings = (message.headers["content-encoding"] ?? "").toLowerCase().split(",");
  // Like `fetch`, this ignores a coding that it does not know. An error reaches whoever reads the last stream.
  return [...new Set(codings.map((coding) => coding.trim()))].reduceRight((stream: Readable, coding) => {
    const decoder = decoders.get(coding)?.();
    return decoder ? builtin("node:stream").pipeline(stream, decoder, () => {}) : stream;
  }, message);
}

/** An import would make bundlers for other runtimes look for the module. */
const builtin: NodeJS.Process["getBuiltinModule"] = (name: string) =>
  globalThis.process.getBuiltinModule(name) as never;
