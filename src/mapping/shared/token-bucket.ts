import { NEVER } from "../clock.ts";

/** A token bucket: a burst at once, then one every `refillMs`. It keeps a busy day within KV's free quotas. */
export class Budget {
  readonly #burst: number;
  readonly #refillMs: number;
  #fullAt = NEVER;

  constructor({ burst, refillMs }: { burst: number; refillMs: number }) {
    this.#burst = burst;
    this.#refillMs = refillMs;
  }

  allows(now: number): boolean {
    return this.#fullAt - now <= (this.#burst - 1) * this.#refillMs;
  }

  spend(now: number, tokens = 1): void {
    this.#fullAt = Math.max(this.#fullAt, now) + tokens * this.#refillMs;
  }
}
