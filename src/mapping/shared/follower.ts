import type { Clock } from "../clock.ts";
import type { RackCache } from "../tier.ts";
import type { Reload, ReloadLog } from "./reload-log.ts";
import { fingerprint, type Snapshot, seal, unseal } from "./snapshot.ts";
import { HEAD, RELOADS, SNAPSHOT, type StoreLink, succeeds } from "./store-client.ts";

/** KV's lists can be 60 s late. */
const LIST_LAG_MS = 100_000;

/**
 * Brings what other instances have stored into this one.
 *
 * Each reload has a key of its own and then overwrites the head. Two that overlap leave only one head, so a
 * new head makes us list the keys, at once and again when a late list must have caught up. Only then is the
 * head settled: nothing before it is missing, and an instance that starts from our snapshot need not list.
 */
export class Follower {
  /** Whether the stored snapshot lacks a reload, or the news that the head has settled. */
  unsaved = false;
  /** Of the stored snapshot, when it was last read. */
  snapshotLength = 0;

  readonly #link: StoreLink;
  readonly #log: ReloadLog;
  readonly #cache: RackCache;
  readonly #clock: Clock;
  #head: string | undefined;
  #isListDue = false;
  #settlesAt: number | undefined;
  /** Reloads known only by id. */
  #unread = new Set<string>();
  #mergedFingerprint: string | undefined;

  constructor(link: StoreLink, log: ReloadLog, cache: RackCache, clock: Clock) {
    this.#link = link;
    this.#log = log;
    this.#cache = cache;
    this.#clock = clock;
  }

  get settlesAt(): number | undefined {
    return this.#settlesAt;
  }

  /** Applies new reloads and, if asked, merges the snapshot. Throws if the store cannot be read. */
  async read({ withSnapshot, withList }: { withSnapshot: boolean; withList?: boolean }): Promise<void> {
    const [headText = null, snapshotText] = await this.#link.getMany(
      withSnapshot ? [HEAD, SNAPSHOT] : [HEAD],
    );
    const snapshot = snapshotText === undefined ? undefined : this.#openSnapshot(snapshotText);
    if (headText !== null) this.#follow(headText);
    if (snapshot) this.#learnFrom(snapshot);
    if (withList) this.#isListDue = true;
    await succeeds(this.#readMissingReloads());
    if (snapshot) this.#merge(snapshot, fingerprint(snapshotText as string));
  }

  /** All that this instance knows, ready to store. */
  sealSnapshot(): string {
    const text = seal("snapshot", {
      cache: this.#cache.pack(this.#clock.now()),
      reloads: this.#log.all(),
      settledHead: this.#settledHead(),
    });
    this.#mergedFingerprint = fingerprint(text);
    return text;
  }

  /** Undefined if there is nothing new to merge. Corrupt counts as absent. */
  #openSnapshot(text: string | null): Snapshot | undefined {
    this.snapshotLength = text?.length ?? 0;
    if (text !== null && fingerprint(text) === this.#mergedFingerprint) return undefined;
    const snapshot = text === null ? undefined : unseal("snapshot", text);
    if (text !== null && !snapshot) this.#link.reportCorrupt(SNAPSHOT);
    if (!snapshot && this.#cache.map.size > 0) this.unsaved = true;
    return snapshot;
  }

  #follow(text: string): void {
    const head = unseal("head", text);
    const id = head?.id ?? fingerprint(text);
    this.#learnCopies(head?.reloads ?? []);
    if (id === this.#head) return;
    if (!head) this.#link.reportCorrupt(HEAD);
    else if (!this.#log.has(id)) this.#unread.add(id);
    this.#head = id;
    this.#isListDue = true;
    this.#settlesAt = this.#clock.now() + LIST_LAG_MS;
  }

  #learnFrom(snapshot: Snapshot): void {
    if (!this.#learnCopies(snapshot.reloads)) {
      this.#isListDue = true;
    } else if (snapshot.settledHead === this.#head && this.#settlesAt !== undefined) {
      this.#isListDue = false;
      this.#settlesAt = undefined;
    }
  }

  /** Says whether it took them all. An aged copy may be of a reload long since applied and forgotten. */
  #learnCopies(reloads: readonly Reload[]): boolean {
    const now = this.#clock.now();
    const current = reloads.filter((reload) => !this.#log.isAged(reload, now));
    for (const reload of current) this.#log.learn(reload);
    return current.length === reloads.length;
  }

  async #readMissingReloads(): Promise<void> {
    const now = this.#clock.now();
    const settlesAt = this.#settlesAt;
    const isSettling = settlesAt !== undefined && now >= settlesAt;
    if (this.#isListDue || isSettling || this.#log.hasAged(now)) {
      const head = this.#head;
      const listed = new Set(await this.#link.reloadIds());
      this.#log.prune(listed, now);
      // A head that arrived meanwhile needs lists of its own.
      const isCurrent = head === this.#head;
      this.#unread = isSettling && isCurrent ? listed : new Set([...this.#unread, ...listed]);
      if (isCurrent) this.#isListDue = false;
    }
    await this.#readUnread();
    if (this.#unread.size > 0 && (isSettling || this.#settlesAt === undefined)) {
      this.#settlesAt = now + LIST_LAG_MS;
    } else if (isSettling && settlesAt === this.#settlesAt) {
      this.#settlesAt = undefined;
      this.unsaved = true;
    }
  }

  async #readUnread(): Promise<void> {
    const ids = [...this.#unread].filter((id) => !this.#log.has(id));
    const texts = ids.length > 0 ? await this.#link.getMany(ids.map((id) => RELOADS + id)) : [];
    for (const [index, id] of ids.entries()) {
      const text = texts[index] ?? null;
      if (text === null) continue;
      const reload = unseal("reload", text);
      if (!reload) this.#link.reportCorrupt("reload");
      // One that cannot be read may have been about any host.
      this.#log.learn(reload ?? { id, at: this.#clock.now(), hosts: null });
    }
    this.#unread = new Set([...this.#unread].filter((id) => !this.#log.has(id)));
  }

  /** The snapshot's writer may not have known of a reload, and so may have written the old rack back. */
  #merge(snapshot: Snapshot, snapshotFingerprint: string): void {
    const applied = new Set(snapshot.reloads.map((reload) => reload.id));
    const missed = this.#log.all().filter((reload) => !applied.has(reload.id));
    this.#cache.merge(snapshot.cache, missed, this.#clock.now());
    this.#mergedFingerprint = snapshotFingerprint;
    const settledHead = this.#settledHead();
    this.unsaved = missed.length > 0 || (settledHead !== undefined && settledHead !== snapshot.settledHead);
  }

  #settledHead(): string | undefined {
    return this.#settlesAt === undefined ? this.#head : undefined;
  }
}
