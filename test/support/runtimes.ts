import { join } from "node:path";
import { OFFLINE_TOOLS } from "../../scripts/offline-tools.ts";
import { ROOT } from "./bundle.ts";
import { startProcess } from "./process.ts";
import { startWorker } from "./worker.ts";

export async function startDeno(settings) {
  const args = ["run", "--allow-net=127.0.0.1", "--allow-env", "--allow-read=topology.data", "src/deno.ts"];
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...OFFLINE_TOOLS, ...settings, PORT: "0" };
  const deno = await startProcess(join(ROOT, "node_modules/deno/deno"), args, {
    cwd: ROOT,
    env,
    ready: /http:\S+\d/,
  });
  return { ...deno, url: deno.match[0] };
}

export const RUNTIMES = [
  { runtime: "workerd", start: startWorker },
  { runtime: "deno", start: startDeno },
];
