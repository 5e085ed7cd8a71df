import type { ChangeCounts } from "../topology/changes.ts";
import type { CompactResolution } from "../topology/resolution.ts";
import type { HeldMap } from "./errors.ts";

export interface Failure {
  readonly event: "source_failure" | "dns_failure" | "store_failure";
  readonly operation: string;
  readonly detail: string;
}

/** What has happened to the map on this instance. */
export type MappingEvent =
  | ({
      readonly event: "map_changed";
      readonly version: string;
      /** Absent for a first map, as are the counts. */
      readonly previous?: string;
      readonly entries: number;
      readonly from: "source" | "store";
    } & Partial<ChangeCounts>)
  | ({ readonly event: "map_held"; readonly inService: string } & HeldMap)
  | {
      readonly event: "reload";
      readonly hosts: number | "all";
      /** What the source gave when the reload read it. */
      readonly version?: string;
      readonly from: "request" | "refresh" | "store";
    };

export interface Listeners {
  readonly onFailure?: (failure: Failure) => void;
  readonly onEvent?: (event: MappingEvent) => void;
}

/** Counts this instance's work, and passes failures and events on. The mapping itself never logs. */
export class Stats {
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
  readonly #listeners: Listeners;

  constructor(listeners: Listeners) {
    this.#listeners = listeners;
  }

  countLookup({ racks, unknown, stale, failed }: CompactResolution): void {
    const { counters } = this;
    counters.lookups++;
    counters.hosts += racks.length;
    counters.unknown += unknown.length;
    counters.stale += stale.length;
    counters.failed += failed.length;
  }

  /** Returns the failure's cause as text. */
  reportFailure(party: "source" | "dns" | "store", operation: string, error: unknown): string {
    const detail = error instanceof Error ? error.message : String(error);
    this.counters[`${party}Failures`]++;
    this.#listeners.onFailure?.({ event: `${party}_failure`, operation, detail });
    return detail;
  }

  report(event: MappingEvent): void {
    this.#listeners.onEvent?.(event);
  }
}
