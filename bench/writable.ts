import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runPeer } from "../test/interop/hadoop/java.ts";
import { startWorker } from "../test/support/worker.ts";
import { inventory } from "./inventory.ts";
import { compare, comparisonHeading } from "./report.ts";
import { timeCodec } from "./text-codec.ts";
import { bundled } from "./workers.ts";

export async function writable(folder: string): Promise<void> {
  // Through JSON, which makes them flat strings like those that users have.
  const values: string[] = JSON.parse(JSON.stringify(inventory(10_000).map(([host]) => host)));
  const file = join(folder, "values");
  writeFileSync(file, values.join("\n"));
  const worker = await startWorker({}, { modules: bundled("text-codec.ts") });
  comparisonHeading();
  for (const way of ["encode", "decode"] as const) {
    const runtimes = {
      workerd: async (): Promise<number> =>
        (await fetch(worker.url, { method: "POST", body: JSON.stringify({ way, values }) })).json(),
      Node: async (): Promise<number> => timeCodec(way, values),
    };
    const java = async (): Promise<number> =>
      JSON.parse(String(await runPeer("BenchPeer", ["text", file])))[`${way}Ms`];
    for (const [runtime, ours] of Object.entries(runtimes)) {
      await compare(
        { work: `10,000 \`Text\` values, ${way}, ${runtime}`, peer: "Hadoop's Java", target: 2, rounds: 5 },
        ours,
        java,
      );
    }
  }
  await worker.close();
}
