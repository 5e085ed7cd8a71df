import type { Resolution } from "../topology/resolution.ts";

export interface Failure {
  readonly event: "source_failure" | "dns_failure" | "store_failure";
  readonly operation: string;
  readonly detail: string;
}

/** Counts this instance's work and passes its failures on. The mapping itself never logs. */
export class Monitor {
  readonly counters = {
    lookups: 0,
    hosts: 0,
    unknown: 0,
    stale: 0,
    failed: 0,
    reloads: 0,
    sourceCalls: 0,
    sourceFailures: 0,
    dnsCalls: 0,
    dnsFailures: 0,
    storeCalls: 0,
    storeFailures: 0,
  };
  readonly #onFailure: ((failure: Failure) => void) | undefined;

  constructor(onFailure?: (failure: Failure) => void) {
    this.#onFailure = onFailure;
  }

  resolved({ racks, unknown, stale, failed }: Resolution): void {
    const { counters } = this;
    counters.lookups++;
    counters.hosts += racks.length;
    counters.unknown += unknown.length;
    counters.stale += stale.length;
    counters.failed += failed.length;
  }

  /** Records a failure, and returns its cause as text. */
  failed(party: "source" | "dns" | "store", operation: string, error: unknown): string {
    const detail = error instanceof Error ? error.message : String(error);
    this.counters[`${party}Failures`]++;
    this.#onFailure?.({ event: `${party}_failure`, operation, detail });
    return detail;
  }
}
