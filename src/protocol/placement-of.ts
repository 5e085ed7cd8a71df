import { erasureCoded, judge, replicated } from "../placement/policies.ts";
import type { Resolution } from "../topology/resolution.ts";
import type { BlockVerdict, PlacementReply, PlacementRequest } from "./placement.ts";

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
