import { type ReadOptions, readMap } from "../formats/read-map.ts";
import type { ListedSource } from "../mapping/contracts.ts";
import { MAX_MAP_BYTES } from "../topology/limits.ts";
import { identityOf } from "./read-options-identity.ts";
import { Upstream, type UpstreamOptions } from "./upstream.ts";

const NOT_MODIFIED = 304;

/** A map at a URL, in any format that `readMap` knows. */
export function fileSource(options: UpstreamOptions & ReadOptions): ListedSource {
  const upstream = new Upstream(options);
  return {
    description: `file ${upstream.description}`,
    identity: JSON.stringify(["file", upstream.identity, ...identityOf(options)]),
    list: ({ etag, signal }) =>
      upstream.call({ headers: etag ? { "if-none-match": etag } : {}, signal }, async (response) => {
        if (etag && response.status === NOT_MODIFIED) return "unchanged";
        upstream.expectOk(response);
        const { map } = await readMap(upstream.chunks(response, MAX_MAP_BYTES), options);
        return { map, etag: response.headers.get("etag") ?? undefined };
      }),
  };
}
