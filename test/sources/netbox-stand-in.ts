import { listen } from "../support/loopback.ts";

/**
 * A stand-in for NetBox's lists, for faults that a real one cannot be made to show; test/netbox has the rest.
 * `netbox.before(url, response)` runs first, and returns true if it answered.
 */
export async function startNetboxStandIn(inventory) {
  const netbox = await listen((request, response) => {
    const url = new URL(request.url, netbox.url);
    if (!netbox.before?.(url, response)) response.end(JSON.stringify(pageOf(inventory, url)));
  });
  return netbox;
}

/** What NetBox would answer to `url`. Rows must be in order of id. */
export function pageOf({ devices, addresses = [], maxPageSize = 1000 }, { pathname, searchParams }) {
  const number = (name, otherwise) => Number(searchParams.get(name) ?? otherwise);
  const lists = { "/api/dcim/devices/": devices, "/api/ipam/ip-addresses/": addresses };
  const [above, below] = [number("id__gt", 0), number("id__lt", Number.POSITIVE_INFINITY)];
  const rows = (lists[pathname] ?? []).filter(({ id }) => id > above && id < below);
  const start = number("offset");
  return { count: rows.length, results: rows.slice(start, start + Math.min(number("limit"), maxPageSize)) };
}

/** The device dnID, with 40 to a rack. */
export function device(id) {
  const rackId = Math.ceil(id / 40);
  const rack = { id: rackId, name: `r${rackId}` };
  return { id, name: `dn${id}`, site: { id: 1, name: "dc1" }, location: null, rack };
}

/** `count` devices, each with an address that has a DNS name. */
export function fleet(count) {
  const ids = Array.from({ length: count }, (_, index) => index + 1);
  const addresses = ids.map((id) => ({
    id,
    address: `10.${id >> 16}.${(id >> 8) & 255}.${id & 255}/8`,
    dns_name: `dn${id}.example.com`,
    assigned_object: { device: { id } },
  }));
  return { devices: ids.map(device), addresses };
}
