import { MapError, quote } from "../../topology/map-error.ts";
import { RackTemplate } from "../rack-template.ts";

// Headings as `headingKey` spells them.
const HOST = /^(?:hosts?|hostnames?|fqdn|dnsname|name)$/;
/** Used only where there is no better column, as they often name something else, such as a parent. */
const OTHER_HOST = /^(?:device|server|node|machine|datanode|computer)(?:name)?$/;
const ADDRESS =
  /^(?:(?:primary|oob|management|mgmt|internal|private|host)?ip(?:v?[46])?(?:addr|address|addresses|s)?|address)$/;
const SUBNET = /^(?:subnet|cidr|prefix|network)$/;
const RACK = ["rack", "rackname", "rackpath", "rackid", "racknumber", "rackno", "rack#", "cabinet"];
/** What tells racks of one name apart, widest first. */
const SITES = ["site", "sitename", "datacenter", "datacentre", "dc"];
const ABOVE_SITES = ["region", "zone", "availabilityzone"];
const BELOW_SITES = ["building", "location", "rackgroup", "floor", "hall", "room"];
/** These may tell racks apart too, but "Row" is as often a running number, which would give each host a rack. */
const DOUBTFUL = ["row", "aisle", "pod", "cage"];

/** What a sheet's columns mean. Numbers count from 0. */
export interface Columns {
  readonly count: number;
  readonly names: readonly number[];
  readonly addresses: readonly number[];
  readonly subnets: readonly number[];
  readonly template: RackTemplate;
  /** The column of each of the template's fields. */
  readonly fields: readonly number[];
  /** Whether the rack column stands alone, and so may hold whole paths. */
  readonly mayHoldPaths: boolean;
  /** A heading that may belong in the rack, and is left out. */
  readonly doubtful?: string;
}

export function isHeader(cells: readonly string[], template?: RackTemplate): boolean {
  const keys = cells.map(headingKey);
  const isHostHeading = (key: string): boolean =>
    [HOST, OTHER_HOST, ADDRESS, SUBNET].some((kind) => kind.test(key));
  const racks = [...RACK, ...(template?.fields.map(headingKey) ?? [])];
  return keys.some((key) => racks.includes(key)) && keys.some(isHostHeading);
}

export function columnsOf(header: readonly string[], line: number, rackPath?: RackTemplate): Columns {
  const keys = header.map(headingKey);
  const template = rackPath ?? defaultTemplate(keys);
  const fields = template.fields.map((field) => {
    const column = keys.indexOf(headingKey(field));
    if (column < 0)
      throw new MapError(`line ${line}: no column has the heading ${quote(field)}, which RACK_PATH needs`);
    if (column !== keys.lastIndexOf(headingKey(field))) {
      throw new MapError(`line ${line}: two columns have the heading ${quote(header[column] as string)}`);
    }
    return column;
  });
  const matching = (kind: RegExp): number[] =>
    keys.flatMap((key, column) => (kind.test(key) ? [column] : []));
  return {
    count: header.length,
    names: matching(HOST).length > 0 ? matching(HOST) : matching(OTHER_HOST).slice(0, 1),
    addresses: matching(ADDRESS),
    subnets: matching(SUBNET),
    template,
    fields,
    mayHoldPaths: !rackPath && fields.length === 1,
    doubtful: rackPath ? undefined : header.find((heading) => DOUBTFUL.includes(headingKey(heading))),
  };
}

function defaultTemplate(keys: readonly string[]): RackTemplate {
  const present = (headings: readonly string[]): string[] =>
    headings.filter((heading) => keys.includes(heading));
  const sites = present(SITES);
  const levels = [
    ...(sites.length > 0 ? sites : present(ABOVE_SITES)),
    ...present(BELOW_SITES),
    present(RACK)[0] ?? "rack",
  ];
  return new RackTemplate(levels.map((level) => `/{${level}}`).join(""));
}

/** "IP Address", "ip_address" and "IP address (optional)" are one heading. */
function headingKey(heading: string): string {
  return heading
    .normalize()
    .toLowerCase()
    .replace(/\s\([^()]*\)\s*$|[\s_.:*"-]/g, "");
}
