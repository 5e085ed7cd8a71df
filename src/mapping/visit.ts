import { Inquiry } from "./inquiry.ts";
import type { LoadOptions } from "./loader.ts";
import type { Addresses } from "./memory/dns.ts";
import type { Tiers } from "./tiers.ts";

/** Past a load's own deadline, so that its failure, which names the cause, is what the caller hears. */
const REQUEST_MS = 27_000;

/** One request's way through the tiers: memory, then the store, then the source. */
export class Visit {
  readonly racks: Inquiry<string>;
  readonly dns: Inquiry<Addresses> | undefined;
  /** Milliseconds spent waiting. */
  readonly waited = { store: 0, source: 0 };
  readonly #tiers: Tiers;
  readonly #options: LoadOptions;

  constructor(tiers: Tiers, options: LoadOptions) {
    this.racks = new Inquiry(tiers.racks, tiers.clock, options);
    this.dns = tiers.dns && new Inquiry(tiers.dns, tiers.clock, options);
    this.#tiers = tiers;
    this.#options = options;
  }

  /** Repeats `read`, which puts its questions to the inquiries, until nothing more is worth waiting for. */
  async settle<R>(read: (now: number) => R, isLacking: (reading: R) => boolean): Promise<R> {
    const { shared, clock } = this.#tiers;
    const store = shared?.reader;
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
        storeRead = store?.rereadForMiss(waitUntil);
      } else if (pending.length === 0 && !hasTriedLastResort && isLacking(reading)) {
        hasTriedLastResort = true;
        storeRead = store?.lastResort(waitUntil);
      }

      if (storeRead) await this.#timed("store", storeRead);
      else if (pending.length === 0) return reading;
      else await this.#timed("source", Promise.all(pending.map((inquiry) => inquiry.wait(deadline))));
      for (const inquiry of pending) inquiry.forgetNeeds();
    }
  }

  async #timed(tier: "store" | "source", wait: Promise<unknown>): Promise<void> {
    const began = this.#tiers.clock.now();
    await wait;
    this.waited[tier] += this.#tiers.clock.now() - began;
  }
}
