import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** A real HTTP server on a free loopback port. `handle(request, response, body)` can be swapped at any time. */
export async function listen(handle) {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => "");
    served.requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    await served.handle(request, response, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const served = {
    url: `http://127.0.0.1:${server.address().port}`,
    requests: [],
    handle,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return served;
}

export async function freePort() {
  const server = await listen(() => {});
  await server.close();
  return Number(new URL(server.url).port);
}
