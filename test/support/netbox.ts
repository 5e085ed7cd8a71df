import { listen } from "./loopback.ts";

const V1_TOKEN = "0123456789abcdef0123456789abcdef01234567";
const V2_TOKEN = "nbt_examplekey00.examplesecret";
export const TOKENS = { v1: V1_TOKEN, v2: V2_TOKEN };

const named = (name) => (name ? { id: 1, name, slug: name.toLowerCase().replaceAll(" ", "-") } : null);

/** A device as NetBox lists it. `rack` is `[id, name]`. */
export function device(id, name, { site = "dc1", location, rack, primary, ...more } = {}) {
  return {
    id,
    name,
    site: named(site),
    location: named(location),
    rack: rack ? { id: rack[0], name: rack[1] } : null,
    primary_ip4: primary ? { id, address: primary } : null,
    primary_ip6: null,
    status: { value: "active", label: "Active" },
    tenant: null,
    custom_fields: {},
    ...more,
  };
}

export function virtualMachine(id, name, deviceId) {
  return { id, name, device: deviceId ? { id: deviceId } : null, primary_ip4: null, primary_ip6: null };
}

/** An address on an interface of `{ device: id }` or `{ virtualMachine: id }`, or on none. */
export function address(id, text, owner, dnsName = "") {
  const parent = owner?.device
    ? { device: { id: owner.device } }
    : { virtual_machine: { id: owner?.virtualMachine } };
  return {
    id,
    address: text,
    dns_name: dnsName,
    assigned_object: owner ? { id, name: "eth0", ...parent } : null,
  };
}

/**
 * A stand-in for NetBox's REST API: tokens, silent page caps, `fields`, a few filters, and an order that is
 * unstable without `ordering=id`. `netbox.before(url, response)` runs first, and returns true if it answered.
 */
export async function startNetbox({
  devices = [],
  virtualMachines = [],
  addresses = [],
  maxPageSize = 1000,
  base = "",
}) {
  const lists = {
    [`${base}/api/dcim/devices/`]: devices,
    [`${base}/api/virtualization/virtual-machines/`]: virtualMachines,
    [`${base}/api/ipam/ip-addresses/`]: addresses,
  };
  const netbox = await listen(async (request, response) => {
    const url = new URL(request.url, netbox.url);
    const query = url.searchParams;
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (await netbox.before?.(url, response)) return;
    if (![`Token ${V1_TOKEN}`, `Bearer ${V2_TOKEN}`].includes(request.headers.authorization)) {
      return send(403, { detail: "Authentication credentials were not provided." });
    }
    if (!lists[url.pathname]) return send(404, { detail: "Not found." });
    if (query.has("start") && query.has("ordering")) return send(400, { detail: "start excludes ordering" });

    const rows = lists[url.pathname]
      .filter((row) => !query.has("site") || query.getAll("site").includes(row.site?.slug))
      .filter((row) => !query.has("assigned_to_interface") || row.assigned_object !== null);
    const offset = Number(query.get("offset") ?? 0);
    const limit = Math.min(Number(query.get("limit") ?? 50) || maxPageSize, maxPageSize);
    const direction = query.get("ordering") === "id" || offset === 0 ? 1 : -1;
    const fields = query.get("fields")?.split(",");
    const results = rows
      .sort((a, b) => direction * (a.id - b.id))
      .slice(offset, offset + limit)
      .map((row) => Object.fromEntries(Object.entries(row).filter(([key]) => fields?.includes(key) ?? true)));
    query.set("offset", offset + limit);
    send(200, {
      count: rows.length,
      next: offset + limit < rows.length ? url.href : null,
      previous: null,
      results,
    });
  });
  return netbox;
}

/** `count` devices, 40 to a rack, each with a management address and a data address that has a DNS name. */
export function fleet(count) {
  const ids = Array.from({ length: count }, (_, index) => index + 1);
  const ip = (network, id) => `10.${network}.${id >> 8}.${id & 255}/16`;
  const rackOf = (id) => [Math.ceil(id / 40), `r${Math.ceil(id / 40)}`];
  return {
    devices: ids.map((id) => device(id, `dn${id}`, { rack: rackOf(id), primary: ip(0, id) })),
    addresses: ids.flatMap((id) => [
      address(2 * id - 1, ip(0, id), { device: id }),
      address(2 * id, ip(1, id), { device: id }, `dn${id}.example.com`),
    ]),
  };
}
