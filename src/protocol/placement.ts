import * as v from "valibot";
import { ERASURE_CODING, erasureCoded, POLICIES } from "../placement/policies.ts";
import { described, Strings } from "./schema.ts";

const wholeNumber = (least: number) => v.pipe(v.number(), v.integer(), v.minValue(least));

const BlockRequest = v.pipe(
  v.strictObject({
    name: described(v.string(), "Such as blk_1073741825. It is text, so that no id is rounded."),
    hosts: described(Strings, "Where its replicas, or the internal blocks of its group, are."),
    replication: v.optional(
      described(wholeNumber(1), "How many replicas it should have. By default, as many as it has."),
    ),
    erasureCoding: v.optional(
      v.pipe(v.string(), v.regex(ERASURE_CODING, "expected a policy such as RS-6-3-1024k")),
    ),
    length: v.optional(
      described(
        v.union([wholeNumber(0), v.pipe(v.string(), v.regex(/^\d{1,19}$/))]),
        "In bytes. By default a group is taken to fill a stripe.",
      ),
    ),
    indexes: v.optional(
      described(v.array(wholeNumber(0)), "Which internal block each host holds. By default, each another."),
    ),
  }),
  v.check(
    ({ hosts, indexes }) => !indexes || indexes.length === hosts.length,
    "needs one index for each host",
  ),
  v.check(
    ({ hosts, indexes, erasureCoding }) =>
      !erasureCoding || new Set(indexes ?? hosts.keys()).size <= erasureCoded(erasureCoding).total,
    "has more internal blocks than its policy; give indexes to say which are copies",
  ),
);

export const PlacementRequest = v.strictObject({
  policy: v.optional(v.picklist(POLICIES)),
  clusterRacks: v.optional(described(wholeNumber(1), "Hadoop's policies require no more racks than this.")),
  blocks: v.array(BlockRequest),
});
export type PlacementRequest = v.InferOutput<typeof PlacementRequest>;

const BlockVerdict = v.object({
  name: v.string(),
  ok: v.boolean(),
  racks: described(Strings, "Distinct and sorted. An unknown host is on none."),
  copies: described(v.array(v.number()), "How many pieces each of the racks holds."),
  required: v.number(),
  lostWith: described(Strings, "The racks whose loss would lose the block."),
  unknown: Strings,
});
export type BlockVerdict = v.InferOutput<typeof BlockVerdict>;

export const PlacementReply = v.object({ ok: v.boolean(), blocks: v.array(BlockVerdict), stale: Strings });
export type PlacementReply = v.InferOutput<typeof PlacementReply>;
