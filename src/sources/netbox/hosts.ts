// Devices and virtual machines, and the names and addresses that each is found by.
import { hostKey, interfaceKey, isAddress } from "../../topology/host-key.ts";
import type { MapBuilder } from "../../topology/map-builder.ts";
import { quote } from "../../topology/map-error.ts";
import type { Place } from "../../topology/place.ts";
import type { AddressRow, HostRow } from "./lists.ts";

/** NetBox's own statuses for what is not in service. A status that a site has added counts as live. */
const NOT_LIVE = new Set([
  ...["planned", "staged", "inventory", "offline", "paused", "failed", "decommissioning"],
  ...["reserved", "deprecated"],
]);

export interface Address {
  readonly id: number;
  readonly key: string | undefined;
  readonly dnsName: string | undefined;
  readonly isLive: boolean;
}

/** A device or a virtual machine. */
export interface Host {
  readonly name: string | null;
  readonly isLive: boolean;
  /** As the host's own row gives them: with no DNS name or status. */
  readonly primaryAddresses: readonly Address[];
}

export interface PlacedHost {
  readonly host: Host;
  readonly addresses: readonly Address[];
  readonly place: Place;
  /** For messages, as in "device 12". */
  readonly origin: string;
}

/** A name or address of a host. */
interface Claim {
  readonly key: string | undefined;
  readonly isLive: boolean;
}

export function hostOf(row: HostRow): Host {
  const primaryAddresses = [row.primary_ip4, row.primary_ip6, row.oob_ip].flatMap((brief) =>
    brief ? addressOf({ id: brief.id, address: brief.address, dns_name: "" }) : [],
  );
  return { name: row.name, isLive: isLive(row), primaryAddresses };
}

export function addressOf(row: AddressRow): Address {
  return { id: row.id, key: interfaceKey(row.address), dnsName: hostKey(row.dns_name), isLive: isLive(row) };
}

/** Where hosts share a name or an address, those that are not live give it up to those that are. */
export function addHosts(builder: MapBuilder, hosts: readonly PlacedHost[]): void {
  const liveKeys = new Set<Claim["key"]>();
  for (const placed of hosts) for (const { key, isLive } of claimsOf(placed)) if (isLive) liveKeys.add(key);
  for (const placed of hosts) {
    const { host, place, origin } = placed;
    if (host.name && !nameKey(host.name)) builder.warn(`${quote(host.name)} is not a host name`, origin);
    const keys = claimsOf(placed).map(({ key, isLive }) => (isLive || !liveKeys.has(key) ? key : undefined));
    builder.addDistinctMachine(keys, place, origin);
  }
}

function claimsOf({ host, addresses }: PlacedHost): Claim[] {
  const ofAddresses = addresses.flatMap(({ key, dnsName, isLive }) =>
    [key, dnsName].map((key) => ({ key, isLive: host.isLive && isLive })),
  );
  return [{ key: nameKey(host.name ?? ""), isLive: host.isLive }, ...ofAddresses];
}

/** In a device's name, "shelf:2" is not the host "shelf" and a port. */
function nameKey(name: string): string | undefined {
  const key = hostKey(name);
  return key !== undefined && name.includes(":") && !isAddress(key) ? undefined : key;
}

function isLive({ status }: Pick<HostRow, "status">): boolean {
  return !NOT_LIVE.has(status?.value ?? "");
}
