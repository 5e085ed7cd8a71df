import { onTestFinished, vi } from "vitest";
import { inspect } from "./inspector.ts";
import { freePort } from "./loopback.ts";
import { callsTo } from "./service.ts";
import { startWorker } from "./worker.ts";

const MIB = 2 ** 20;

/** Local workerd has no memory limit, so its heap is capped. What is left of 128 MB is for array buffers. */
export async function startCapped(source, heapMib) {
  vi.stubEnv("MINIFLARE_WORKERD_V8_FLAGS", `--max-old-space-size=${heapMib} --max-semi-space-size=2`);
  const inspectorPort = await freePort();
  const worker = await startWorker({ ...source.settings, SOURCE_TIMEOUT_MS: "20000" }, { inspectorPort });
  const inspector = await inspect(inspectorPort);
  onTestFinished(() => Promise.all([inspector.close(), worker.close(), source.close()]));
  const bufferMib = async () => (await inspector.send("Runtime.getHeapUsage")).backingStorageSize / MIB;
  return { api: callsTo(worker), bufferMib };
}
