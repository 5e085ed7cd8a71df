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

/** A device or a virtual machine. There may be 100,000 in a Worker's memory, so each is filled in, not copied. */
export interface Host {
  readonly kind: "device" | "virtual machine";
  readonly id: number;
  /** Its own id, or that of the device that it runs on. */
  readonly deviceId: number | undefined;
  readonly name: string | null;
  readonly isLive: boolean;
  /** At first only the primary ones, as its own row gives them: with no DNS name or status. */
  addresses: readonly Address[];
}

/** A name or address of a host. */
interface Claim {
  readonly key: string | undefined;
  readonly isLive: boolean;
}

export function hostOf(row: HostRow, kind: Host["kind"], deviceId: number | undefined): Host {
  const addresses = [row.primary_ip4, row.primary_ip6, row.oob_ip]
    .filter((brief) => brief != null)
    .map(({ id, address }) => addressOf({ id, address, dns_name: "" }));
  return { kind, id: row.id, deviceId, name: row.name, isLive: isLive(row), addresses };
}

export function addressOf(row: AddressRow): Address {
  return { id: row.id, key: interfaceKey(row.address), dnsName: hostKey(row.dns_name), isLive: isLive(row) };
}

/** Where hosts share a name or an address, those that are not live give it up to those that are. */
export function addHosts(
  builder: MapBuilder,
  hosts: readonly Host[],
  placeOf: (deviceId: Host["deviceId"]) => Place,
): void {
  const notLive = keysWhere(hosts, ({ isLive }) => !isLive);
  const givenUp = keysWhere(hosts, ({ key, isLive }) => isLive && notLive.has(key));
  for (const host of hosts) {
    const origin = `${host.kind} ${host.id}`;
    if (host.name && !nameKey(host.name)) builder.warn(`${quote(host.name)} is not a host name`, origin);
    const keys = claimsOf(host).map(({ key, isLive }) => (isLive || !givenUp.has(key) ? key : undefined));
    builder.addDistinctMachine(keys, placeOf(host.deviceId), origin);
  }
}

function keysWhere(hosts: readonly Host[], matches: (claim: Claim) => boolean): Set<Claim["key"]> {
  const keys = new Set<Claim["key"]>();
  for (const host of hosts) for (const { key } of claimsOf(host).filter(matches)) keys.add(key);
  return keys;
}

function claimsOf(host: Host): Claim[] {
  const claims = [{ key: nameKey(host.name ?? ""), isLive: host.isLive }];
  for (const address of host.addresses) {
    const isLive = host.isLive && address.isLive;
    claims.push({ key: address.key, isLive }, { key: address.dnsName, isLive });
  }
  return claims;
}

/** In a device's name, "shelf:2" is not the host "shelf" and a port. */
function nameKey(name: string): string | undefined {
  const key = hostKey(name);
  return key !== undefined && name.includes(":") && !isAddress(key) ? undefined : key;
}

function isLive({ status }: Pick<HostRow, "status">): boolean {
  return !NOT_LIVE.has(status?.value ?? "");
}
