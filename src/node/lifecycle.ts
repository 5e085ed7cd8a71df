import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import type { CachedDNSToSwitchMapping } from "../mapping/cached-mapping.ts";

/** As wrangler.toml's cron trigger does for the Worker. */
const REFRESH_EVERY_MS = 20 * 60_000;
/** A lookup waits for the source for 25 s at most, and Kubernetes kills a process after 30 s. */
const FINISH_REQUESTS_MS = 26_000;

/**
 * Refreshes the mapping on a schedule. At SIGTERM or SIGINT it lets requests finish, saves the cache and exits.
 * `closeServer` stops taking requests, and settles when the last has been answered.
 */
export function runUntilStopped(
  mapping: CachedDNSToSwitchMapping,
  closeServer: () => Promise<unknown>,
): void {
  setInterval(() => mapping.refresh(), REFRESH_EVERY_MS);
  let isStopping = false;
  const stop = async (): Promise<void> => {
    // npm passes on a signal that the whole process group has had already.
    if (isStopping) return;
    isStopping = true;
    await Promise.race([closeServer(), sleep(FINISH_REQUESTS_MS)]);
    await mapping.flush();
    process.exit(0);
  };
  process.on("SIGTERM", stop).on("SIGINT", stop);
}
