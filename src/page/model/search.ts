import { namedDomainKey } from "../../placement/domains.ts";
import { parseHost } from "../../placement/host-list.ts";
import { hostKey, isAddress } from "../../topology/host-key.ts";
import { isSubnet, SubnetRules, subnetKey } from "../../topology/subnets.ts";
import { readable } from "../words.ts";
import { type Inventory, isSubnetRow, type Rack, type Row } from "./inventory.ts";

export interface Matches {
  /** The best match first. */
  readonly rows: readonly Row[];
  readonly racks: readonly Rack[];
  /** The paths of all the racks that match or hold a match. */
  readonly paths: ReadonlySet<string>;
  /** The rack that the search leads to, if there is no doubt which. */
  readonly rack: string | undefined;
}

/** Finds part of a name, an address or a rack's path, and all that is in a subnet. */
export function search(inventory: Inventory, query: string): Matches | undefined {
  const text = query.trim().toLowerCase();
  if (text === "") return undefined;
  const subnet = subnetKey(text);
  const key = subnet ?? hostIn(text);
  const exactRow = key === undefined ? undefined : bestRow(inventory, key);
  const others = inventory.rows.filter(subnet ? overlaps(subnet) : contains(text, key));
  const rows = exactRow ? [exactRow, ...others.filter((row) => row !== exactRow)] : others;

  const domain = namedDomainKey(text);
  const exactRacks = inventory.racks.filter((rack) => rack.key === domain);
  const partRacks = inventory.racks.filter(
    ({ path, key }) =>
      key !== domain && (path.toLowerCase().includes(text) || readable(path).toLowerCase().includes(text)),
  );
  const racks = [...exactRacks, ...partRacks];

  const paths = new Set(racks.map(({ path }) => path));
  for (const { place } of rows) if (typeof place === "string") paths.add(place);
  const [first] = paths;
  const best = exactRow ? exactRow.place : (exactRacks[0]?.path ?? (paths.size === 1 ? first : undefined));
  return { rows, racks, paths, rack: typeof best === "string" ? best : undefined };
}

/** The key of the host that the text names, with or without a port or a scheme. */
export function hostIn(text: string): string | undefined {
  return /^[^:]*\//.test(text) ? undefined : hostKey(parseHost(text.trim()).name);
}

/** The key's own row, else the only one with this short name, or the longest subnet that holds this address. */
function bestRow({ map, rows }: Inventory, key: string): Row | undefined {
  if (map.get(key) !== undefined) return rows.find(({ keys }) => keys.includes(key));
  if (isSubnet(key)) return undefined;
  if (!isAddress(key)) {
    const start = `${key}.`;
    const named = rows.filter(({ keys }) => keys.some((listed) => listed.startsWith(start)));
    return named.length === 1 ? named[0] : undefined;
  }
  const rules = new SubnetRules<Row>();
  for (const row of rows) if (isSubnetRow(row)) rules.set(row.keys[0] as string, row);
  return rules.match(key);
}

function contains(text: string, key = text): (row: Row) => boolean {
  // A final dot is dropped from a key, but in a search it narrows dn1 to dn1.example.com.
  const wanted = text.endsWith(".") ? text : key;
  return ({ keys }) => keys.some((listed) => listed.includes(wanted));
}

function overlaps(subnet: string): (row: Row) => boolean {
  const isInside = insideOf(subnet);
  const overlapsWith = (key: string): boolean =>
    isSubnet(key) ? isInside(networkOf(key)) || insideOf(key)(networkOf(subnet)) : isInside(key);
  return ({ keys }) => keys.some(overlapsWith);
}

function insideOf(subnet: string): (key: string) => boolean {
  const rules = new SubnetRules<true>();
  rules.set(subnet, true);
  return (key) => rules.match(key) ?? false;
}

function networkOf(subnet: string): string {
  return subnet.slice(0, subnet.indexOf("/"));
}
