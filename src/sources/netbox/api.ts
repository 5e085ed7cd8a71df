import pMap from "p-map";
import * as v from "valibot";
import { MAX_MAP_ENTRIES, MAX_TREE_MAP_BYTES } from "../../topology/limits.ts";
import { Upstream, UpstreamError, type UpstreamOptions } from "../upstream.ts";

/** NetBox's default MAX_PAGE_SIZE. It gives fewer, without saying so, where that is lower. */
const PAGE_SIZE = 1000;
/** NetBox ships with five workers, and a Worker may have six connections waiting. */
const PAGES_AT_ONCE = 4;
/** What follows NetBox's root in the URL of its API, or of its list of devices on the web. */
const AFTER_ROOT = /(?:\/api)?(?:\/dcim(?:\/devices)?)?\/*$/;
/** Parameters of a pasted URL that shape the reply rather than choose devices. */
const NOT_FILTERS =
  "limit offset start ordering brief fields omit exclude format export page per_page sort".split(" ");

/** One of NetBox's lists, and what is wanted of it. */
export interface List<Row> {
  readonly path: string;
  readonly filters?: URLSearchParams;
  readonly fields: readonly string[];
  readonly row: v.GenericSchema<unknown, Row>;
}

interface Page<Row> {
  readonly count: number;
  readonly results: readonly Row[];
}

class ListChanged extends UpstreamError {}

/** NetBox's REST API: every row of a list, or an error. */
export class NetboxApi {
  readonly upstream: Upstream;
  /** The filters in the user's URL. */
  readonly deviceFilters: URLSearchParams;
  readonly #root: string;

  constructor({ token, ...options }: UpstreamOptions & { token?: string }) {
    const headers = { ...(token && { authorization: authorization(token.trim()) }), ...options.headers };
    this.upstream = new Upstream({ ...options, headers });
    const { origin, pathname, searchParams } = this.upstream.url;
    this.#root = `${origin}${pathname.replace(AFTER_ROOT, "")}/api/`;
    // The web form leaves unused filters in the URL, empty.
    const filters = [...searchParams].filter(([name, value]) => value !== "" && !NOT_FILTERS.includes(name));
    this.deviceFilters = new URLSearchParams(filters);
  }

  /** Every row in order of id, each cut down by `keep` as its page arrives. */
  async all<Row extends { id: number }, Kept>(
    list: List<Row>,
    keep: (row: Row) => Kept | undefined,
    signal: AbortSignal,
  ): Promise<Kept[]> {
    try {
      return await this.#readOnce(list, keep, signal);
    } catch (error) {
      if (error instanceof ListChanged) return await this.#readOnce(list, keep, signal);
      throw error;
    }
  }

  /**
   * Pages go by offset, so that several can be asked for at once. A row that is deleted meanwhile shifts
   * the rest, and one could slip between two pages while an insert keeps the count the same. So each page
   * starts with the last row of the one before, and any shift shows as a seam that does not match.
   */
  async #readOnce<Row extends { id: number }, Kept>(
    list: List<Row>,
    keep: (row: Row) => Kept | undefined,
    signal: AbortSignal,
  ): Promise<Kept[]> {
    const first = await this.#page(list, 0, PAGE_SIZE, signal);
    const { count } = first;
    const size = first.results.length;
    const changed = (): Error => new ListChanged(`NetBox's ${list.path} lost or repeated rows between pages`);
    if (count > MAX_MAP_ENTRIES) {
      throw new UpstreamError(`NetBox's ${list.path} has ${count} rows, more than a map may hold`);
    }
    if (size === 0 && count > 0) throw changed();

    const overlap = size > 1 ? 1 : 0;
    const offsets = [0];
    for (let end = size; end < count; end += size - overlap) offsets.push(end - overlap);
    const readPage = async (offset: number): Promise<{ ids: number[]; kept: Kept[] }> => {
      const page = offset === 0 ? first : await this.#page(list, offset, size, signal);
      if (page.count !== count) throw changed();
      const fresh = page.results.slice(offset === 0 ? 0 : overlap);
      return {
        ids: page.results.map(({ id }) => id),
        kept: fresh.map(keep).filter((row) => row !== undefined),
      };
    };
    const pages = await pMap(offsets, readPage, { concurrency: PAGES_AT_ONCE });

    const seamsMatch = pages
      .slice(1)
      .every(({ ids }, before) => !overlap || ids[0] === pages[before]?.ids.at(-1));
    if (!seamsMatch || new Set(pages.flatMap(({ ids }) => ids)).size !== count) throw changed();
    return pages.flatMap(({ kept }) => kept);
  }

  /** The reply's `next` is never followed: behind a proxy it often names the wrong scheme or host. */
  #page<Row>(list: List<Row>, offset: number, limit: number, signal: AbortSignal): Promise<Page<Row>> {
    const query = new URLSearchParams([
      ...(list.filters ?? []),
      ["ordering", "id"],
      ["limit", String(limit)],
      ["offset", String(offset)],
      ["fields", list.fields.join(",")],
      // The slowest part of a reply, where NetBox is too old to know `fields`.
      ["exclude", "config_context"],
    ]);
    const call = {
      url: `${this.#root}${list.path}/?${query}`,
      headers: { accept: "application/json" },
      signal,
    };
    return this.upstream.call(call, async (response) => {
      const where = `${list.path} at ${this.upstream.description}`;
      if (response.status !== 200) throw new UpstreamError(`${where} answered ${explain(response.status)}`);
      const schema = v.object({ count: v.pipe(v.number(), v.integer()), results: v.array(list.row) });
      const page = v.safeParse(schema, await this.upstream.json(response, MAX_TREE_MAP_BYTES), {
        abortEarly: true,
      });
      if (page.success) return page.output;
      throw new UpstreamError(
        `${where} is not a NetBox list: see ${v.getDotPath(page.issues[0]) ?? "the reply"}`,
      );
    });
  }
}

/** Tokens from NetBox 4.5 on start with "nbt_". */
function authorization(token: string): string {
  if (/^(?:token|bearer)\s/i.test(token)) return token;
  return `${token.startsWith("nbt_") ? "Bearer" : "Token"} ${token}`;
}

function explain(status: number): string {
  if (status === 400) return "400: check the filters in SOURCE_URL";
  if (status === 401 || status === 403)
    return `${status}: SOURCE_TOKEN must be valid, and allowed to view this list`;
  return status === 404 ? "404: SOURCE_URL should be NetBox's root, or its list of devices" : String(status);
}
