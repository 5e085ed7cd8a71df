import QuickLRU from "quick-lru";
import type { Dns } from "../contracts.ts";
import type { Lifetimes } from "../freshness.ts";
import type { Reload } from "../shared/reload-log.ts";
import type { Fetched, Known, Tier } from "../tier.ts";

export type Addresses = readonly string[];

const ADDRESSES_LIVE_MS = 300_000;
const NAMES_KEPT = 25_000;

/** The addresses of names. They are never stored, so each instance asks for itself. */
export class DnsCache implements Tier<Addresses> {
  readonly party = "dns";
  readonly unitsPerCall = 1;
  readonly lifetimes: Lifetimes;
  readonly #dns: Dns;
  /** Two, so that a flood of names that do not exist cannot push out those that do. */
  readonly #found = new QuickLRU<string, Known<Addresses>>({ maxSize: NAMES_KEPT });
  readonly #missing = new QuickLRU<string, Known<Addresses>>({ maxSize: NAMES_KEPT });

  constructor(dns: Dns, lifetimes: Lifetimes) {
    this.#dns = dns;
    this.lifetimes = { ...lifetimes, found: Math.min(lifetimes.found, ADDRESSES_LIVE_MS) };
  }

  unitOf(name: string): string {
    return name;
  }

  get(name: string): Known<Addresses> | undefined {
    return this.#found.get(name) ?? this.#missing.get(name);
  }

  /** The addresses last seen for a name, however old. */
  lastAddresses(name: string): Addresses {
    return (this.#found.peek(name)?.reply as Addresses | undefined) ?? [];
  }

  async fetch(names: readonly string[], signal: AbortSignal): Promise<Fetched<Addresses>> {
    const addresses = await this.#dns.addressesOf(names[0] as string, { signal });
    const reply = addresses.length > 0 ? addresses : null;
    return {
      replyFor: () => reply,
      keep: (own, loadedAt) => {
        this.drop(own);
        for (const name of own) (reply ? this.#found : this.#missing).set(name, { reply, loadedAt });
      },
    };
  }

  drop(hosts: Reload["hosts"]): void {
    for (const names of [this.#found, this.#missing]) {
      if (!hosts) names.clear();
      for (const name of hosts ?? []) names.delete(name);
    }
  }
}
