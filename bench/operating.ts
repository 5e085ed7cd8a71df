import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { rackmap } from "../test/support/cli.ts";
import { startNode } from "../test/support/runtimes.ts";
import { callsTo, startMapServer, TOKENS } from "../test/support/service.ts";
import { type Entry, inventory, tableOf } from "./inventory.ts";
import { heading, median, ms, ROUNDS, row } from "./report.ts";

async function medianTime(work: (round: number) => Promise<unknown>): Promise<string> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const began = performance.now();
    await work(round);
    times.push(performance.now() - began);
  }
  return ms(median(times));
}

function check(isRight: boolean, what: string): void {
  if (!isRight) throw new Error(`wrong result from ${what}`);
}

/** What an operator waits for on `rackmap serve`, by what is timed. */
async function timesFor(size: number, folder: string): Promise<Record<string, string>> {
  const [[host], ...others] = inventory(size) as [Entry, ...Entry[]];
  const edited = (round: number): string => tableOf([[host, `/moved/r${round}`], ...others]);
  const rackOn = async (server: { url: string }): Promise<string> =>
    (await callsTo(server).resolve([host])).racks[0];
  const times: Record<string, string> = {};

  const source = await startMapServer("");
  const settings = { ...source.settings, STATE_DIR: join(folder, `state-${size}`) };
  const server = await startNode(settings);
  const api = callsTo(server);
  const texts = Array.from({ length: ROUNDS }, (_, round) => edited(round));
  times["A reload that moves one host, saved to disk"] = await medianTime(async (round) => {
    source.text = texts[round];
    check((await api.reload({ all: true })).status === 200, "a reload");
  });
  for (const path of ["/readyz", "/metrics"])
    times[`\`${path}\``] = await medianTime(async () => check((await api.send(path)).ok, path));
  const env = { RACKMAP_URL: server.url, RACKMAP_TOKEN: TOKENS.READ_TOKEN };
  times["`rackmap status`"] = await medianTime(async () =>
    check((await rackmap(["status"], { env })).code === 0, "status"),
  );
  await Promise.all([server.close(), source.close()]);

  times["A restart with the source down, to the first answer"] = await medianTime(async () => {
    const restarted = await startNode(settings);
    check((await rackOn(restarted)) === `/moved/r${ROUNDS - 1}`, "a restart");
    await restarted.kill();
  });

  const file = join(folder, `map-${size}`);
  writeFileSync(file, edited(ROUNDS));
  const watching = await startNode({}, { args: ["--map", file] });
  times["`serve --map`, from an edit to its answer"] = await medianTime(async (round) => {
    writeFileSync(file, texts[round] as string);
    while ((await rackOn(watching)) !== `/moved/r${round}`) await sleep(10);
  });
  await watching.close();
  return times;
}

export async function operating(folder: string): Promise<void> {
  const [usual, large] = [await timesFor(10_000, folder), await timesFor(100_000, folder)];
  heading("On `rackmap serve`", "10,000 hosts", "100,000 hosts");
  for (const [work, time] of Object.entries(usual)) row(work, time, large[work] as string);
}
