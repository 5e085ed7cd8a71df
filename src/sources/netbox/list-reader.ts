import pLimit from "p-limit";
import { MAX_MAP_ENTRIES } from "../../topology/limits.ts";
import { UpstreamError } from "../upstream.ts";
import type { Filter, List, NetboxApi, Row } from "./api.ts";

/** NetBox's default MAX_PAGE_SIZE. Where that is lower it gives fewer rows, without saying so. */
const PAGE_SIZE = 1000;
/** NetBox ships with five workers, and a Worker may have six connections waiting. */
const CALLS_AT_ONCE = 4;
/** gunicorn refuses a request line of more than 4,094 bytes. */
const MAX_ID_FILTER_LENGTH = 3000;

/** Cuts a row down to what is needed of it, as soon as its page arrives. */
export type Keep<R, Kept> = (row: R) => Kept;

/** The rows of one page: neighbours in the list at the moment when it was read. */
interface Run<Kept> {
  readonly ids: readonly number[];
  readonly kept: readonly Kept[];
  /** The length of the whole list at that moment. */
  readonly count: number;
  readonly reachesEnd: boolean;
}

/** Reads whole lists for one load, within one limit on the calls in flight. */
export class ListReader {
  readonly #api: NetboxApi;
  readonly #signal: AbortSignal;
  readonly #limit = pLimit(CALLS_AT_ONCE);

  constructor(api: NetboxApi, signal: AbortSignal) {
    this.#api = api;
    this.#signal = signal;
  }

  async count(list: List<Row>): Promise<number> {
    return (await this.#run(list, () => null, 0, 1)).count;
  }

  /**
   * Every row that is in the list for the whole of the read, by id, however the list changes meanwhile.
   *
   * Pages go by offset, so that several can be asked for at once. Deleting a row shifts the later ones, and
   * one could slip between two pages. So each page starts with the last row of the one before. Where two
   * pages turn out not to meet, the rows between them are read by id, which no shift affects.
   */
  async all<R extends Row, Kept>(list: List<R>, keep: Keep<R, Kept>): Promise<Map<number, Kept>> {
    const first = await this.#run(list, keep, 0, PAGE_SIZE);
    checkLength(list, first.count);
    const size = first.ids.length;
    const later = await Promise.all(
      laterOffsets(size, first.count).map((offset) => this.#run(list, keep, offset, size)),
    );
    const rows = new Map<number, Kept>();
    let lastId = 0;
    const append = (run: Run<Kept>): void => {
      for (const [index, id] of run.ids.entries()) {
        if (id > lastId) rows.set(id, run.kept[index] as Kept);
        lastId = Math.max(id, lastId);
      }
      checkLength(list, rows.size);
    };
    const appendByIdUntil = async (...bound: Filter[]): Promise<void> => {
      for (let isDone = false; !isDone; ) {
        const after = lastId;
        const run = await this.#run(filtered(list, [["id__gt", after], ...bound]), keep, 0, PAGE_SIZE);
        append(run);
        isDone = run.reachesEnd;
        if (!isDone && lastId === after) throw lostRows(list);
      }
    };

    append(first);
    let last = first;
    for (const run of later) {
      const [firstId = 0, finalId = 0] = [run.ids[0], run.ids.at(-1)];
      if (finalId <= lastId) continue;
      if (firstId > lastId + 1) await appendByIdUntil(["id__lt", firstId]);
      append(run);
      last = run;
    }
    if (!last.reachesEnd) await appendByIdUntil();
    return rows;
  }

  /** The rows that `filter`, such as `id` or `device_id`, matches with any of `ids`. */
  async matching<R extends Row, Kept>(
    list: List<R>,
    filter: string,
    ids: Iterable<number>,
    keep: Keep<R, Kept>,
  ): Promise<Map<number, Kept>> {
    const parts = [...idFilters(filter, ids)].map((filters) => this.all(filtered(list, filters), keep));
    return new Map((await Promise.all(parts)).flatMap((rows) => [...rows]));
  }

  #run<R extends Row, Kept>(
    list: List<R>,
    keep: Keep<R, Kept>,
    offset: number,
    limit: number,
  ): Promise<Run<Kept>> {
    return this.#limit(async () => {
      this.#signal.throwIfAborted();
      const { count, results } = await this.#api.page(list, offset, limit, this.#signal);
      const ids = results.map(({ id }) => id);
      if (ids.some((id, index) => id < (ids[index - 1] ?? 0))) throw lostRows(list);
      return { ids, kept: results.map(keep), count, reachesEnd: offset + ids.length >= count };
    });
  }
}

export function filtered<R extends Row>(list: List<R>, filters: readonly Filter[]): List<R> {
  return { ...list, filters: [...(list.filters ?? []), ...filters] };
}

/** Where the pages after the first start. Each repeats one row, if it has room for another. */
function laterOffsets(size: number, count: number): number[] {
  const offsets: number[] = [];
  const step = Math.max(1, size - 1);
  if (size > 0) for (let offset = 0; offset + size < count; offset += step) offsets.push(offset + step);
  return offsets;
}

/** A filter for each id, in groups that fit in a URL. */
function* idFilters(name: string, ids: Iterable<number>): Generator<Filter[]> {
  let group: Filter[] = [];
  let length = 0;
  for (const id of new Set(ids)) {
    group.push([name, id]);
    length += `&${name}=${id}`.length;
    if (length < MAX_ID_FILTER_LENGTH) continue;
    yield group;
    [group, length] = [[], 0];
  }
  if (group.length > 0) yield group;
}

function checkLength({ path }: List<Row>, length: number): void {
  if (length > MAX_MAP_ENTRIES) {
    throw new UpstreamError(`NetBox's ${path} has ${length} rows, more than a map may hold`);
  }
}

function lostRows({ path }: List<Row>): Error {
  return new UpstreamError(`NetBox's ${path} lost or repeated rows between pages`);
}
