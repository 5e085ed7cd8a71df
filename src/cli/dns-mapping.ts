import { CachedDNSToSwitchMapping } from "../mapping/cached-mapping.ts";
import { systemDns } from "../node/system-dns.ts";
import { readSettings } from "../service/settings.ts";
import { dnsFrom } from "../service/sources.ts";
import type { RackMap } from "../topology/rack-map.ts";

/** The service's own mapping over one map, which finds a name that the map lacks by its addresses. */
export function mappingWithDns(map: RackMap, dnsUrl: string, defaultRack?: string): CachedDNSToSwitchMapping {
  return new CachedDNSToSwitchMapping({
    source: { description: "a map file", identity: "a map file", list: async () => ({ map }) },
    dns: dnsFrom(readSettings({ DNS_URL: dnsUrl }), { systemDns }),
    defaultRack,
  });
}
