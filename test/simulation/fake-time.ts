import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate as drainPromises } from "node:timers/promises";

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

/** Time that moves only when told. As on Workers, a timer dies with the invocation that set it. */
export class FakeTime {
  now = Date.UTC(2027, 0, 1);
  #timers = [];
  #invocations = new AsyncLocalStorage();

  get invocation() {
    return this.#invocations.getStore();
  }

  /** Runs `work` as one invocation, which ends for good once `invocation.isGone()`. */
  invoke(invocation, work) {
    return this.#invocations.run(invocation, work);
  }

  after(ms, action) {
    // Workers would not run a dead invocation's code at all; here another's promise can still wake it.
    if (this.invocation?.isGone()) this.invocation.onWorkLost?.();
    const timer = { at: this.now + Math.max(0, ms), action, invocation: this.invocation };
    this.#timers.splice(this.#timers.findLastIndex((other) => other.at <= timer.at) + 1, 0, timer);
    return () => {
      const index = this.#timers.indexOf(timer);
      if (index >= 0) this.#timers.splice(index, 1);
    };
  }

  sleep(ms) {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  clock(skew = 0) {
    return { now: () => this.now + skew, after: (ms, action) => this.after(ms, action) };
  }

  async advance(ms) {
    const end = this.now + ms;
    await drainPromises();
    while (this.#timers[0]?.at <= end) await this.#fireNext();
    this.now = end;
  }

  /** Moves time on just until `promise` settles. */
  async finish(promise) {
    let isDone = false;
    const markDone = () => {
      isDone = true;
    };
    promise.then(markDone, markDone);
    await drainPromises();
    while (!isDone && this.#timers.length > 0) await this.#fireNext();
    if (!isDone) throw new Error("hung: nothing is left that could settle it");
    return promise;
  }

  async #fireNext() {
    const { at, action, invocation } = this.#timers.shift();
    this.now = at;
    if (invocation?.isGone()) return;
    this.invoke(invocation, action);
    await drainPromises();
  }
}
