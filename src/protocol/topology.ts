import * as v from "valibot";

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
  hasErrors: v.pipe(v.boolean(), v.description("Whether some of the map could not be read; see /v1/status.")),
  failed: v.pipe(v.array(v.string()), v.description("Listed, with a faulty entry.")),
});
export type TopologyReply = v.InferOutput<typeof TopologyReply>;

/** The node and all below it, parents first. */
export function* nodesOf(node: TopologyNode): Generator<TopologyNode> {
  yield node;
  for (const child of node.children) yield* nodesOf(child);
}
