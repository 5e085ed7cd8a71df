import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { runPeer } from "../test/interop/hadoop/java.ts";
import { startMapServer, startResolver } from "../test/support/service.ts";
import { startWorker } from "../test/support/worker.ts";
import { type Entry, inventory, ipv4Of, resolveCall, tableOf } from "./inventory.ts";
import { timeOnce } from "./load.ts";
import { compare, comparisonHeading } from "./report.ts";
import { bundled } from "./workers.ts";

/** The first request to a new workerd process, so none of the code has run before. */
async function firstRequest(
  entries: readonly Entry[],
  settings: object,
  options: object,
  linger = 0,
): Promise<number> {
  const worker = await startWorker(settings, options);
  // Local KV is a Worker too, whose start is not the product's.
  const kv = await worker.miniflare.getKVNamespace("CACHE");
  await Promise.all([kv.get("start"), kv.get(["start"])]);
  const { ms } = await timeOnce(worker.url, resolveCall(entries, "json"));
  await sleep(linger);
  await worker.close();
  return ms;
}

/** Hadoop's own timing of a mapping's first call, and of later ones. */
export async function timeMapping(
  entries: readonly Entry[],
  folder: string,
  [mode, ...args]: string[],
  env: Record<string, string>,
): Promise<{ coldMs: number; warmMs: number }> {
  const hostsFile = join(folder, "hosts");
  writeFileSync(hostsFile, entries.map(([host]) => `${host}\n`).join(""));
  const [line = ""] = await runPeer("BenchPeer", [mode as string, hostsFile, ...args], { env });
  const result = JSON.parse(line);
  if (
    !isDeepStrictEqual(
      result.racks,
      entries.map(([, rack]) => rack),
    )
  )
    throw new Error(`the ${mode} gave wrong racks`);
  return result;
}

export async function cold(folder: string): Promise<void> {
  comparisonHeading();
  const names = inventory(10_000);
  const [file, resolver] = [
    await startMapServer(tableOf(names)),
    await startResolver(Object.fromEntries(names)),
  ];
  const ours = { persist: join(folder, "kv") };
  const plain = { persist: join(folder, "plain-kv"), modules: bundled("peers/plain-port.ts") };
  await firstRequest(names, file.settings, ours, 1000);
  await firstRequest(names, resolver.settings, ours, 3000);
  await firstRequest(names, resolver.settings, plain);
  await Promise.all([file.close(), resolver.close()]);
  for (const [kind, { settings }] of Object.entries({ file, http: resolver })) {
    await compare(
      {
        work: `New instance, 10,000 hosts from KV, \`${kind}\` source`,
        peer: "Plain port",
        target: 30,
        rounds: 5,
      },
      () => firstRequest(names, settings, ours),
      () => firstRequest(names, resolver.settings, plain),
    );
  }

  // Addresses, since that is what Hadoop gives a script.
  const addresses = inventory(10_000, ipv4Of);
  const source = await startMapServer(tableOf(addresses));
  const env = { TOPOLOGY_TABLE: join(folder, "table"), PATH: "/usr/bin:/bin" };
  writeFileSync(env.TOPOLOGY_TABLE, source.text);
  const script = ["script", join(import.meta.dirname, "peers/table-script.py")];
  await compare(
    {
      work: "Nothing cached, 10,000 hosts, `file` source",
      peer: "`ScriptBasedMapping`",
      target: 20,
      rounds: 5,
    },
    () => firstRequest(addresses, source.settings, {}),
    async () => (await timeMapping(addresses, folder, script, env)).coldMs,
  );
  await source.close();
}
