// Apart from the reader, so that telling a file's format does not load the schema library.
import * as v from "valibot";

const Node = v.object({
  kind: v.optional(v.literal("Node")),
  metadata: v.object({
    name: v.string(),
    namespace: v.optional(v.never()),
    labels: v.nullish(v.record(v.string(), v.string()), {}),
  }),
  status: v.nullish(v.object({ addresses: v.nullish(v.array(v.object({ address: v.string() }))) })),
});
const PartialListMetadata = v.object({ continue: v.pipe(v.string(), v.nonEmpty()) });

/** A node's name and addresses, and its labels. Undefined if `item` is no node. */
export function nodeOf(item: unknown): { hosts: string[]; labels: Map<string, string> } | undefined {
  const node = v.safeParse(Node, item);
  if (!node.success) return undefined;
  const { metadata, status } = node.output;
  return {
    hosts: [metadata.name, ...(status?.addresses ?? []).map(({ address }) => address)],
    labels: new Map(Object.entries(metadata.labels)),
  };
}

export function isPartialList(metadata: unknown): boolean {
  return v.is(PartialListMetadata, metadata);
}
