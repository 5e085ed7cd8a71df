import * as v from "valibot";
import type { MapView } from "../topology/map-view.ts";
import { isFault } from "../topology/rack-map.ts";
import { described, Strings } from "./schema.ts";

export interface TopologyNode {
  name: string;
  path: string;
  /** Machines here and below. A name and its addresses count once. */
  hostCount: number;
  children: TopologyNode[];
  hosts: string[];
  subnets: string[];
}

export const TopologyNode: v.GenericSchema<TopologyNode> = v.object({
  name: v.string(),
  path: v.string(),
  hostCount: described(v.number(), "Machines here and below. A name and its addresses count once."),
  children: v.array(v.lazy(() => TopologyNode)),
  hosts: Strings,
  subnets: Strings,
});

export const TopologyReply = v.object({
  complete: described(v.boolean(), "False if this is only what has been cached."),
  stale: v.boolean(),
  tree: TopologyNode,
  unassigned: described(Strings, "Listed, with no rack."),
  hasErrors: described(v.boolean(), "Whether some of the map could not be read; see /v1/status."),
  failed: described(Strings, "Listed, with a faulty entry."),
});
export type TopologyReply = v.InferOutput<typeof TopologyReply>;

/** The node and all below it, parents first. */
export function* nodesOf(node: TopologyNode): Generator<TopologyNode> {
  yield node;
  for (const child of node.children) yield* nodesOf(child);
}

/** A TopologyNode with slots in place of keys. */
interface SlotNode {
  readonly path: string;
  hostCount: number;
  readonly children: SlotNode[];
  readonly hosts: number[];
  readonly subnets: number[];
}

/** The JSON of a TopologyReply, in pieces, because the whole would not fit in memory beside a large map. */
export function encodeTopology(view: MapView): Iterable<string> {
  const { map, isComplete, isStale } = view;
  const { tree, unassigned, failed } = arrange(view);

  function* field<T>(
    name: string,
    items: readonly T[],
    encode: (item: T) => Iterable<string>,
  ): Generator<string> {
    yield `,"${name}":[`;
    for (const [index, item] of items.entries()) {
      if (index > 0) yield ",";
      yield* encode(item);
    }
    yield "]";
  }

  function keys(name: string, slots: readonly number[]): Iterable<string> {
    const batches = Array.from({ length: Math.ceil(slots.length / 1000) }, (_, n) =>
      slots.slice(n * 1000, n * 1000 + 1000),
    );
    return field(name, batches, (batch) => [
      JSON.stringify(batch.map((slot) => map.keyAt(slot))).slice(1, -1),
    ]);
  }

  function* node({ path, hostCount, children, hosts, subnets }: SlotNode): Generator<string> {
    yield JSON.stringify({ name: path.slice(path.lastIndexOf("/") + 1), path, hostCount }).slice(0, -1);
    yield* field("children", children, node);
    yield* keys("hosts", hosts);
    yield* keys("subnets", subnets);
    yield "}";
  }

  function* reply(): Generator<string> {
    yield `{"complete":${isComplete},"stale":${isStale},"hasErrors":${map.hasErrors},"tree":`;
    yield* node(tree);
    yield* keys("unassigned", unassigned);
    yield* keys("failed", failed);
    yield "}";
  }
  return reply();
}

function arrange({ map }: MapView): { tree: SlotNode; unassigned: number[]; failed: number[] } {
  const emptyNode = (path: string): SlotNode => ({
    path,
    hostCount: 0,
    children: [],
    hosts: [],
    subnets: [],
  });
  const tree = emptyNode("/");
  const nodes = new Map([["", tree]]);
  const nodeAt = (path: string): SlotNode => {
    let node = nodes.get(path);
    if (!node) {
      node = emptyNode(path);
      nodes.set(path, node);
      nodeAt(path.slice(0, path.lastIndexOf("/"))).children.push(node);
    }
    return node;
  };

  const [unassigned, failed]: [number[], number[]] = [[], []];
  const isCounted = new Uint8Array(map.size);
  for (let slot = 0; slot < map.size; slot++) {
    const place = map.placeAt(slot);
    if (place === null) unassigned.push(slot);
    else if (isFault(place)) failed.push(slot);
    else if (map.isSubnetAt(slot)) nodeAt(place).subnets.push(slot);
    else {
      const node = nodeAt(place);
      node.hosts.push(slot);
      if (!isCounted[map.machineAt(slot)]) node.hostCount++;
      isCounted[map.machineAt(slot)] = 1;
    }
  }
  sumUp(tree);
  return { tree, unassigned, failed };
}

function sumUp(node: SlotNode): number {
  node.children.sort((a, b) => (a.path < b.path ? -1 : 1));
  for (const child of node.children) node.hostCount += sumUp(child);
  return node.hostCount;
}
