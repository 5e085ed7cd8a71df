// The virtual machines on the listed devices, and the addresses of both.
import { hasStatus, type List, type Row } from "./api.ts";
import { type Address, addressOf, type Host, hostOf } from "./hosts.ts";
import { filtered, type Keep, type ListReader } from "./list-reader.ts";
import { ADDRESSES, type AddressRow, VIRTUAL_MACHINES, type VirtualMachineRow } from "./lists.ts";

/** NetBox takes about as long to look up one id in a filter as to send this many rows. */
const ROWS_PER_LOOKUP = 6;
/** A primary address is often for management, while Hadoop asks about another interface's. So all are read. */
const ASSIGNED_ADDRESSES = filtered(ADDRESSES, [["assigned_to_interface", "true"]]);

type Hosts = ReadonlyMap<number, Host>;

/** An address on an interface. */
interface Assignment {
  readonly address: Address;
  readonly kind: Host["kind"];
  readonly hostId: number | undefined;
}

/** With no filters every row is needed, so the lists are read side by side. */
export async function readWholeInventory(reader: ListReader, reading: Promise<Hosts>): Promise<Host[]> {
  const [devices, machines, addresses] = await Promise.all([
    reading,
    reader.all(VIRTUAL_MACHINES, machineOf),
    reader.all(ASSIGNED_ADDRESSES, assignmentOf),
  ]);
  return withAddresses(reader, devices, onDevices(machines, devices), addresses.values());
}

/** Filters may choose a few devices from a large NetBox, so what is read next depends on the devices. */
export async function readFilteredInventory(reader: ListReader, reading: Promise<Hosts>): Promise<Host[]> {
  const devices = await reading;
  const machines = onDevices(
    await readOwned(reader, VIRTUAL_MACHINES, machineOf, { device_id: devices }),
    devices,
  );
  const owners = { device_id: devices, virtual_machine_id: machines };
  const addresses = await readOwned(reader, ASSIGNED_ADDRESSES, assignmentOf, owners);
  return withAddresses(reader, devices, machines, addresses.values());
}

/** The rows that belong to these owners: asked for by id, or with the rest of the list if that is quicker. */
async function readOwned<R extends Row, Kept>(
  reader: ListReader,
  list: List<R>,
  keep: Keep<R, Kept>,
  ownersByFilter: Record<string, Hosts>,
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

/** The hosts, each with the addresses on its interfaces and its primary ones in full. */
async function withAddresses(
  reader: ListReader,
  devices: Hosts,
  machines: Hosts,
  assignments: Iterable<Assignment>,
): Promise<Host[]> {
  const assigned = new Map<Host | undefined, Address[]>();
  for (const { address, kind, hostId = 0 } of assignments) {
    const host = (kind === "device" ? devices : machines).get(hostId);
    const others = assigned.get(host);
    if (others) others.push(address);
    else assigned.set(host, [address]);
  }
  const hosts = [...devices.values(), ...machines.values()];
  // A primary address may be on none of its host's interfaces, as the outside address of a NAT is.
  const unassigned = (host: Host): Address[] =>
    host.addresses.filter((primary) => !assigned.get(host)?.some(({ key }) => key === primary.key));
  const ids = hosts.flatMap(unassigned).map(({ id }) => id);
  const found = await reader.matching(ADDRESSES, "id", ids, addressOf);
  // The token may not be allowed to view the address, or it may have been edited meanwhile.
  const inFull = (brief: Address): Address => {
    const full = found.get(brief.id);
    return full && full.key === brief.key ? full : brief;
  };
  for (const host of hosts)
    host.addresses = unassigned(host)
      .map(inFull)
      .concat(assigned.get(host) ?? []);
  return hosts;
}

/** The other machines have no rack, or the user's filters leave them out. */
function onDevices(machines: Hosts, devices: Hosts): Hosts {
  return new Map([...machines].filter(([, { deviceId = 0 }]) => devices.has(deviceId)));
}

function machineOf(row: VirtualMachineRow): Host {
  return hostOf(row, "virtual machine", row.device?.id);
}

function assignmentOf(row: AddressRow): Assignment {
  const { device, virtual_machine: machine } = row.assigned_object ?? {};
  return {
    address: addressOf(row),
    kind: machine ? "virtual machine" : "device",
    hostId: (machine ?? device)?.id,
  };
}
