import { type Clock, NEVER, waitAtMostUntil } from "../clock.ts";
import { STORE_CALL_MS } from "../store.ts";
import type { WaitUntil } from "../tier.ts";
import type { Follower } from "./follower.ts";
import { succeeds } from "./store-client.ts";
import { Budget } from "./token-bucket.ts";

/** The head is reread in the background at the first age. At the second, requests wait for it. */
const HEAD_REREAD_MS = 10_000;
const HEAD_OVERDUE_MS = 12_000;
const SLOW_STORE_MS = 1000;
const LAST_RESORT_MS = 3000;
const SNAPSHOT_GAP_MS = 500;
const PAUSE_MS = 5000;
/** A large snapshot costs more of a budget, since Upstash bills for bytes as well. */
const LENGTH_PER_TOKEN = 100_000;

interface Read {
  readonly began: number;
  readonly done: Promise<void>;
}

/** Decides when lookups read the store, and how long they wait for it. Methods return nothing to go ahead. */
export class StoreReader {
  readonly #follower: Follower;
  readonly #clock: Clock;
  /** Two, so that a stream of unknown hosts, which no snapshot can answer, does not use up all the reads. */
  readonly #readsForMisses = new Budget({ burst: 30, refillMs: 20_000 });
  readonly #otherReads = new Budget({ burst: 30, refillMs: 60_000 });
  #headRead: Read | undefined;
  #snapshotRead: Read | undefined;
  #lastBegan = NEVER;
  /** When the latest of the finished reads began. */
  #checkedAt = NEVER;
  #nextSnapshotAt = NEVER;
  #hasSnapshot = false;

  constructor(follower: Follower, clock: Clock) {
    this.#follower = follower;
    this.#clock = clock;
  }

  /** Before answering: hears of other instances' reloads. The first time, it fills memory too. */
  catchUp(now: number, waitUntil: WaitUntil): Promise<void> | undefined {
    // Math.abs, so that a clock set back cannot put off the next read.
    if (Math.abs(now - this.#lastBegan) >= HEAD_REREAD_MS) this.#begin(!this.#hasSnapshot, waitUntil);
    if (Math.abs(now - this.#checkedAt) < HEAD_OVERDUE_MS) return undefined;
    return this.#waitFor(this.#headRead, SLOW_STORE_MS);
  }

  /** Before going to the source for a host: another instance may have been there already. */
  rereadForMiss(waitUntil: WaitUntil): Promise<void> | undefined {
    return this.#reread(this.#readsForMisses, SLOW_STORE_MS, waitUntil);
  }

  /** Before a refresh, or to show the whole cache. */
  reread(waitUntil: WaitUntil): Promise<void> | undefined {
    return this.#reread(this.#otherReads, SLOW_STORE_MS, waitUntil);
  }

  /** When the source has failed, a slow store is worth a longer wait. */
  lastResort(waitUntil: WaitUntil): Promise<void> | undefined {
    return this.#reread(this.#otherReads, LAST_RESORT_MS, waitUntil);
  }

  #reread(budget: Budget, waitMs: number, waitUntil: WaitUntil): Promise<void> | undefined {
    const now = this.#clock.now();
    if (now >= this.#nextSnapshotAt && budget.allows(now)) {
      budget.spend(now, Math.max(1, this.#follower.snapshotLength / LENGTH_PER_TOKEN));
      this.#begin(true, waitUntil);
    }
    return this.#waitFor(this.#snapshotRead, waitMs);
  }

  #begin(withSnapshot: boolean, waitUntil: WaitUntil): void {
    const began = this.#clock.now();
    const done = succeeds(this.#follower.read({ withSnapshot })).then((succeeded) => {
      this.#checkedAt = read === this.#headRead ? began : Math.max(this.#checkedAt, began);
      if (read === this.#headRead) this.#headRead = undefined;
      if (read !== this.#snapshotRead) return;
      this.#snapshotRead = undefined;
      this.#hasSnapshot ||= succeeded;
      this.#nextSnapshotAt = this.#clock.now() + (succeeded ? SNAPSHOT_GAP_MS : PAUSE_MS);
    });
    const read: Read = { began, done };
    this.#lastBegan = began;
    this.#headRead = read;
    if (withSnapshot) {
      this.#snapshotRead = read;
      this.#nextSnapshotAt = began + STORE_CALL_MS;
    }
    waitUntil(done);
  }

  #waitFor(read: Read | undefined, ms: number): Promise<void> | undefined {
    if (!read || this.#clock.now() >= read.began + ms) return undefined;
    return waitAtMostUntil(this.#clock, read.began + ms, read.done);
  }
}
