import { ABSENT } from "../topology/byte-index.ts";
import { isAddress } from "../topology/host-key.ts";
import type { HostList } from "../topology/host-list.ts";
import { fallbackRack } from "../topology/rack.ts";
import { isFault } from "../topology/rack-map.ts";
import type { Resolution } from "../topology/resolution.ts";
import { REFRESH_AT } from "./freshness.ts";
import type { Answer, Inquiry } from "./inquiry.ts";
import type { Addresses } from "./memory/dns.ts";
import { WHOLE_MAP } from "./memory/whole-map.ts";
import type { RackCache } from "./tier.ts";

const UNKNOWN: Answer<string> = { value: null, stale: false };

export interface LookupParts {
  readonly cache: RackCache;
  readonly racks: Inquiry<string>;
  readonly dns: Inquiry<Addresses> | undefined;
  readonly defaultRack: string | undefined;
  readonly fresh: boolean;
}

/** Reads the answers for one request's hosts, as they stand at one moment. */
export class Lookup {
  /** Whether the last reading met an entry that is due for refresh. */
  sawDueEntry = false;
  readonly #hosts: HostList;
  readonly #parts: LookupParts;

  constructor(hosts: HostList, parts: LookupParts) {
    this.#hosts = hosts;
    this.#parts = parts;
  }

  read(now: number): Resolution {
    const { cache, fresh } = this.#parts;
    const { map } = cache;
    const hosts = this.#hosts;
    const dueAt = fresh ? Number.POSITIVE_INFINITY : now - cache.lifetimes.found * REFRESH_AT;
    const racks = new Array<string | null>(hosts.length);
    const slots = map.matchAll(hosts);
    const others: number[] = [];
    this.sawDueEntry = false;
    // A young entry with a rack, which nearly every host has, needs no more thought.
    for (let index = 0; index < racks.length; index++) {
      const slot = slots[index] as number;
      const place = map.placeAt(slot);
      if (typeof place === "string" && cache.use(slot) > dueAt) {
        racks[index] = place;
      } else {
        if (typeof place === "string") this.sawDueEntry = true;
        others.push(index);
      }
    }
    return others.length === 0
      ? { racks, unknown: [], stale: [], failed: [] }
      : this.#complete(racks, others, now);
  }

  #complete(racks: (string | null)[], indexes: readonly number[], now: number): Resolution {
    const { cache, defaultRack } = this.#parts;
    const fallback = defaultRack ?? fallbackRack(cache.depth ?? 1);
    const [unknown, stale, failed] = [new Set<string>(), new Set<string>(), new Set<string>()];
    let cause: string | undefined;
    for (const index of indexes) {
      const host = this.#hosts.at(index);
      const key = this.#hosts.keyAt(index);
      const answer = key === null ? UNKNOWN : this.#answerFor(key, now);
      if (isFault(answer)) {
        racks[index] = null;
        failed.add(host);
        cause ??= answer.fault;
      } else {
        racks[index] = answer.value ?? fallback;
        if (answer.value === null) unknown.add(host);
        else if (answer.stale) stale.add(host);
      }
    }
    const isGuessed = unknown.size > 0 && defaultRack === undefined && cache.depth === undefined;
    // A listed map's depth can be had, even if no host in this request needed the map.
    if (isGuessed && cache.isListed) this.#parts.racks.ask(WHOLE_MAP, now, true);
    return { racks, unknown: [...unknown], stale: [...stale], failed: [...failed], cause, isGuessed };
  }

  /** A name's own entry wins, then its address. */
  #answerFor(key: string, now: number): Answer<string> {
    const { racks, dns } = this.#parts;
    if (!dns || isAddress(key)) return racks.ask(key, now);

    // A name that is found by its address is a found host, so the lack of its own entry lasts as long.
    const own = racks.ask(key, now, true);
    if (isFault(own) || own.value !== null) return own;
    const byAddress = this.#answerByAddress(key, dns, now);
    if (isFault(byAddress) || byAddress.value === null) {
      const confirmed = racks.ask(key, now);
      return isFault(confirmed) || confirmed.value !== null ? confirmed : byAddress;
    }
    return { value: byAddress.value, stale: byAddress.stale || own.stale };
  }

  #answerByAddress(name: string, dns: Inquiry<Addresses>, now: number): Answer<string> {
    const { racks, cache } = this.#parts;
    const resolved = dns.ask(name, now);
    if (isFault(resolved)) return resolved;
    const addresses = resolved.value ?? [];
    const listed = addresses.filter((address) => cache.map.slotOf(address) !== ABSENT);

    const found = new Set<string>();
    let stale = resolved.stale;
    // An address's own entry wins over another's subnet.
    for (const address of listed.length > 0 && cache.map.hasSubnets ? listed : addresses) {
      const answer = racks.ask(address, now, true);
      if (isFault(answer)) return answer;
      if (answer.value !== null) found.add(answer.value);
      stale ||= answer.stale;
    }
    const [rack, other] = found;
    if (other !== undefined) return { fault: `${name} has addresses in both ${rack} and ${other}` };
    if (rack !== undefined) return { value: rack, stale };
    if (resolved.stale) return { fault: `DNS could not confirm the addresses of ${name}` };
    // Nothing was found, so each "no rack" must be recent.
    const confirmed = addresses.map((address) => racks.ask(address, now));
    return confirmed.find((answer) => isFault(answer) || answer.value !== null) ?? UNKNOWN;
  }
}
