// The devices that the user's URL lists, and the rack of each.
import type { RackTemplate } from "../../formats/rack-template.ts";
import { quote } from "../../topology/map-error.ts";
import type { Place } from "../../topology/place.ts";
import { UpstreamError } from "../upstream.ts";
import type { Filter, List } from "./api.ts";
import { fieldValue, namesToAskFor, type RelatedField, readRelated, type Value } from "./fields.ts";
import { type Host, hostOf } from "./hosts.ts";
import { filtered, type ListReader } from "./list-reader.ts";
import { DEVICES, type DeviceRow } from "./lists.ts";

/** The fields that say where a device is, which a blade takes from its chassis. */
const WHEREABOUTS = /^(?:site|location|rack)(?:\.|$)/i;

export interface Device extends Host {
  readonly rackId: number | undefined;
  readonly place: Place;
}

/** What a device's own row says of it. */
interface ListedDevice {
  readonly host: Host;
  readonly rackId: number | undefined;
  readonly chassisId: number | undefined;
  /** One for each field of the template. */
  readonly values: readonly (Value | RelatedField)[];
}

export async function readDevices(
  reader: ListReader,
  filters: readonly Filter[],
  template: RackTemplate,
): Promise<Map<number, Device>> {
  const { fields } = template;
  const list = { ...DEVICES, fields: [...new Set([...DEVICES.fields, ...fields.flatMap(namesToAskFor)])] };
  const keep = (row: DeviceRow): ListedDevice => ({
    host: hostOf(row, "device", row.id),
    rackId: row.rack?.id,
    chassisId: row.parent_device?.id,
    values: fields.map((field) => fieldValue(row, field)),
  });
  const listed = await reader.all(filtered(list, filters), keep);
  if (listed.size === 0) {
    throw new UpstreamError(
      "NetBox lists no devices: check the filters in SOURCE_URL, and what the token may view",
    );
  }
  const known = await withChassis(reader, list, listed, keep);
  const devices = [...listed].map(([id, device]) => ({ id, device, holder: rackHolder(device, known) }));
  const columns = await Promise.all(
    fields.map(async (field, index) => {
      const values = devices.map(
        ({ device, holder }) => (WHEREABOUTS.test(field) ? holder : device).values[index],
      );
      return checked(field, await readRelated(reader, field, values));
    }),
  );
  return new Map(
    devices.map(({ id, device: { host }, holder: { rackId } }, index) => {
      const place = template.fill(columns.map((values) => values[index] ?? ""));
      return [id, { ...host, rackId, place }];
    }),
  );
}

/** The listed devices and every chassis around them, which the user's filters may have left out. */
async function withChassis(
  reader: ListReader,
  list: List<DeviceRow>,
  listed: ReadonlyMap<number, ListedDevice>,
  keep: (row: DeviceRow) => ListedDevice,
): Promise<Map<number, ListedDevice>> {
  const known = new Map(listed);
  for (let added = [...listed]; added.length > 0; ) {
    const ids = added.flatMap(([, { chassisId }]) => chassisId ?? []).filter((id) => !known.has(id));
    added = [...(await reader.matching(list, "id", ids, keep))].filter(([id]) => !known.has(id));
    for (const [id, chassis] of added) known.set(id, chassis);
  }
  return known;
}

/** The outermost chassis that has a rack, or else the device. NetBox lets a blade have no rack, or an old one. */
function rackHolder(device: ListedDevice, known: ReadonlyMap<number, ListedDevice>): ListedDevice {
  // A Set's iterator sees what is added to it, and adds nothing twice, should two chassis hold each other.
  const outwards = new Set([device]);
  for (const { chassisId } of outwards) outwards.add(known.get(chassisId ?? 0) ?? device);
  return [...outwards].findLast(({ rackId }) => rackId !== undefined) ?? device;
}

/** A key in free-form data, such as a config context, may be missing from some devices, but not from all. */
function checked(field: string, values: readonly Value[]): readonly Value[] {
  if (values.includes(undefined) && !values.some(Boolean)) {
    throw new UpstreamError(`RACK_PATH names ${quote(field)}, which no device has`);
  }
  return values;
}
