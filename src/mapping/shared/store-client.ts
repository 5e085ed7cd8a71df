import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { type Clock, withDeadline } from "../clock.ts";
import type { Monitor } from "../stats.ts";
import { STORE_CALL_MS, type Store } from "../store.ts";
import { FORMAT_VERSION } from "./snapshot.ts";

export const SNAPSHOT = "snapshot";
export const HEAD = "head";
export const RELOADS = "reload/";

/** A snapshot expires this much sooner than a reload, so that none outlives a reload that it missed. */
const SNAPSHOT_MARGIN_MS = 12 * 3_600_000;

export class StoreError extends Error {}

/** One source's corner of a store. Every call has a deadline, and every failure is reported once, here. */
export class StoreLink {
  readonly maxValueBytes: number;
  readonly #store: Store;
  readonly #prefix: string;
  readonly #storedForMs: number;
  readonly #clock: Clock;
  readonly #monitor: Monitor;

  constructor(
    store: Store,
    options: { identity: string; storedForMs: number; clock: Clock; monitor: Monitor },
  ) {
    const sourceHash = bytesToHex(sha256(utf8ToBytes(options.identity))).slice(0, 32);
    this.maxValueBytes = store.maxValueBytes;
    this.#store = store;
    this.#prefix = `rackmap/${FORMAT_VERSION}/${sourceHash}/`;
    this.#storedForMs = options.storedForMs;
    this.#clock = options.clock;
    this.#monitor = options.monitor;
  }

  getMany(names: readonly string[]): Promise<(string | null)[]> {
    return this.#call("read", async () => {
      const values = await this.#store.getMany(names.map((name) => this.#prefix + name));
      if (values?.length !== names.length) throw new Error("the store did not give one value for each key");
      return values.map((value) => (value === null ? null : String(value)));
    });
  }

  put(name: string, value: string): Promise<void> {
    const ttlSeconds = Math.ceil((this.#storedForMs - (name === SNAPSHOT ? SNAPSHOT_MARGIN_MS : 0)) / 1000);
    return this.#call("write", () => this.#store.put(this.#prefix + name, value, ttlSeconds));
  }

  reloadIds(): Promise<string[]> {
    const prefix = this.#prefix + RELOADS;
    return this.#call("list", async () =>
      (await this.#store.list(prefix)).map((key) => key.slice(prefix.length)),
    );
  }

  reportCorrupt(name: string): void {
    this.#monitor.failed("store", "read", `the stored ${name} is corrupt`);
  }

  async #call<T>(operation: string, work: () => Promise<T>): Promise<T> {
    this.#monitor.counters.storeCalls++;
    try {
      return await withDeadline(this.#clock, { what: `the store ${operation}`, ms: STORE_CALL_MS }, work);
    } catch (error) {
      throw new StoreError(this.#monitor.failed("store", operation, error));
    }
  }
}

/** For work that can do without the store: says whether it succeeded. The failure has been reported. */
export async function succeeds(work: Promise<unknown>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    if (error instanceof StoreError) return false;
    throw error;
  }
}
