import { MINUTE, SECOND } from "./fake-time.ts";

const LOAD = 25 * SECOND;
const FOLLOW = 15 * SECOND;

/** What is true and what has been promised, in real time. It knows nothing of how the mapping works. */
export class Model {
  reloads = [];
  /** Until when each was in trouble. */
  sourceTroubled = -Infinity;
  storeTroubled = -Infinity;
  #history = new Map();

  constructor({ lifetimes, skew, lag }) {
    Object.assign(this, { lifetimes, skew, lag });
  }

  moved(machine, rack, at) {
    const history = this.#history.get(machine) ?? [{ rack: null, until: Infinity }];
    history.at(-1).until = at;
    this.#history.set(machine, [...history, { rack, until: Infinity }]);
  }

  /** Returns the broken promise, if any. `rack` is null for unknown, and undefined for failed. */
  check({ instance, machine, began, ended, fresh, rack, isStale }) {
    const isSourceWell = Math.max(this.sourceTroubled, instance.lostWorkAt) < began - 3 * LOAD;
    if (rack === undefined) return isSourceWell ? "failed though the source is well" : undefined;
    if (isStale && isSourceWell) return "stale though the source is well";

    const history = this.#history.get(machine) ?? [{ rack: null, until: Infinity }];
    const trueUntil = history.findLast((entry) => entry.rack === rack)?.until;
    if (trueUntil === undefined) return "wrong rack: it never had this one";
    if (trueUntil === Infinity) return undefined;

    const { found, unknown, stale } = this.lifetimes;
    const life = rack === null ? Math.max(unknown, LOAD) : isStale ? stale : found;
    if (trueUntil < began - (fresh ? 0 : life + this.skew)) {
      return rack === null
        ? "called unknown though the source has it"
        : "wrong rack: it has outlived its life";
    }

    for (const reload of this.reloads) {
      if (reload.began <= trueUntil || !(reload.machines?.includes(machine) ?? true)) continue;
      if (reload.instance === instance && reload.ended <= ended)
        return "old rack after this instance's reload";
      const isStoreWell = Math.max(this.storeTroubled, instance.lostWorkAt) < began - FOLLOW - 10 * SECOND;
      if (reload.isStored && isStoreWell && began > reload.ended + this.#followTime(reload))
        return "lost reload";
    }
    return undefined;
  }

  #followTime(reload) {
    const overlaps = (other) =>
      other !== reload && Math.abs(other.began - reload.began) < this.lag + 2 * FOLLOW;
    const isHeadInDoubt = this.reloads.some(overlaps) || this.storeTroubled > reload.began;
    return this.lag > 0 && isHeadInDoubt ? 3 * MINUTE : this.lag + FOLLOW;
  }
}
