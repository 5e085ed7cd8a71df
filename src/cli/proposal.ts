// What `plan` and `publish` share: the proposed map, and the map that it would replace.
import type { RackmapClient } from "../client/client.ts";
import { isSameMap, type Plan, planOf } from "../publishing/plan.ts";
import { MapError } from "../topology/map-error.ts";
import { RackMap } from "../topology/rack-map.ts";
import { CommandError, EXIT, oneFile } from "./command.ts";
import { readMapFile, readOptions } from "./map-file.ts";

export const PROPOSAL_OPTIONS = {
  url: { type: "string" },
  source: { type: "boolean" },
  "map-format": { type: "string" },
  all: { type: "boolean" },
  markdown: { type: "boolean" },
  json: { type: "boolean" },
} as const;

export const PROPOSAL_HELP = `  --source         In place of FILE, read the source that SOURCE and SOURCE_URL name
  --url URL        The service (default: RACKMAP_URL). Its token goes in RACKMAP_TOKEN
  --map-format F   The file's format (default: MAP_FORMAT, or else told by the content)
  --all            Do not cut long lists
  --markdown       Print Markdown, for a pull request or a job summary
  --json           Print JSON`;

export interface Proposal extends Plan {
  /** Undefined if nothing has been published yet. */
  readonly before: RackMap | undefined;
  readonly after: RackMap;
}

export function propose(before: RackMap | undefined, after: RackMap, maxChangePercent?: number): Proposal {
  return { before, after, ...planOf(before ?? new RackMap(), after, maxChangePercent) };
}

/** Compares with the history's latest map, since an instance's cache may be a moment behind it. */
export async function proposeTo(client: RackmapClient, after: RackMap): Promise<Proposal> {
  const { versions, maxChangePercent } = await client.history();
  const [latest] = versions;
  const before =
    latest && (isSameMap(latest, after) ? after : (await client.map({ version: latest.version })).map);
  return propose(before, after, maxChangePercent);
}

export async function readProposedMap(
  positionals: readonly string[],
  { source, "map-format": format }: { source?: boolean; "map-format"?: string },
): Promise<RackMap> {
  if (!source) return (await readMapFile(oneFile(positionals), readOptions(format))).map;
  if (positionals.length > 0) throw new CommandError("give a file or --source, not both");
  const { listedSourceFrom } = await import("../service/sources.ts");
  const listed = listedSourceFrom({ ...process.env, MAP_FORMAT: format ?? process.env.MAP_FORMAT });
  try {
    const listing = await listed.list({ signal: new AbortController().signal });
    if (listing === "unchanged") throw new Error("it sent no map");
    return listing.map;
  } catch (error) {
    const exitCode = error instanceof MapError ? EXIT.badInput : EXIT.noAnswer;
    throw new CommandError(`${listed.description}: ${(error as Error).message}`, exitCode);
  }
}
