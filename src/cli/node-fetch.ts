import type { IncomingMessage } from "node:http";
import type { ClientFetch } from "../client/transport.ts";

/** `fetch` over node:http. Loading Node's own takes about as long as starting Node does. */
export const nodeFetch: ClientFetch = async (url, { method, headers, body, signal }) => {
  const { request } = url.startsWith("https:") ? await import("node:https") : await import("node:http");
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers, signal }, resolve).on("error", reject).end(body);
  });
  return {
    status: response.statusCode as number,
    headers: { get: (name) => response.headers[name]?.toString() ?? null },
    arrayBuffer: async () => new Uint8Array(Buffer.concat(await response.toArray())).buffer,
  };
};
