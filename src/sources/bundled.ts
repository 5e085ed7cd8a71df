import { type ReadOptions, readMap } from "../formats/read-map.ts";
import type { ListedSource } from "../mapping/contracts.ts";
import { identityOf } from "./read-options-identity.ts";

/** The text cannot change, and another text has another identity, so one tag serves. */
const ETAG = "bundled";

/** A map that ships with the program. */
export function bundledSource(text: string, options: ReadOptions = {}): ListedSource {
  return {
    description: "bundled map",
    identity: `${JSON.stringify(["bundled", ...identityOf(options)])}${text}`,
    // Deploying it was deliberate.
    isTrusted: true,
    async list({ etag }) {
      if (etag === ETAG) return "unchanged";
      const { map } = await readMap([new TextEncoder().encode(text)], options);
      return { map, etag: ETAG };
    },
  };
}
