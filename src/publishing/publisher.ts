import type { ReadOptions } from "../formats/read-map.ts";
import type { ListedSource } from "../mapping/contracts.ts";
import { UnavailableError } from "../mapping/errors.ts";
import { type ChangeCounts, DEFAULT_MAX_CHANGE_PERCENT } from "../topology/changes.ts";
import { RackMap } from "../topology/rack-map.ts";
import { History } from "./history.ts";
import { isSameMap, planOf } from "./plan.ts";
import type { MapRepository } from "./repository.ts";
import { type Publication, sizeOf } from "./stored-format.ts";

export interface PublisherOptions {
  /** The MAX_CHANGE_PERCENT setting. */
  readonly maxChangePercent?: number;
  /** How uploaded files are read. */
  readonly readOptions?: ReadOptions;
}

export interface PublishOptions {
  readonly message?: string;
  /** Publishes the map even if its plan has an objection. */
  readonly accept?: boolean;
  /** Whether the map may replace this version, which is undefined before the first map. */
  readonly mayReplace?: (version: string | undefined) => boolean;
  /** The map that is in memory already. If it is the latest, no second copy is read. */
  readonly inService?: () => Promise<RackMap>;
}

export type PublishOutcome =
  | { readonly kind: "published" | "unchanged"; readonly version: string; readonly counts: ChangeCounts }
  | {
      readonly kind: "refused";
      readonly version: string;
      readonly counts: ChangeCounts;
      readonly objection: string;
    }
  /** `mayReplace` said no to `version`. */
  | { readonly kind: "conflict"; readonly version: string | undefined };

/** Each lost race means that someone else published, so only a crowd of publishers uses these up. */
const MAX_ATTEMPTS = 25;

/** Checks new maps and adds them to a repository. Give `source` to the mapping. */
export class Publisher {
  readonly history: History;
  readonly source: ListedSource;
  readonly maxChangePercent: number;
  readonly readOptions: ReadOptions;

  constructor(repository: MapRepository, options: PublisherOptions = {}) {
    this.history = new History(repository);
    this.source = this.history.asSource();
    this.maxChangePercent = options.maxChangePercent ?? DEFAULT_MAX_CHANGE_PERCENT;
    this.readOptions = options.readOptions ?? {};
  }

  /** Only the outcome "published" changes anything. Throws UnavailableError if the repository fails. */
  async publish(map: RackMap, options: PublishOptions = {}): Promise<PublishOutcome> {
    const { message = "", accept = false, mayReplace = () => true } = options;
    const { version, size: entries, hasErrors } = map;
    // After a lost race, the map is judged again beside the winner's.
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const latest = await this.history.latest();
      if (!mayReplace(latest?.version)) return { kind: "conflict", version: latest?.version };
      const before = latest ? await this.#mapToReplace(latest, options) : new RackMap();
      const { changes, objection } = planOf(before, map, this.maxChangePercent);
      const { counts } = changes;
      if (latest && isSameMap(before, map)) return { kind: "unchanged", version, counts };
      if (objection && !accept) return { kind: "refused", version, counts, objection };

      const publication = {
        ...nextAfter(latest),
        version,
        message,
        counts,
        entries,
        bytes: sizeOf(map),
        hasErrors,
      };
      if (await this.history.add(publication, map)) return { kind: "published", version, counts };
    }
    throw new UnavailableError("too many others are publishing at once");
  }

  async #mapToReplace(latest: Publication, { inService, accept }: PublishOptions): Promise<RackMap> {
    try {
      return await this.history.map(latest, await inService?.());
    } catch (error) {
      // Otherwise a stored map that is damaged or lost could never be replaced.
      if (accept && error instanceof UnavailableError) return new RackMap();
      throw error;
    }
  }
}

/** Times grow even if the last publisher's clock was ahead, since instances order maps by them. */
function nextAfter(latest: Publication | undefined): Pick<Publication, "sequence" | "time"> {
  const time = Math.max(Date.now(), latest ? Date.parse(latest.time) + 1 : 0);
  return { sequence: (latest?.sequence ?? 0) + 1, time: new Date(time).toISOString() };
}
