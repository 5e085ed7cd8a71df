import { execFileSync } from "node:child_process";
import { createWriteStream, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fsckReport } from "../test/cli/fsck-report.ts";
import { COMMAND } from "../test/support/cli.ts";
import { startProcess } from "../test/support/process.ts";
import { inventory, ipv4Of, tableOf } from "./inventory.ts";
import { compare, comparisonHeading, heading, median, ms, row } from "./report.ts";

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

  heading("`rackmap audit`, one block a file", "Time", "Peak memory");
  const [report, usage] = [join(folder, "fsck"), join(folder, "usage")];
  for (const count of [100_000, 1_000_000]) {
    function* blocks(): Generator<string[]> {
      for (let index = 0; index < count; index++)
        yield [0, 1, 501].map((step) => ipv4Of((index * 7 + step) % 1000));
    }
    await pipeline(fsckReport(blocks(), { racks: 28 }), createWriteStream(report));
    const args = ["-f", "%M", "-o", usage, NODE, COMMAND, "audit", report, "--map", map];
    const times = [1, 2, 3].map(() => timeProcess("/usr/bin/time", args));
    row(
      `${count.toLocaleString("en")} blocks`,
      ms(median(times)),
      `${Math.round(Number(readFileSync(usage, "utf8")) / 1024)} MiB`,
    );
  }
}
