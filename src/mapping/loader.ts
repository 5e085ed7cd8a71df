import pMap from "p-map";
import { detached } from "../topology/detached.ts";
import { type Fault, isFault } from "../topology/rack-map.ts";
import { type Clock, NEVER, withDeadline } from "./clock.ts";
import type { Monitor } from "./stats.ts";
import type { Fetched, Tier, WaitUntil } from "./tier.ts";

/** Workers keep work alive for 30 s after a request. */
const LOAD_MS = 25_000;
/** A load this much later has lost its timer with its request, or is cron's. Either way it is not waited for. */
const ABANDONED_AFTER_MS = 500;
/** Workers allow six pending connections. */
const CONCURRENT_CALLS = 6;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;

type Outcome<T> = Fetched<T> | Fault;

/** One call, shared by every request that needs one of its units. */
export class Load<T> {
  readonly units: readonly string[];
  readonly began: number;
  readonly abandonedAt: number;
  readonly generation: number;
  outcome: Outcome<T> | undefined;
  /** Lets the waiters look again. */
  wake: () => void = () => {};
  readonly woken = new Promise<void>((resolve) => {
    this.wake = resolve;
  });

  constructor(units: readonly string[], began: number, generation: number) {
    this.units = units;
    this.began = began;
    this.abandonedAt = began + LOAD_MS + ABANDONED_AFTER_MS;
    this.generation = generation;
  }
}

export interface LoadOptions {
  readonly waitUntil: WaitUntil;
  /** Asks now, though a load is in flight or the source is paused. */
  readonly fresh?: boolean;
  /** Called when the calls have ended, which may be after the request that began them. */
  readonly afterwards?: () => void;
}

/** Fills a tier: one load however many ask, none while the source is paused, none kept across a reload. */
export class Loader<T> {
  readonly tier: Tier<T>;
  readonly #clock: Clock;
  readonly #monitor: Monitor;
  #inFlight = new Map<string, Load<T>>();
  #generation = 0;
  #pause: { readonly until: number; readonly ms: number; readonly cause: string } | undefined;

  constructor(tier: Tier<T>, clock: Clock, monitor: Monitor) {
    this.tier = tier;
    this.#clock = clock;
    this.#monitor = monitor;
  }

  get pausedUntil(): number {
    return this.#pause?.until ?? NEVER;
  }

  /** The load for each unit: one in flight, a new one, or, during a pause, one that has already failed. */
  load(units: readonly string[], options: LoadOptions): Map<string, Load<T>> {
    const now = this.#clock.now();
    if (this.#pause && now < this.#pause.until && !options.fresh) {
      const refused = new Load<T>(units, now, this.#generation);
      refused.outcome = { fault: this.#pause.cause };
      return new Map(units.map((unit) => [unit, refused]));
    }
    const missing = units.filter((unit) => {
      const shared = this.#inFlight.get(unit);
      return options.fresh || !shared || !this.isValid(shared, now);
    });
    if (missing.length > 0) options.waitUntil(this.loadNow(missing).then(options.afterwards));
    return new Map(units.map((unit) => [unit, this.#inFlight.get(unit) as Load<T>]));
  }

  /** Starts new loads, whatever is in flight or paused, and settles when they have ended. */
  loadNow(units: readonly string[], withinMs = LOAD_MS): Promise<void> {
    const now = this.#clock.now();
    const calls: Load<T>[] = [];
    for (let start = 0; start < units.length; start += this.tier.unitsPerCall) {
      const load = new Load<T>(units.slice(start, start + this.tier.unitsPerCall), now, this.#generation);
      for (const unit of load.units) this.#inFlight.set(unit, load);
      calls.push(load);
    }
    return this.#run(calls, now + withinMs);
  }

  /** False once a reload has voided the load, or it has been abandoned. */
  isValid(load: Load<T>, now: number): boolean {
    return load.generation === this.#generation && (load.outcome !== undefined || now < load.abandonedAt);
  }

  /**
   * The reload fence. A load reads the old rack, the rack moves, a reload drops it, and only then does the
   * load return: kept or served, it would bring the old rack back. So a reload voids every earlier load.
   */
  voidLoads(): void {
    this.#generation++;
    for (const load of this.#inFlight.values()) load.wake();
    this.#inFlight = new Map();
    // Whoever reloads has usually just mended the source.
    this.#pause = undefined;
  }

  async #run(calls: readonly Load<T>[], deadline: number): Promise<void> {
    const faults: string[] = [];
    const run = async (load: Load<T>): Promise<void> => {
      // After a whole round of failures, as past the platform's subrequest budget, the rest would fail too.
      const hopeless = faults[CONCURRENT_CALLS - 1];
      if (load.generation !== this.#generation) return load.wake();
      const outcome = hopeless === undefined ? await this.#call(load, deadline) : { fault: hopeless };
      if (load.generation !== this.#generation) return load.wake();
      if (isFault(outcome)) faults.push(outcome.fault);
      else this.#pause = undefined;
      if (faults.length === calls.length) this.#lengthenPause(load, faults[0] as string);
      this.#finish(load, outcome);
    };
    await pMap(calls, run, { concurrency: CONCURRENT_CALLS });
  }

  async #call(load: Load<T>, deadline: number): Promise<Outcome<T>> {
    const { party } = this.tier;
    const limit = { what: `the ${party} load`, ms: deadline - this.#clock.now() };
    this.#monitor.counters[`${party}Calls`]++;
    try {
      return await withDeadline(this.#clock, limit, (signal) => this.tier.fetch(load.units, signal));
    } catch (error) {
      return { fault: this.#monitor.failed(party, "load", error) };
    }
  }

  #finish(load: Load<T>, outcome: Outcome<T>): void {
    const own = load.units.filter((unit) => {
      if (this.#inFlight.get(unit) === load) return this.#inFlight.delete(unit);
      // A later load has taken the unit over, and its answer must not be overwritten.
      return (this.tier.get(unit)?.loadedAt ?? NEVER) < load.began;
    });
    if (!isFault(outcome) && own.length > 0) outcome.keep(detached(own), load.began);
    load.outcome = outcome;
    load.wake();
  }

  #lengthenPause(load: Load<T>, cause: string): void {
    // Loads that failed side by side are one failure.
    if (load.began < this.pausedUntil) return;
    const ms = Math.min(this.#pause ? this.#pause.ms * 2 : FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    this.#pause = { until: this.#clock.now() + ms, ms, cause };
  }
}
