import { MAX_REQUEST_HOSTS } from "../../topology/limits.ts";

export interface Reload {
  readonly id: string;
  /** Only ever used to decide when the reload can be forgotten. */
  readonly at: number;
  /** Keys, or null for every host. */
  readonly hosts: readonly string[] | null;
  /** This copy stands for every host only because it has forgotten which. Its own key still names them. */
  readonly isWidened?: true;
}

const HOUR_MS = 3_600_000;
const MAX_HOSTS_REMEMBERED = MAX_REQUEST_HOSTS;
const HEAD_RELOADS = 20;
const HEAD_HOSTS = 500;

/**
 * The reloads that this instance has applied. Whether one applies to some data is a matter of whose log
 * holds its id, never of time, so no skew between clocks can lose it.
 */
export class ReloadLog {
  readonly #reloads = new Map<string, Reload>();
  readonly #storedForMs: number;
  readonly #apply: (reload: Reload) => void;
  #hostCount = 0;

  constructor(storedForMs: number, apply: (reload: Reload) => void) {
    this.#storedForMs = storedForMs;
    this.#apply = apply;
  }

  all(): Reload[] {
    return [...this.#reloads.values()];
  }

  has(id: string): boolean {
    return this.#reloads.has(id);
  }

  /** Applies a reload unless it has been applied before. */
  learn(reload: Reload): void {
    if (this.has(reload.id)) return;
    this.#apply(reload);
    this.#reloads.set(reload.id, reload);
    this.#hostCount += reload.hosts?.length ?? 0;
    if (this.#hostCount > MAX_HOSTS_REMEMBERED) this.#forgetHostsOfLargest();
  }

  /** As many of the latest reloads as suit a value that is read every few seconds. */
  recent(): Reload[] {
    const recent: Reload[] = [];
    let room = HEAD_HOSTS;
    for (const reload of this.all().slice(-HEAD_RELOADS).reverse()) {
      const size = reload.hosts?.length ?? 0;
      if (size > room || reload.isWidened) continue;
      room -= size;
      recent.push(reload);
    }
    return recent;
  }

  /** Whether, by this clock, the store should have let the reload expire. */
  isAged(reload: Reload, now: number): boolean {
    return now - reload.at > this.#storedForMs + HOUR_MS;
  }

  hasAged(now: number): boolean {
    return this.all().some((reload) => this.isAged(reload, now));
  }

  /** Forgets aged reloads, but only on the store's word: one that it still lists was dated by a slow clock. */
  prune(listed: ReadonlySet<string>, now: number): void {
    for (const reload of this.all().filter((candidate) => this.isAged(candidate, now))) {
      if (listed.has(reload.id)) {
        this.#reloads.set(reload.id, { ...reload, at: now });
      } else {
        this.#reloads.delete(reload.id);
        this.#hostCount -= reload.hosts?.length ?? 0;
      }
    }
  }

  /** Bounds the log. Data that has missed such a reload is then dropped whole, which is slower but safe. */
  #forgetHostsOfLargest(): void {
    const largestFirst = this.all().sort((a, b) => (b.hosts?.length ?? 0) - (a.hosts?.length ?? 0));
    for (const reload of largestFirst) {
      if (this.#hostCount <= MAX_HOSTS_REMEMBERED / 2) return;
      this.#hostCount -= reload.hosts?.length ?? 0;
      this.#reloads.set(reload.id, { ...reload, hosts: null, isWidened: true });
    }
  }
}
