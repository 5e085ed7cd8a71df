import { readFileSync } from "node:fs";
import process from "node:process";
import { createWorker } from "./service/create-worker.ts";

declare const Deno: {
  serve(
    options: { hostname: string; port: number },
    handler: (request: Request) => Response | Promise<Response>,
  ): void;
};

const { env } = process;
const worker = createWorker({
  bundledMap: readFileSync(new URL("../topology.data", import.meta.url), "utf8"),
});

Deno.serve({ hostname: env.HOST ?? "127.0.0.1", port: Number(env.PORT ?? 8787) }, (request) =>
  worker.fetch(request, env),
);
setInterval(() => worker.scheduled(undefined, env).catch(console.error), 20 * 60_000);
