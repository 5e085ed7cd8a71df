import type { ListedSource } from "../mapping/contracts.ts";
import { UnavailableError } from "../mapping/errors.ts";
import type { RackMap } from "../topology/rack-map.ts";
import { isSameMap } from "./plan.ts";
import { KEPT_ENTRIES, type MapRepository } from "./repository.ts";
import { contentOf, entryOf, type Publication, publicationOf, textOf } from "./stored-format.ts";

/** The published maps in a repository. Any failure of the repository is an UnavailableError. */
export class History {
  readonly #repository: MapRepository;

  constructor(repository: MapRepository) {
    this.#repository = repository;
  }

  /** Newest first. */
  list(limit = KEPT_ENTRIES): Promise<Publication[]> {
    return this.#ask(async (repository) => (await repository.newest(limit)).map(publicationOf));
  }

  async latest(): Promise<Publication | undefined> {
    return (await this.list(1))[0];
  }

  /** The map in rackmap's own format. */
  text({ sequence }: Publication): Promise<ReadableStream<Uint8Array>> {
    return this.#ask(async (repository) => textOf(await repository.read(sequence)));
  }

  /** If `inMemory` is that map, no second copy is read. */
  async map(publication: Publication, inMemory?: RackMap): Promise<RackMap> {
    if (inMemory && isSameMap(publication, inMemory)) return inMemory;
    const { readWholeMap } = await import("../formats/readers/rackmap.ts");
    const text = await this.text(publication);
    return readWholeMap(text).catch((error: Error) => {
      throw new UnavailableError(`the stored map ${publication.version} cannot be read: ${error.message}`);
    });
  }

  /** Returns false if another publication took its place in the sequence. */
  async add(publication: Publication, map: RackMap): Promise<boolean> {
    const entry = entryOf(publication);
    try {
      return await this.#ask((repository) => repository.append(entry, contentOf(map)));
    } catch (error) {
      // The write may have gone through, with only its answer lost.
      const { message } = error as Error;
      const entries = await this.#repository.newest(KEPT_ENTRIES).catch(() => undefined);
      if (entries?.some(({ record }) => record === entry.record)) return true;
      throw new UnavailableError(entries ? message : `${message}; the history will show if it took the map`);
    }
  }

  /** The latest map, as one more listed source. */
  asSource(): ListedSource {
    const { description, identity } = this.#repository;
    return {
      description: `maps published to ${description}`,
      identity: JSON.stringify(["published", identity]),
      // Each map was checked when it was published.
      isTrusted: true,
      list: async ({ etag: known }) => {
        const latest = await this.latest();
        if (!latest) throw new Error("no map has been published yet; run rackmap publish");
        const etag = `${latest.version} ${latest.time}`;
        if (etag === known) return "unchanged";
        // Unlike the entry's number, its time keeps growing after the repository is restored from a backup.
        return { map: await this.map(latest), etag, sequence: Date.parse(latest.time) };
      },
    };
  }

  async #ask<T>(work: (repository: MapRepository) => Promise<T>): Promise<T> {
    try {
      return await work(this.#repository);
    } catch (error) {
      throw new UnavailableError(`the repository of published maps failed: ${(error as Error).message}`);
    }
  }
}
