// The virtual machines on the listed devices, and the addresses of both.
import { hasStatus, type List, type Row } from "./api.ts";
import { type Address, addressOf, type Host, hostOf, type PlacedHost } from "./hosts.ts";
import { filtered, type Keep, type ListReader } from "./list-reader.ts";
import { ADDRESSES, type AddressRow, VIRTUAL_MACHINES, type VirtualMachineRow } from "./lists.ts";

/** NetBox takes about as long to look up one id in a filter as to send this many rows. */
const ROWS_PER_LOOKUP = 6;
/** A primary address is often for management, while Hadoop asks about another interface's. So all are read. */
const ASSIGNED_ADDRESSES = filtered(ADDRESSES, [["assigned_to_interface", "true"]]);
/** No row has this id. */
const NONE = 0;

interface VirtualMachine {
  readonly host: Host;
  readonly deviceId: number;
}

interface AssignedAddress extends Address {
  readonly deviceId: number;
  readonly machineId: number;
}

type ById<T> = ReadonlyMap<number, T>;

/** A device or a virtual machine, with all of its addresses. */
export interface InventoryHost extends Omit<PlacedHost, "place"> {
  /** Its own id, or that of the device that it runs on. */
  readonly deviceId: number;
}

/** With no filters every row is needed, so the lists are read side by side. */
export async function readWholeInventory(
  reader: ListReader,
  reading: Promise<ById<Host>>,
): Promise<InventoryHost[]> {
  const [devices, machines, addresses] = await Promise.all([
    reading,
    reader.all(VIRTUAL_MACHINES, machineOf),
    reader.all(ASSIGNED_ADDRESSES, assignedAddressOf),
  ]);
  return withPrimaryAddresses(reader, join(devices, onDevices(machines, devices), addresses));
}

/** Filters may choose a few devices from a large NetBox, so what is read next depends on the devices. */
export async function readFilteredInventory(
  reader: ListReader,
  reading: Promise<ById<Host>>,
): Promise<InventoryHost[]> {
  const devices = await reading;
  const machines = onDevices(
    await readOwned(reader, VIRTUAL_MACHINES, machineOf, { device_id: devices }),
    devices,
  );
  const owners = { device_id: devices, virtual_machine_id: machines };
  const addresses = await readOwned(reader, ASSIGNED_ADDRESSES, assignedAddressOf, owners);
  return withPrimaryAddresses(reader, join(devices, machines, addresses));
}

/** The rows that belong to these owners: asked for by id, or with the rest of the list if that is quicker. */
async function readOwned<R extends Row, Kept>(
  reader: ListReader,
  list: List<R>,
  keep: Keep<R, Kept>,
  ownersByFilter: Record<string, ById<unknown>>,
): Promise<Map<number, Kept>> {
  const filters = Object.entries(ownersByFilter);
  const lookups = filters.reduce((sum, [, owners]) => sum + owners.size, 0);
  if (lookups * ROWS_PER_LOOKUP >= (await reader.count(list))) return reader.all(list, keep);
  try {
    const parts = filters.map(([filter, owners]) => reader.matching(list, filter, owners.keys(), keep));
    return new Map((await Promise.all(parts)).flatMap((rows) => [...rows]));
  } catch (error) {
    // NetBox refuses the id of a device that has just been deleted.
    if (hasStatus(error, 400)) return reader.all(list, keep);
    throw error;
  }
}

function join(
  devices: ById<Host>,
  machines: ById<VirtualMachine>,
  assigned: ById<AssignedAddress>,
): InventoryHost[] {
  const byOwner = new Map<string, Address[]>();
  for (const address of assigned.values()) {
    const owner =
      address.machineId === NONE ? `device ${address.deviceId}` : `virtual machine ${address.machineId}`;
    if (!byOwner.has(owner)) byOwner.set(owner, []);
    byOwner.get(owner)?.push(address);
  }
  const joined = (host: Host, deviceId: number, origin: string): InventoryHost => ({
    host,
    deviceId,
    origin,
    addresses: byOwner.get(origin) ?? [],
  });
  return [
    ...[...devices].map(([id, host]) => joined(host, id, `device ${id}`)),
    ...[...machines].map(([id, { host, deviceId }]) => joined(host, deviceId, `virtual machine ${id}`)),
  ];
}

/** A primary address may be on none of its host's interfaces, as the outside address of a NAT is. */
async function withPrimaryAddresses(reader: ListReader, hosts: InventoryHost[]): Promise<InventoryHost[]> {
  const missingFrom = ({ host, addresses }: InventoryHost): Address[] =>
    host.primaryAddresses.filter((primary) => !addresses.some(({ key }) => key === primary.key));
  const ids = hosts.flatMap(missingFrom).map(({ id }) => id);
  const found = await reader.matching(ADDRESSES, "id", ids, addressOf);
  // The token may not be allowed to view the address, or it may have been edited meanwhile.
  const inFull = (brief: Address): Address => {
    const full = found.get(brief.id);
    return full && full.key === brief.key ? full : brief;
  };
  return hosts.map((host) => ({ ...host, addresses: [...missingFrom(host).map(inFull), ...host.addresses] }));
}

/** The other machines have no rack, or the user's filters leave them out. */
function onDevices(machines: ById<VirtualMachine>, devices: ById<Host>): ById<VirtualMachine> {
  return new Map([...machines].filter(([, { deviceId }]) => devices.has(deviceId)));
}

function machineOf(row: VirtualMachineRow): VirtualMachine {
  return { host: hostOf(row), deviceId: row.device?.id ?? NONE };
}

function assignedAddressOf(row: AddressRow): AssignedAddress {
  const { device, virtual_machine: machine } = row.assigned_object ?? {};
  return { ...addressOf(row), deviceId: device?.id ?? NONE, machineId: machine?.id ?? NONE };
}
