import { isAddress } from "../topology/host-key.ts";
import { enclosingKeys, matchesNothing, namedDomainKey } from "./domains.ts";
import type { Host, HostTable, Location, LocationOf } from "./hosts.ts";
import { type Spread, spareOf } from "./spread.ts";

interface DownHost extends Location {
  readonly name: string;
}

/** Domains and hosts that are down together. A name with no slash is taken as a host and as a site. */
export class Outage {
  readonly #names: readonly string[];
  readonly #domainKeys: ReadonlySet<string>;
  readonly #hosts: readonly DownHost[];
  readonly #machines: MachineSet;
  readonly #isRackDown = new Map<string, boolean>();
  /** Members that are up, in groups so tight that one of the down hosts more could stop them. */
  readonly #critical = new Set<Host>();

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
    this.#machines = new MachineSet(this.#hosts);
  }

  covers(location: Location): boolean {
    const { rack } = location;
    if (rack === null) return false;
    const isRackDown =
      this.#isRackDown.get(rack) ?? enclosingKeys(rack).some((key) => this.#domainKeys.has(key));
    this.#isRackDown.set(rack, isRackDown);
    return isRackDown || (this.#hosts.length > 0 && this.#machines.has(location));
  }

  /** Call it with each group that is judged, before `problemWith`. */
  observe(spread: Spread): void {
    const spare = spareOf(spread);
    if (spare < 0 || spare >= this.#hosts.length) return;
    for (const host of spread.group.members) if (host.domain) this.#critical.add(host);
  }

  /**
   * Why no verdict can be given for these clusters, if none can. `mapRacks` is called only if some name is
   * neither a known host nor a domain that holds a member.
   */
  async problemWith(
    clusters: readonly HostTable[],
    mapRacks: () => Promise<readonly string[]>,
  ): Promise<string | undefined> {
    const members = clusters.flatMap(({ hosts }) => hosts.flatMap(({ location }) => location ?? []));
    const hostNames = new Set(this.#hosts.map(({ name }) => name));
    const others = notDomainsOf(
      members.flatMap(({ rack }) => rack ?? []),
      this.#names.filter((name) => !hostNames.has(name)),
    );
    const racks = others.length > 0 ? await mapRacks() : [];
    const [unmatched] = notDomainsOf(racks, others);
    return unmatched === undefined ? this.#whyAmbiguous(members) : matchesNothing(unmatched, racks);
  }

  /**
   * A down host that is in no cluster may be a member under a name that the map does not pair with it: dn1
   * and 10.0.0.1 in one rack, say. Where that member is critical, taking it to be up could be a false pass.
   */
  #whyAmbiguous(members: readonly Location[]): string | undefined {
    const memberMachines = new MachineSet(members);
    const outsiders = this.#hosts.filter((host) => !memberMachines.has(host));
    const outsiderByRack = new Map(outsiders.map((host) => [host.rack, host]));
    const spellingsGiven = new Set(this.#hosts.map(spellingInRack));
    for (const { name, location } of this.#critical) {
      const outsider = location && outsiderByRack.get(location.rack);
      if (!outsider || spellingsGiven.has(spellingInRack(location))) continue;
      return `${outsider.name} is in no cluster, unless it is ${name} in the same rack; pair its name and address in the map, or give both`;
    }
    return undefined;
  }
}

function notDomainsOf(racks: readonly string[], names: readonly string[]): string[] {
  const keys = new Set([...new Set(racks)].flatMap(enclosingKeys));
  return names.filter((name) => !keys.has(namedDomainKey(name)));
}

/** Within one rack, dn1 is taken to be dn1.example.com, even if the map does not pair them. */
class MachineSet {
  readonly #machines = new Set<string>();
  readonly #shortNames = new Set<string>();

  constructor(locations: readonly Location[]) {
    for (const location of locations) {
      this.#machines.add(`${location.rack} ${location.machine}`);
      this.#shortNames.add(shortNameInRack(location));
    }
  }

  has(location: Location): boolean {
    const whole = `${location.rack} ${location.machine}`;
    return (
      this.#machines.has(whole) ||
      this.#shortNames.has(whole) ||
      this.#machines.has(shortNameInRack(location))
    );
  }
}

function shortNameInRack({ rack, machine }: Location): string {
  return `${rack} ${isAddress(machine) ? machine : machine.split(".", 1)[0]}`;
}

function spellingInRack({ rack, machine }: Location): string {
  return `${rack} ${isAddress(machine) ? "address" : "name"}`;
}
