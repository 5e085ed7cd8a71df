import { RackmapError } from "../client/error.ts";
import { CachedDNSToSwitchMapping } from "../mapping/cached-mapping.ts";
import { encodeTopology } from "../protocol/encode-topology.ts";
import { hostsOf, placementOf } from "../protocol/placement-of.ts";
import { failureOf } from "../protocol/racks.ts";
import { readSettings } from "../service/settings.ts";
import type { Resolution } from "../topology/resolution.ts";
import { nameOf } from "./input.ts";
import { readMapFile } from "./map-file.ts";
import { tell } from "./output.ts";
import type { RacksProvider } from "./racks-provider.ts";

/** The service's own mapping over one file, with the settings that bear on its answers. */
export async function localProvider(path: string): Promise<RacksProvider> {
  const { DEFAULT_RACK, DNS_URL } = process.env;
  const settings = readSettings({ DEFAULT_RACK, DNS_URL });
  const listing = await readMapFile(path);
  if (listing.map.hasErrors) tell(`${nameOf(path)} has errors; rackmap lint lists them`);
  const mapping = new CachedDNSToSwitchMapping({
    source: { description: path, identity: path, list: async () => listing },
    // Loaded only if needed, since it brings every source and store with it.
    dns: DNS_URL
      ? (await import("../service/create-service.ts")).dnsFrom(
          settings,
          await import("../node/system-dns.ts"),
        )
      : undefined,
    defaultRack: settings.DEFAULT_RACK,
  });

  async function answered(hosts: readonly string[]): Promise<Resolution> {
    const resolution = await mapping.resolve(hosts);
    if (resolution.failed.length === 0) return resolution;
    const problem = failureOf(resolution, mapping.isSourceDown).toJSON();
    throw new RackmapError("unavailable", problem.detail, problem);
  }

  return {
    async resolve(hosts) {
      const { racks, unknown, stale, isGuessed = false } = await answered(hosts);
      return { racks: racks as string[], unknown, stale, guessed: isGuessed };
    },
    placement: async (request) =>
      placementOf(request, await answered(hostsOf(request)), (host) => mapping.machineOf(host)),
    topology: async () => JSON.parse([...encodeTopology(await mapping.getMapView())].join("")),
  };
}
