import { type Fault, isFault } from "../topology/rack-map.ts";
import { type Clock, waitAtMostUntil } from "./clock.ts";
import type { Load, Loader, LoadOptions } from "./loader.ts";

/** How long a load may keep a request waiting that has an old answer to fall back on. */
export const PATIENCE_MS = 1000;

/** A value, or null for "there is none". A stale one could not be confirmed. */
export type Answer<T> = { readonly value: T | null; readonly stale: boolean } | Fault;

/**
 * One request's dealings with one tier. `ask` gives the best answer to be had now and notes what would
 * better it; `wait` goes for that. Answers are read anew after every wait, so none outlives a reload.
 */
export class Inquiry<T> {
  readonly #loader: Loader<T>;
  readonly #clock: Clock;
  readonly #options: LoadOptions;
  /** Held here because memory may not keep what they bring: it is bounded, and never keeps a failure. */
  readonly #loads = new Map<string, Load<T>>();
  /** The units to wait for, each with whether some host has nothing to fall back on. */
  readonly #needs = new Map<string, boolean>();

  constructor(loader: Loader<T>, clock: Clock, options: LoadOptions) {
    this.#loader = loader;
    this.#clock = clock;
    this.#options = options;
  }

  get isPending(): boolean {
    return this.#needs.size > 0;
  }

  forgetNeeds(): void {
    this.#needs.clear();
  }

  /** With `noneLasts`, "there is none" lives as long as a value does. */
  ask(key: string, now: number, noneLasts = false): Answer<T> {
    const { tier } = this.#loader;
    const known = this.#options.fresh ? undefined : tier.get(key);
    let old: Answer<T> | undefined;
    if (known) {
      const { reply, loadedAt } = known;
      const lasts = reply === null ? noneLasts : !isFault(reply);
      if (now - loadedAt < (lasts ? tier.lifetimes.found : tier.lifetimes.unknown)) {
        return isFault(reply) ? reply : { value: reply, stale: false };
      }
      if (lasts && now - loadedAt < tier.lifetimes.stale) old = { value: reply as T | null, stale: true };
    }

    const unit = tier.unitOf(key);
    const load = this.#validLoad(unit, now);
    if (!load?.outcome) {
      if (old && load && now >= load.began + PATIENCE_MS) return old;
      this.#needs.set(unit, !old || this.#needs.get(unit) === true);
      return old ?? { fault: `the ${tier.party} did not answer in time` };
    }
    if (isFault(load.outcome)) return old ?? load.outcome;
    const reply = load.outcome.replyFor(key);
    return isFault(reply) ? (old ?? reply) : { value: reply, stale: load.outcome.isStale?.(key) ?? false };
  }

  /** Starts or joins the loads that `ask` found a need for, and waits for them, but not past `deadline`. */
  async wait(deadline: number): Promise<void> {
    const now = this.#clock.now();
    const wanted = [...this.#needs.keys()].filter((unit) => !this.#validLoad(unit, now));
    for (const [unit, load] of this.#loader.load(wanted, this.#options)) this.#loads.set(unit, load);

    const limits = new Map<Load<T>, number>();
    for (const [unit, isUrgent] of this.#needs) {
      const load = this.#loads.get(unit) as Load<T>;
      if (load.outcome) continue;
      if (isUrgent) limits.set(load, load.abandonedAt);
      else if (!limits.has(load)) limits.set(load, load.began + PATIENCE_MS);
    }
    // One timer for each distinct limit: Workers allow a request only so many.
    const waits = new Map<number, Promise<void>[]>();
    for (const [load, limit] of limits) {
      if (!waits.has(limit)) waits.set(limit, []);
      waits.get(limit)?.push(load.woken);
    }
    await Promise.all(
      [...waits].map(([limit, woken]) =>
        waitAtMostUntil(this.#clock, Math.min(limit, deadline), Promise.all(woken)),
      ),
    );
  }

  #validLoad(unit: string, now: number): Load<T> | undefined {
    const load = this.#loads.get(unit);
    return load && this.#loader.isValid(load, now) ? load : undefined;
  }
}
