import * as v from "valibot";
import { RackTemplate } from "../formats/rack-template.ts";
import type { ListedSource } from "../mapping/contracts.ts";
import { hostKey, interfaceKey } from "../topology/host-key.ts";
import { MapBuilder } from "../topology/map-builder.ts";
import { quote } from "../topology/map-error.ts";
import type { Place, RackMap } from "../topology/rack-map.ts";
import { NetboxApi } from "./netbox/api.ts";
import { UpstreamError, type UpstreamOptions } from "./upstream.ts";

/** Reading everything again is costly, and most unknown hosts are clients that NetBox will never list. */
const UNKNOWN_TTL_SECONDS = 300;
const DEFAULT_TEMPLATE = new RackTemplate("/{site}/{location}/{rack}");

const Reference = v.object({ id: v.number() });
const Primary = v.nullish(v.object({ address: v.string() }));
const HOST_FIELDS = {
  id: v.number(),
  name: v.nullable(v.string()),
  primary_ip4: Primary,
  primary_ip6: Primary,
};
// Loose, because RACK_PATH may name any field.
const Device = v.looseObject({ ...HOST_FIELDS, rack: v.nullable(v.looseObject(Reference.entries)) });
const VirtualMachine = v.object({ ...HOST_FIELDS, device: v.nullish(Reference) });
const Address = v.object({
  id: v.number(),
  address: v.string(),
  dns_name: v.nullish(v.string(), ""),
  assigned_object: v.nullable(
    v.object({ device: v.nullish(Reference), virtual_machine: v.nullish(Reference) }),
  ),
});

/** A device or a virtual machine. */
interface Host {
  readonly id: number;
  readonly name: string | null;
  /** Its addresses and their DNS names. */
  readonly keys: (string | undefined)[];
  place: Place;
  readonly rackId?: number;
}

/** NetBox's devices and the virtual machines on them, by name, address and DNS name. */
export function netboxSource(options: UpstreamOptions & { token?: string; rackPath?: string }): ListedSource {
  const api = new NetboxApi(options);
  const template = options.rackPath === undefined ? DEFAULT_TEMPLATE : new RackTemplate(options.rackPath);
  return {
    description: `netbox ${api.upstream.description}`,
    identity: JSON.stringify(["netbox", api.upstream.identity, options.rackPath]),
    unknownTtlSeconds: UNKNOWN_TTL_SECONDS,
    list: async ({ signal }) => ({ map: await readInventory(api, template, signal) }),
  };
}

async function readInventory(api: NetboxApi, template: RackTemplate, signal: AbortSignal): Promise<RackMap> {
  const builder = new MapBuilder();
  const devices = await readDevices(api, template, signal);
  // A template of the user's own may mean to join racks, as /{site} does.
  if (template === DEFAULT_TEMPLATE) separateNamesakes(devices, builder);
  const virtualMachines = await readVirtualMachines(api, devices, signal);
  await readAddresses(api, devices, virtualMachines, signal);

  for (const [kind, hosts] of Object.entries({ device: devices, "virtual machine": virtualMachines })) {
    for (const { id, name, keys, place } of hosts.values()) {
      const nameKey = hostKey(name ?? "");
      if (name && nameKey === undefined) builder.warn(`${quote(name)} is not a host name`, `${kind} ${id}`);
      builder.addDistinctMachine([nameKey, ...keys], place, `${kind} ${id}`);
    }
  }
  return builder.finish();
}

async function readDevices(
  api: NetboxApi,
  template: RackTemplate,
  signal: AbortSignal,
): Promise<Map<number, Host>> {
  const paths = template.fields.map((field) => field.toLowerCase().split("."));
  const fields = [...new Set([...Object.keys(Device.entries), ...paths.map(([field]) => field as string)])];
  const unseen = new Set(template === DEFAULT_TEMPLATE ? [] : template.fields);
  const keep = (device: v.InferOutput<typeof Device>): Host => {
    const values = template.fields.map((field) => {
      const value = fieldOf(device, field);
      if (value !== undefined) unseen.delete(field);
      return value ?? "";
    });
    return { ...hostOf(device), place: template.fill(values), rackId: device.rack?.id };
  };
  const devices = await api.all(
    { path: "dcim/devices", filters: api.deviceFilters, fields, row: Device },
    keep,
    signal,
  );
  if (devices.length === 0) {
    throw new UpstreamError(
      "NetBox lists no devices: check the filters in SOURCE_URL, and what the token may view",
    );
  }
  const [missing] = unseen;
  if (missing !== undefined)
    throw new UpstreamError(`RACK_PATH names ${quote(missing)}, which no device has`);
  return byId(devices);
}

/** Only those on a listed device: the rest have no rack, or the user's filters leave them out. */
async function readVirtualMachines(
  api: NetboxApi,
  devices: ReadonlyMap<number, Host>,
  signal: AbortSignal,
): Promise<Map<number, Host>> {
  const keep = (machine: v.InferOutput<typeof VirtualMachine>): Host | undefined => {
    const device = machine.device && devices.get(machine.device.id);
    return device ? { ...hostOf(machine), place: device.place } : undefined;
  };
  const list = {
    path: "virtualization/virtual-machines",
    fields: Object.keys(VirtualMachine.entries),
    row: VirtualMachine,
  };
  return byId(await api.all(list, keep, signal));
}

/** The primary address is often for management, while Hadoop asks about another interface's. */
async function readAddresses(
  api: NetboxApi,
  devices: ReadonlyMap<number, Host>,
  virtualMachines: ReadonlyMap<number, Host>,
  signal: AbortSignal,
): Promise<void> {
  const keep = (row: v.InferOutput<typeof Address>): { host: Host; keys: Host["keys"] } | undefined => {
    const { device, virtual_machine: machine } = row.assigned_object ?? {};
    const host = machine ? virtualMachines.get(machine.id) : device && devices.get(device.id);
    return host ? { host, keys: [interfaceKey(row.address), hostKey(row.dns_name)] } : undefined;
  };
  const filters = new URLSearchParams({ assigned_to_interface: "true" });
  const list = { path: "ipam/ip-addresses", filters, fields: Object.keys(Address.entries), row: Address };
  for (const { host, keys } of await api.all(list, keep, signal)) host.keys.push(...keys);
}

/** Nested locations may share a name, and so may racks with no location. The oldest rack keeps the path. */
function separateNamesakes(devices: ReadonlyMap<number, Host>, builder: MapBuilder): void {
  const oldest = new Map<Place, number>();
  for (const { place, rackId = 0 } of devices.values()) {
    oldest.set(place, Math.min(rackId, oldest.get(place) ?? rackId));
  }
  for (const device of devices.values()) {
    if (typeof device.place !== "string" || device.rackId === oldest.get(device.place)) continue;
    const path = `${device.place}~${device.rackId}`;
    builder.problems.warnOnce(
      `two racks are both ${quote(device.place)}, so rack ${device.rackId} is ${quote(path)}`,
    );
    device.place = path;
  }
}

/** A field such as `site` or `site.slug` as text: empty if it is null, undefined if there is no such field. */
function fieldOf(device: object, field: string): string | undefined {
  let value: unknown = device;
  for (const name of field.split(".")) {
    if (value === null || typeof value !== "object") break;
    const record = value as Record<string, unknown>;
    value = record[name] === undefined ? record[name.toLowerCase()] : record[name];
  }
  if (value === null) return "";
  if (typeof value !== "object") return value === undefined ? undefined : String(value);
  const { name, model, value: choice } = value as Record<string, unknown>;
  return (name ?? model ?? choice)?.toString();
}

function hostOf(row: v.InferOutput<v.ObjectSchema<typeof HOST_FIELDS, undefined>>): Omit<Host, "place"> {
  const keys = [row.primary_ip4, row.primary_ip6].map((primary) => interfaceKey(primary?.address ?? ""));
  return { id: row.id, name: row.name, keys };
}

function byId(hosts: readonly Host[]): Map<number, Host> {
  return new Map(hosts.map((host) => [host.id, host]));
}
