import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { COMMAND } from "../test/support/cli.ts";
import { startProcess } from "../test/support/process.ts";
import { inventory, ipv4Of, tableOf } from "./inventory.ts";
import { compare, comparisonHeading } from "./report.ts";

/** The machine's own Node, which an installed command runs on, not this project's. */
export const NODE = process.env.npm_node_execpath ?? process.execPath;

/** In a bare environment: NODE_EXTRA_CA_CERTS, for one, would slow bare Node down and flatter the ratio. */
export function timeProcess(command: string, args: readonly string[], env?: Record<string, string>): number {
  const began = performance.now();
  execFileSync(command, args, {
    stdio: ["ignore", "ignore", "pipe"],
    env: { PATH: process.env.PATH, ...env },
  });
  return performance.now() - began;
}

export async function commands(folder: string): Promise<void> {
  const map = join(folder, "map");
  const nodes = inventory(1000, ipv4Of);
  writeFileSync(map, tableOf(nodes));
  const server = await startProcess(NODE, [COMMAND, "serve", "--map", map, "--port", "0"], {
    ready: /http:\S+/,
  });
  const peer = `Bare Node ${String(execFileSync(NODE, ["--version"])).trim()}`;
  const empty = join(folder, "empty.js");
  writeFileSync(empty, "");
  comparisonHeading();
  for (const [option, value] of Object.entries({ "--url": server.match[0], "--map": map })) {
    await compare(
      { work: `\`rackmap resolve ${option}\`, one host`, peer, target: 0.5, rounds: 21 },
      async () => timeProcess(NODE, [COMMAND, "resolve", option, value, "10.0.0.1"]),
      async () => timeProcess(NODE, [empty]),
    );
  }
  await server.close();
}
