import { type Clock, NEVER, sleep } from "../clock.ts";
import type { RackCache, WaitUntil } from "../tier.ts";
import type { Follower } from "./follower.ts";
import type { Reload, ReloadLog } from "./reload-log.ts";
import { seal } from "./snapshot.ts";
import { HEAD, RELOADS, SNAPSHOT, StoreError, type StoreLink, succeeds } from "./store-client.ts";
import { Budget } from "./token-bucket.ts";

/** KV takes one write a second to a key. */
const WRITE_GAP_MS = 1100;
/** A stream of changes is gathered for this long. It and the write must fit in a Worker's last 30 s. */
const GATHER_MS = 15_000;
const ABANDONED_AFTER_MS = 30_000;
const SAVE_ATTEMPTS = 3;
const PAUSE_MS = 10_000;
const HEAD_RETRY_MS = 10_000;

/** Writes this instance's snapshots, as few as will do, and its reloads, every one. */
export class StoreWriter {
  /** Why the cache is not being stored, if that will not pass by itself. */
  problem: string | undefined;

  readonly #link: StoreLink;
  readonly #follower: Follower;
  readonly #cache: RackCache;
  readonly #log: ReloadLog;
  readonly #clock: Clock;
  readonly #saves = new Budget({ burst: 20, refillMs: 12 * 60_000 });
  #busyUntil = NEVER;
  #wroteAt = NEVER;
  #changedAt = NEVER;
  /** The reloads in the head that this instance last wrote. */
  #announced = new Set<string>();

  constructor(link: StoreLink, follower: Follower, cache: RackCache, log: ReloadLog, clock: Clock) {
    this.#link = link;
    this.#follower = follower;
    this.#cache = cache;
    this.#log = log;
    this.#clock = clock;
  }

  /** Saves in the background, if there is something to save and the budget allows. */
  saveSoon(waitUntil: WaitUntil, { justLoaded = false } = {}): void {
    if (!this.#isUnsaved) return;
    const now = this.#clock.now();
    if (justLoaded) this.#changedAt = now;
    if (now < this.#busyUntil || !this.#saves.allows(now)) return;
    this.#busyUntil = now + ABANDONED_AFTER_MS;
    waitUntil(this.#saveUntilClean(now + GATHER_MS));
  }

  /** Merges the stored snapshot, so as not to lose others' entries, and overwrites it. */
  async save({ always = false } = {}): Promise<void> {
    await this.#follower.read({ withSnapshot: true });
    if (!always && !this.#isUnsaved) return;
    const limit = this.#link.maxValueBytes;
    // Keys take less room packed than in memory, but not this much less; packing would only fill the memory.
    const text = this.#cache.map.keyBytes > limit * 1.5 ? undefined : this.#follower.sealSnapshot();
    const fits = text !== undefined && new Blob([text]).size <= limit;
    this.problem = fits ? undefined : `the cache is too large to store (${limit} bytes at most)`;
    this.#cache.unsaved = this.#follower.unsaved = false;
    try {
      if (fits) await this.#link.put(SNAPSHOT, text);
    } catch (error) {
      this.#cache.unsaved = true;
      throw error;
    } finally {
      this.#wroteAt = this.#clock.now();
    }
    this.#saves.spend(this.#wroteAt);
  }

  /** Stores a reload under its own key, where no race can lose it, and then points the head at it. */
  async publish(reload: Reload): Promise<void> {
    this.#follower.unsaved = true;
    const text = seal("reload", reload);
    await this.#retrying(WRITE_GAP_MS, () => this.#link.put(RELOADS + reload.id, text));
    await this.#retrying(HEAD_RETRY_MS, async () => {
      if (this.#announced.has(reload.id)) return;
      const reloads = this.#log.recent();
      await this.#link.put(HEAD, seal("head", { id: reload.id, reloads }));
      this.#announced = new Set(reloads.map(({ id }) => id));
    });
  }

  get #isUnsaved(): boolean {
    return this.#cache.unsaved || this.#follower.unsaved;
  }

  /** The first change after a quiet time is saved at once; those that follow it are gathered. */
  async #saveUntilClean(gatherUntil: number): Promise<void> {
    const clock = this.#clock;
    const hasTime = (): boolean => clock.now() < gatherUntil;
    let failures = 0;
    while (this.#isUnsaved && failures < SAVE_ATTEMPTS && hasTime() && this.#saves.allows(clock.now())) {
      if (failures > 0 || clock.now() - this.#wroteAt < WRITE_GAP_MS) {
        do await sleep(clock, WRITE_GAP_MS);
        while (clock.now() - this.#changedAt < WRITE_GAP_MS / 2 && hasTime());
      }
      if (!(await succeeds(this.save()))) failures++;
    }
    this.#busyUntil = failures > 0 && this.#isUnsaved ? clock.now() + PAUSE_MS : NEVER;
  }

  async #retrying(forMs: number, write: () => Promise<void>): Promise<void> {
    const giveUpAt = this.#clock.now() + forMs;
    for (;;) {
      try {
        return await write();
      } catch (error) {
        if (!(error instanceof StoreError) || this.#clock.now() >= giveUpAt) throw error;
        await sleep(this.#clock, WRITE_GAP_MS);
      }
    }
  }
}
