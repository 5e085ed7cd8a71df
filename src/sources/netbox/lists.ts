// The lists that are read, and the shapes of their rows. Objects are loose, since RACK_PATH may name any field.
import * as v from "valibot";
import type { List, Row } from "./api.ts";

const id = v.number();
const Reference = v.looseObject({ id });
const Status = v.nullish(v.looseObject({ value: v.string() }));
const BriefAddress = v.nullish(v.looseObject({ id, address: v.string() }));

const Host = v.looseObject({
  id,
  name: v.nullable(v.string()),
  status: Status,
  primary_ip4: BriefAddress,
  primary_ip6: BriefAddress,
});
const Device = v.looseObject({
  ...Host.entries,
  oob_ip: BriefAddress,
  rack: v.nullable(Reference),
  parent_device: v.nullish(Reference),
});
const VirtualMachine = v.looseObject({ ...Host.entries, device: v.nullish(Reference) });
const Address = v.object({
  id,
  address: v.string(),
  status: Status,
  dns_name: v.nullish(v.string(), ""),
  assigned_object: v.nullish(
    v.object({ device: v.nullish(Reference), virtual_machine: v.nullish(Reference) }),
  ),
});

export type HostRow = v.InferOutput<typeof Host> & Pick<DeviceRow, "oob_ip">;
export type DeviceRow = v.InferOutput<typeof Device>;
export type VirtualMachineRow = v.InferOutput<typeof VirtualMachine>;
export type AddressRow = v.InferOutput<typeof Address>;
export type LooseRow = v.InferOutput<typeof Reference>;

export const DEVICES = listOf("dcim/devices", Device);
export const VIRTUAL_MACHINES = listOf("virtualization/virtual-machines", VirtualMachine);
export const ADDRESSES = listOf("ipam/ip-addresses", Address);

/** Any list, with the id and these fields of each row. */
export function fieldsOf(path: string, ...fields: string[]): List<LooseRow> {
  return { path, fields: [...new Set(["id", ...fields])], row: Reference };
}

function listOf<R extends Row>(path: string, row: List<R>["row"] & { entries: object }): List<R> {
  return { path, fields: Object.keys(row.entries), row };
}
