import { RackmapClient } from "../client/client.ts";
import { CommandError } from "./command.ts";
import { nodeFetch } from "./node-fetch.ts";

/** Where a command gets the true racks: a service, or a map file. */
export type RacksProvider = Pick<RackmapClient, "resolve" | "placement" | "topology">;

export const PROVIDER_OPTIONS = {
  url: { type: "string" },
  map: { type: "string" },
  json: { type: "boolean" },
} as const;

export const PROVIDER_HELP = `  --url URL        The service (default: RACKMAP_URL). Its token goes in RACKMAP_TOKEN
  --map FILE       Use this map, and no service
  --json           Print JSON`;

export async function racksProvider({ url, map }: { url?: string; map?: string }): Promise<RacksProvider> {
  if (map === undefined) return serviceClient(url, ", or a map file with --map");
  if (url !== undefined) throw new CommandError("give --url or --map, not both");
  return (await import("./local-provider.ts")).localProvider(map);
}

export function serviceClient(url = process.env.RACKMAP_URL, otherwise = ""): RackmapClient {
  if (!url) throw new CommandError(`name the service with --url or RACKMAP_URL${otherwise}`);
  try {
    return new RackmapClient({ url, token: process.env.RACKMAP_TOKEN?.trim(), fetch: nodeFetch });
  } catch (error) {
    throw new CommandError((error as Error).message);
  }
}
