import type { MapView } from "../topology/map-view.ts";
import { isFault } from "../topology/rack-map.ts";
import { isSubnet } from "../topology/subnets.ts";
import type { TopologyNode, TopologyReply } from "./topology.ts";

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
