import * as v from "valibot";
import type { BatchSource } from "../mapping/contracts.ts";
import { MAX_REQUEST_BYTES } from "../topology/limits.ts";
import type { Place } from "../topology/rack-map.ts";
import { Upstream, type UpstreamOptions } from "./upstream.ts";

const Hosts = v.optional(v.array(v.string()), []);
const Reply = v.object({
  racks: v.array(v.unknown()),
  unknown: Hosts,
  stale: Hosts,
  failed: Hosts,
  detail: v.fallback(v.string(), ""),
});
/** Another rackmap's 503, in which only the hosts listed as failed have no answer. */
const PartialReply = v.object({ ...Reply.entries, sourceDown: v.boolean() });

/** A batch resolver: `POST {"hosts": [...]}` gives `{"racks": [...]}`, with null for an unknown host. */
export function httpSource(options: UpstreamOptions): BatchSource {
  const upstream = new Upstream(options);
  const headers = { accept: "application/json", "content-type": "application/json" };

  async function read(response: Response): Promise<v.InferOutput<typeof Reply>> {
    if (response.status === 503) {
      const partial = v.safeParse(
        PartialReply,
        await upstream.json(response, MAX_REQUEST_BYTES).catch(() => null),
      );
      // One faulty entry there must not pause the source for every other host.
      if (partial.success) {
        const { sourceDown, racks } = partial.output;
        if (!sourceDown || racks.some((rack) => rack !== null)) return partial.output;
      }
    }
    upstream.expectOk(response);
    const reply = v.safeParse(Reply, await upstream.json(response, MAX_REQUEST_BYTES));
    if (!reply.success) throw new Error(`the reply from ${upstream.description} is not {"racks": [...]}`);
    return reply.output;
  }

  return {
    description: `http ${upstream.description}`,
    identity: `http ${upstream.identity}`,
    async resolve(hosts, { signal }) {
      const reply = await upstream.call({ headers, body: JSON.stringify({ hosts }), signal }, read);
      const [unknown, failed] = [new Set(reply.unknown), new Set(reply.failed)];
      const cause = reply.detail.slice(0, 300);
      // The mapping checks the number of racks, and each rack.
      const places = reply.racks.map((rack, index): Place => {
        const host = hosts[index] ?? "";
        if (failed.has(host))
          return { fault: `${upstream.description} could not answer for ${host}: ${cause}` };
        if (unknown.has(host) || rack === null) return null;
        return typeof rack === "string" ? rack : { fault: `the source gave ${host} a rack that is not text` };
      });
      return { places, stale: reply.stale };
    },
  };
}
