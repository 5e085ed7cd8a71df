export const POLICIES = ["default", "rack-fault-tolerant", "survive-rack-loss"] as const;
export type Policy = (typeof POLICIES)[number];

/** Hadoop's names for erasure-coding policies, such as RS-6-3-1024k: codec, data, parity and cell size. */
export const ERASURE_CODING = /^[A-Za-z][A-Za-z_-]*-([1-9]\d{0,2})-([1-9]\d{0,2})(?:-([1-9]\d{0,5})k)?$/;

/** How a block is kept: as `total` pieces, of which any `needed` rebuild it. */
export interface Layout {
  readonly total: number;
  readonly needed: number;
  readonly isErasureCoded: boolean;
}

/** A replica, or one internal block of an erasure-coded group. */
export interface Piece {
  /** Null if its host is unknown. */
  readonly rack: string | null;
  /** Pieces with the same id are copies of each other, which in a group rebuild no more than one does. */
  readonly id: number;
}

export interface Verdict {
  readonly ok: boolean;
  /** The distinct racks, sorted. An unknown host is on none. */
  readonly racks: string[];
  /** How many pieces each of `racks` holds. */
  readonly copies: number[];
  readonly required: number;
  /** The racks whose loss would lose the block. */
  readonly lostWith: string[];
}

export function replicated(replication: number): Layout {
  return { total: Math.max(1, replication), needed: 1, isErasureCoded: false };
}

/** A group shorter than a stripe has fewer data blocks. Without a length it is taken to be full. */
export function erasureCoded(policyName: string, length?: bigint): Layout {
  const [, data, parity, cellKib = "1024"] = ERASURE_CODING.exec(policyName) ?? [];
  if (data === undefined)
    throw new RangeError(`"${policyName}" is not an erasure-coding policy such as RS-6-3-1024k`);
  const cells = length === undefined ? Number(data) : Math.ceil(Number(length) / (Number(cellKib) * 1024));
  const needed = Math.max(1, Math.min(Number(data), cells));
  return { total: needed + Number(parity), needed, isErasureCoded: true };
}

/** Hadoop's policies ask for no more racks than the cluster has; without `clusterRacks` there is no such cap. */
export function judge(
  policy: Policy,
  layout: Layout,
  pieces: readonly Piece[],
  clusterRacks = Infinity,
): Verdict {
  const copiesByRack = new Map<string, number>();
  // For each piece, the only rack that holds it, or null if several do.
  const soleRacks = new Map<number, string | null>();
  for (const { rack, id } of pieces) {
    if (rack === null) continue;
    copiesByRack.set(rack, (copiesByRack.get(rack) ?? 0) + 1);
    soleRacks.set(id, soleRacks.has(id) && soleRacks.get(id) !== rack ? null : rack);
  }
  const losses = new Map<string | null, number>();
  for (const rack of soleRacks.values()) losses.set(rack, (losses.get(rack) ?? 0) + 1);

  const racks = [...copiesByRack.keys()].sort();
  const copies = racks.map((rack) => copiesByRack.get(rack) as number);
  const lostWith = racks.filter((rack) => soleRacks.size - (losses.get(rack) ?? 0) < layout.needed);
  if (policy === "survive-rack-loss") {
    // No rack may hold more pieces than can be spared.
    const required = layout.isErasureCoded ? Math.ceil(layout.total / (layout.total - layout.needed)) : 2;
    return { ok: racks.length > 0 && lostWith.length === 0, racks, copies, required, lostWith };
  }
  // A NameNode places erasure-coded groups by the fault-tolerant policy, whichever is configured.
  const wanted = policy === "default" && !layout.isErasureCoded ? Math.min(2, layout.total) : layout.total;
  const required = Math.min(wanted, clusterRacks);
  return { ok: racks.length >= required, racks, copies, required, lostWith };
}
