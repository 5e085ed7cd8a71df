import type { Clock } from "./clock.ts";
import type { Addresses } from "./dns-cache.ts";
import { Inquiry } from "./inquiry.ts";
import type { Loader, LoadOptions } from "./loader.ts";
import type { StoreReader } from "./store-reader.ts";

/** Past a load's own deadline, so that its failure, which names the cause, is what the caller hears. */
const REQUEST_MS = 27_000;

export interface VisitParts {
  readonly racks: Loader<string>;
  readonly dns: Loader<Addresses> | undefined;
  readonly store: StoreReader | undefined;
  readonly clock: Clock;
}

/** One request's way through the tiers: memory, then the store, then the source. */
export class Visit {
  readonly racks: Inquiry<string>;
  readonly dns: Inquiry<Addresses> | undefined;
  /** Milliseconds spent waiting. */
  readonly waited = { store: 0, source: 0 };
  readonly #parts: VisitParts;
  readonly #options: LoadOptions;

  constructor(parts: VisitParts, options: LoadOptions) {
    this.racks = new Inquiry(parts.racks, parts.clock, options);
    this.dns = parts.dns && new Inquiry(parts.dns, parts.clock, options);
    this.#parts = parts;
    this.#options = options;
  }

  /** Repeats `read`, which puts its questions to the inquiries, until nothing more is worth waiting for. */
  async settle<R>(read: (now: number) => R, isLacking: (reading: R) => boolean): Promise<R> {
    const { store, clock } = this.#parts;
    const { waitUntil, fresh } = this.#options;
    const deadline = clock.now() + REQUEST_MS;
    const inquiries = this.dns ? [this.racks, this.dns] : [this.racks];
    let [hasReread, hasTriedLastResort] = [fresh, fresh];
    for (;;) {
      const catchingUp = store?.catchUp(clock.now(), waitUntil);
      if (catchingUp) await this.#timed("store", catchingUp);

      const now = clock.now();
      const reading = read(now);
      const pending = inquiries.filter((inquiry) => inquiry.isPending);
      if (now >= deadline) return reading;

      let storeRead: Promise<void> | undefined;
      if (this.racks.isPending && !hasReread) {
        hasReread = true;
        storeRead = store?.reread(waitUntil);
      } else if (pending.length === 0 && !hasTriedLastResort && isLacking(reading)) {
        hasTriedLastResort = true;
        storeRead = store?.lastResort();
      }

      if (storeRead) await this.#timed("store", storeRead);
      else if (pending.length === 0) return reading;
      else await this.#timed("source", Promise.all(pending.map((inquiry) => inquiry.wait(deadline))));
      for (const inquiry of pending) inquiry.forgetNeeds();
    }
  }

  async #timed(tier: "store" | "source", wait: Promise<unknown>): Promise<void> {
    const began = this.#parts.clock.now();
    await wait;
    this.waited[tier] += this.#parts.clock.now() - began;
  }
}
