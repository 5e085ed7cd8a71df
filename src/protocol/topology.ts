import * as v from "valibot";
import type { MapView } from "../topology/map-view.ts";
import { isFault } from "../topology/rack-map.ts";
import { isSubnet } from "../topology/subnets.ts";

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
  hostCount: v.pipe(
    v.number(),
    v.description("Machines here and below. A name and its addresses count once."),
  ),
  children: v.array(v.lazy(() => TopologyNode)),
  hosts: v.array(v.string()),
  subnets: v.array(v.string()),
});

export const TopologyReply = v.object({
  complete: v.pipe(v.boolean(), v.description("False if this is only what has been cached.")),
  stale: v.boolean(),
  tree: TopologyNode,
  unassigned: v.pipe(v.array(v.string()), v.description("Listed, with no rack.")),
  failed: v.pipe(v.array(v.string()), v.description("Listed, with a faulty entry.")),
});
export type TopologyReply = v.InferOutput<typeof TopologyReply>;

export function topologyOf({ map, slots, isComplete, isStale }: MapView): TopologyReply {
  const tree = emptyNode("/");
  const nodes = new Map([["", tree]]);
  const nodeAt = (path: string): TopologyNode => {
    let node = nodes.get(path);
    if (!node) {
      node = emptyNode(path);
      nodes.set(path, node);
      nodeAt(path.slice(0, path.lastIndexOf("/"))).children.push(node);
    }
    return node;
  };

  const reply: TopologyReply = { complete: isComplete, stale: isStale, tree, unassigned: [], failed: [] };
  const keys = map.keys();
  const isCounted = new Uint8Array(map.size);
  for (const slot of slots) {
    const [key, place] = [keys[slot] as string, map.placeAt(slot)];
    if (place === null) reply.unassigned.push(key);
    else if (isFault(place)) reply.failed.push(key);
    else if (isSubnet(key)) nodeAt(place).subnets.push(key);
    else {
      const node = nodeAt(place);
      node.hosts.push(key);
      if (!isCounted[map.machineAt(slot)]) node.hostCount++;
      isCounted[map.machineAt(slot)] = 1;
    }
  }
  sumUp(tree);
  return reply;
}

/** The node and all below it, parents first. */
export function* nodesOf(node: TopologyNode): Generator<TopologyNode> {
  yield node;
  for (const child of node.children) yield* nodesOf(child);
}

function emptyNode(path: string): TopologyNode {
  return {
    name: path.slice(path.lastIndexOf("/") + 1),
    path,
    hostCount: 0,
    children: [],
    hosts: [],
    subnets: [],
  };
}

function sumUp(node: TopologyNode): number {
  node.children.sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const child of node.children) node.hostCount += sumUp(child);
  return node.hostCount;
}
