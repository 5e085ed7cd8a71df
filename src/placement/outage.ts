import { isAddress } from "../topology/host-key.ts";
import { enclosingKeys, matchesNothing, namedDomainKey } from "./domains.ts";
import type { Host, HostTable, Location, LocationOf } from "./hosts.ts";

interface DownHost extends Location {
  readonly name: string;
}

/** Domains and hosts that are down together. A name with no slash is taken as a host and as a site. */
export class Outage {
  readonly #names: readonly string[];
  readonly #domainKeys: ReadonlySet<string>;
  readonly #hosts: readonly DownHost[];
  readonly #machines: ReadonlySet<string>;
  readonly #isRackDown = new Map<string, boolean>();

  /** The names that `locationOf` must be able to answer for. */
  static hostNames(names: readonly string[]): string[] {
    return names.filter((name) => !name.includes("/"));
  }

  constructor(names: readonly string[], locationOf: LocationOf) {
    this.#names = names;
    this.#domainKeys = new Set(names.map(namedDomainKey));
    this.#hosts = Outage.hostNames(names)
      .map((name) => ({ name, ...locationOf(name) }))
      .filter(({ rack }) => rack !== null);
    this.#machines = new Set(this.#hosts.map(machineInRack));
  }

  covers(location: Location): boolean {
    if (location.rack === null) return false;
    const { rack } = location;
    if (!this.#isRackDown.has(rack))
      this.#isRackDown.set(
        rack,
        enclosingKeys(rack).some((key) => this.#domainKeys.has(key)),
      );
    return this.#isRackDown.get(rack) || this.#machines.has(machineInRack(location));
  }

  /**
   * Why no verdict can be given for these clusters, if none can. `mapRacks` is called only if some name is
   * neither a known host nor a domain that holds a member.
   */
  async problemWith(
    clusters: readonly HostTable[],
    mapRacks: () => Promise<readonly string[]>,
  ): Promise<string | undefined> {
    const hosts = new Set(this.#hosts.map(({ name }) => name));
    const memberRacks = clusters.flatMap((table) =>
      table.hosts.flatMap(({ location }) => location?.rack ?? []),
    );
    const others = notDomainsOf(
      memberRacks,
      this.#names.filter((name) => !hosts.has(name)),
    );
    const racks = others.length > 0 ? await mapRacks() : [];
    const [unmatched] = notDomainsOf(racks, others);
    if (unmatched !== undefined) return matchesNothing(unmatched, racks);
    return clusters.map((table) => this.#whyAmbiguous(table.hosts)).find((why) => why !== undefined);
  }

  /**
   * A down host may be one of these members under a name that the map does not pair with it: dn1 and
   * 10.0.0.1 in one rack, say. Taking that member to be up could be a false pass.
   */
  #whyAmbiguous(members: readonly Host[]): string | undefined {
    const memberMachines = new Set(members.map(({ location }) => location && machineInRack(location)));
    const downKinds = new Set(this.#hosts.map(kindInRack));
    const strangers = new Map(
      this.#hosts.filter((host) => !memberMachines.has(machineInRack(host))).map((host) => [host.rack, host]),
    );
    for (const { name, location, domain } of members) {
      const stranger = location && domain && strangers.get(location.rack);
      if (!stranger || downKinds.has(kindInRack(location))) continue;
      const other = isAddress(location.machine) ? "address" : "name";
      return `the map does not say whether ${stranger.name} is ${name}, which is in the same rack; give its ${other} as well`;
    }
    return undefined;
  }
}

function notDomainsOf(racks: readonly string[], names: readonly string[]): string[] {
  const keys = new Set([...new Set(racks)].flatMap(enclosingKeys));
  return names.filter((name) => !keys.has(namedDomainKey(name)));
}

/** Within one rack, dn1 and dn1.example.com are taken to be one machine, even if the map does not pair them. */
function machineInRack({ rack, machine }: Location): string {
  return `${rack} ${isAddress(machine) ? machine : machine.split(".", 1)[0]}`;
}

function kindInRack({ rack, machine }: Location): string {
  return `${rack} ${isAddress(machine) ? "address" : "name"}`;
}
