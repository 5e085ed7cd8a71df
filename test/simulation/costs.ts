// npm run costs: the store traffic of a steady day, for docs/promises.md.
import { steadyDay } from "./rig.ts";
import { FakeUpstash, StrictKv } from "./stand-in-stores.ts";

for (const kind of ["listed", "batch"]) {
  for (const hosts of [1000, 10_000, 100_000]) {
    const { backend: kv } = await steadyDay(kind, hosts, StrictKv);
    const { backend: upstash } = await steadyDay(kind, hosts, FakeUpstash);
    const snapshot = [...kv.history].find(([key]) => key.endsWith("/snapshot"))[1].at(-1).value;
    const size = {
      snapshotKB: Math.round(snapshot.length / 1e3),
      upstashMBRead: Math.round(upstash.bytesRead / 1e6),
    };
    console.log(JSON.stringify({ kind, hosts, ...kv.used, upstashCommands: upstash.calls, ...size }));
  }
}
