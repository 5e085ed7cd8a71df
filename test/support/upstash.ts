import { createClient } from "@redis/client";
import { freePort, listen } from "./loopback.ts";
import { startProcess } from "./process.ts";

export async function startRedis() {
  const port = await freePort();
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--save", ""];
  const server = await startProcess("redis-server", args, { ready: /Ready to accept connections/i });
  const client = await createClient({ socket: { host: "127.0.0.1", port }, RESP: 2 }).connect();
  return {
    port,
    client,
    async close() {
      await client.close();
      await server.close();
    },
  };
}

/** A real Redis behind the part of Upstash's REST API that the store uses: one command a POST. */
export async function startUpstash() {
  const token = "upstash-secret";
  const redis = await startRedis();
  const bridge = await listen(async (request, response, body) => {
    const answer = (status, json) => response.writeHead(status).end(JSON.stringify(json));
    if (request.headers.authorization !== `Bearer ${token}`) return answer(401, { error: "Unauthorized" });
    if (request.url !== "/" || request.headers["upstash-encoding"])
      return answer(400, { error: "not bridged" });
    if (Buffer.byteLength(body) > 10 * 2 ** 20) return answer(413, { error: "max request size exceeded" });
    await redis.client.sendCommand(JSON.parse(body).map(String)).then(
      (result) => answer(200, { result }),
      (error) => answer(400, { error: error.message }),
    );
  });
  return {
    bridge,
    redis: redis.client,
    options: { url: bridge.url, token },
    settings: { UPSTASH_REDIS_REST_URL: bridge.url, UPSTASH_REDIS_REST_TOKEN: token },
    close: () => bridge.close().then(redis.close),
  };
}
