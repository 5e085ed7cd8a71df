import * as v from "valibot";
import { ERASURE_CODING, erasureCoded, judge, POLICIES, replicated } from "../topology/placement.ts";
import type { Resolution } from "../topology/resolution.ts";

const described = <S extends v.GenericSchema>(schema: S, text: string) => v.pipe(schema, v.description(text));
const wholeNumber = (least: number) => v.pipe(v.number(), v.integer(), v.minValue(least));
const Strings = v.array(v.string());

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

export function hostsOf(request: PlacementRequest): string[] {
  return request.blocks.flatMap((block) => block.hosts);
}

/** `resolution` answers `hostsOf(request)`. */
export function placementOf(
  { policy = "default", clusterRacks, blocks }: PlacementRequest,
  resolution: Resolution,
  machineOf: (host: string) => string,
): PlacementReply {
  const unknownHosts = new Set(resolution.unknown);
  let next = 0;
  const verdicts = blocks.map(
    ({ name, hosts, replication, erasureCoding, length, indexes }): BlockVerdict => {
      const distinct = new Map<string, { host: string; rack: string | null; id: number }>();
      for (const [index, host] of hosts.entries()) {
        const rack = resolution.racks[next++] ?? null;
        const id = erasureCoding ? (indexes?.[index] ?? index) : index;
        // Two names for one machine are one replica.
        const identity = erasureCoding ? `${id} ${machineOf(host)}` : machineOf(host);
        if (!distinct.has(identity))
          distinct.set(identity, { host, rack: unknownHosts.has(host) ? null : rack, id });
      }
      const pieces = [...distinct.values()];
      const layout = erasureCoding
        ? erasureCoded(erasureCoding, length === undefined ? undefined : BigInt(length))
        : replicated(replication ?? pieces.length);
      const unknown = pieces.filter((piece) => piece.rack === null).map((piece) => piece.host);
      return { name, ...judge(policy, layout, pieces, clusterRacks), unknown };
    },
  );
  return { ok: verdicts.every((verdict) => verdict.ok), blocks: verdicts, stale: resolution.stale };
}
