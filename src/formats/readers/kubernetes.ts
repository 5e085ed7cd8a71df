import * as v from "valibot";
import { hostKey } from "../../topology/host-key.ts";
import { MAX_TREE_MAP_BYTES } from "../../topology/limits.ts";
import { MapError, quote } from "../../topology/map-error.ts";
import { startsAsJson, visitJson } from "../json-text.ts";
import { RackTemplate } from "../rack-template.ts";
import type { Reader } from "../reader.ts";

const DEFAULT_TEMPLATE = new RackTemplate("/{region}/{zone}");
/** Short names for the standard labels and for those they replaced. */
const LABELS = new Map([
  ["region", ["topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"]],
  ["zone", ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"]],
]);
const KUBERNETES_KEY =
  /"(?:apiVersion"\s*:\s*"v1"|items"\s*:\s*\[\s*(?:\{\s*(?:"(?:apiVersion|kind|metadata|status|spec)"|$)|$))/;

const Node = v.object({
  kind: v.optional(v.literal("Node")),
  metadata: v.object({
    name: v.string(),
    namespace: v.optional(v.never()),
    labels: v.nullish(v.record(v.string(), v.string()), {}),
  }),
  status: v.nullish(v.object({ addresses: v.nullish(v.array(v.object({ address: v.string() }))) })),
});
const ListMetadata = v.object({ continue: v.pipe(v.string(), v.nonEmpty()) });

/** The output of `kubectl get nodes -o json`, for all nodes or for one. */
export const reader: Reader = {
  takesTemplate: true,

  recognises: (head) => startsAsJson(head) && head.some(({ text }) => KUBERNETES_KEY.test(text)),

  async read(text, builder, { template = DEFAULT_TEMPLATE }) {
    const unseen = new Set(template.fields);
    await forEachItem(await text.whole(MAX_TREE_MAP_BYTES), (item, line) => {
      const node = v.safeParse(Node, item);
      if (!node.success)
        throw new MapError(`line ${line}: this is no Kubernetes node; use kubectl get nodes -o json`);
      const { metadata, status } = node.output;
      const labels = new Map(Object.entries(metadata.labels));
      const values = template.fields.map((field) => {
        const label = [field, ...(LABELS.get(field) ?? [])].find((name) => labels.has(name));
        if (label !== undefined) unseen.delete(field);
        return labels.get(label ?? field) ?? "";
      });
      const hosts = [metadata.name, ...(status?.addresses ?? []).map(({ address }) => address)];
      builder.addDistinctMachine(hosts.map(hostKey), template.fill(values), line);
    });
    const [missing] = unseen;
    if (template !== DEFAULT_TEMPLATE && missing !== undefined) {
      throw new MapError(`RACK_PATH names the label ${quote(missing)}, which no node has`);
    }
    if (unseen.has("zone"))
      builder.problems.warn("no node has a zone label; name your own labels in RACK_PATH");
  },
};

/** Builds one item at a time, since nodes are mostly lists of images that nobody here needs. */
async function forEachItem(source: string, read: (item: unknown, line: number) => void): Promise<void> {
  const { parse } = await import("jsonc-parser");
  let depth = 0;
  let topKey = "";
  let isList = false;
  let start = { offset: 0, line: 0 };
  const objectEndingAt = (offset: number): unknown => parse(source.slice(start.offset, offset + 1));
  await visitJson(source, {
    onObjectProperty(key) {
      if (depth === 1) topKey = key;
      isList ||= topKey === "items";
    },
    onObjectBegin(offset, _length, line) {
      if (++depth === 2) start = { offset, line: line + 1 };
    },
    onObjectEnd(offset) {
      if (depth-- !== 2) return;
      if (topKey === "items") read(objectEndingAt(offset), start.line);
      if (topKey === "metadata" && v.is(ListMetadata, objectEndingAt(offset))) {
        throw new MapError("the file is one page of a longer list of nodes; ask for it without a limit");
      }
    },
  });
  if (!isList) read(parse(source), 1);
}
