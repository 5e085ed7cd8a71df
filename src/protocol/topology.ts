import * as v from "valibot";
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
