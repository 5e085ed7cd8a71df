import { type Clock, sleep } from "../clock.ts";
import type { Monitor } from "../stats.ts";
import type { Store } from "../store.ts";
import type { RackCache } from "../tier.ts";
import { Follower } from "./follower.ts";
import { type Reload, ReloadLog } from "./reload-log.ts";
import { StoreLink, succeeds } from "./store-client.ts";
import { StoreReader } from "./store-reader.ts";
import { StoreWriter } from "./store-writer.ts";

const DAY_MS = 86_400_000;

interface SharedCacheParts {
  readonly identity: string;
  readonly cache: RackCache;
  readonly applyReload: (reload: Reload) => void;
  readonly clock: Clock;
  readonly monitor: Monitor;
}

/** This instance's side of the cache that instances share through a store. */
export class SharedCache {
  readonly log: ReloadLog;
  readonly reader: StoreReader;
  readonly writer: StoreWriter;
  readonly #follower: Follower;
  readonly #clock: Clock;

  constructor(store: Store, { identity, cache, applyReload, clock, monitor }: SharedCacheParts) {
    // A stored reload outlives every entry that it could apply to.
    const storedForMs = cache.lifetimes.stale + DAY_MS;
    const link = new StoreLink(store, { identity, storedForMs, clock, monitor });
    this.log = new ReloadLog(storedForMs, applyReload);
    this.#follower = new Follower(link, this.log, cache, clock);
    this.reader = new StoreReader(this.#follower, clock);
    this.writer = new StoreWriter(link, this.#follower, cache, this.log, clock);
    this.#clock = clock;
  }

  /** Leaves a complete, settled snapshot in the store, with whatever `refresh` loads. It may take minutes. */
  async renew(refresh: () => Promise<void>): Promise<void> {
    await succeeds(this.#follower.read({ withSnapshot: true, withList: true }));
    await refresh();
    await succeeds(this.writer.save({ always: true }));
    const { settlesAt } = this.#follower;
    if (settlesAt === undefined) return;
    await sleep(this.#clock, settlesAt - this.#clock.now());
    await succeeds(this.writer.save());
  }
}
