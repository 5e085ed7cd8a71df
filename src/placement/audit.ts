import { detached } from "../topology/detached.ts";
import { judge, type Layout, type Piece, type Policy, type Verdict } from "./policies.ts";

/** A block as a NameNode reports it. */
export interface ReportedBlock {
  /** Blocks of one file share this object. */
  readonly file: { readonly path: string };
  readonly name: string;
  readonly bytes: number;
  readonly layout: Layout;
  readonly replicas: readonly { readonly host: string; readonly id: number }[];
  /** How many of the replicas are sound, if the report does not say which. */
  readonly live: number;
}

export interface BlockFault extends Omit<Verdict, "ok"> {
  readonly file: string;
  readonly block: string;
  readonly hosts: string[];
}

export interface Toll {
  blocks: number;
  files: number;
  bytes: number;
}

export interface AuditReport {
  readonly policy: Policy;
  readonly clusterRacks: number;
  readonly checked: Toll;
  readonly atFault: Toll;
  /** The first of the blocks at fault. */
  readonly faults: BlockFault[];
  /** Blocks that pass only because the cluster is taken to have no more racks. */
  readonly excused: number;
  /** Blocks that pass only if the replicas that are not live are the harmless ones. */
  readonly inDoubt: number;
  /** What the loss of each rack would destroy, worst first. */
  readonly rackLoss: (Toll & { rack: string })[];
}

class Tally implements Toll {
  blocks = 0;
  files = 0;
  bytes = 0;
  #lastFile: object | undefined;

  add({ file, bytes }: ReportedBlock): void {
    this.blocks++;
    this.bytes += bytes;
    if (file !== this.#lastFile) this.files++;
    this.#lastFile = file;
  }
}

/** The blocks that fail if the cluster has more than some number of racks. */
interface Suspects extends Toll {
  inDoubt: number;
  readonly listed: { readonly position: number; readonly fault: BlockFault }[];
}

/**
 * Judges a stream of blocks in constant memory. Hadoop's policies excuse a block that is on every rack of
 * the cluster, and a report gives the rack count last, so suspects are tallied by the count that excuses them.
 */
export class Audit {
  readonly #policy: Policy;
  readonly #listLimit: number;
  readonly #checked = new Tally();
  readonly #rackLoss = new Map<string, Tally>();
  readonly #suspects: Suspects[] = [];
  /** A file is counted with the least excusable of its blocks. */
  #suspectFile: { readonly file: object; readonly excusedUpTo: number } | undefined;

  constructor(policy: Policy, listLimit: number) {
    this.#policy = policy;
    this.#listLimit = listLimit;
  }

  /** `rackOf` gives null for an unknown host. */
  add(block: ReportedBlock, rackOf: (host: string) => string | null): void {
    const { layout, replicas, live } = block;
    const pieces = replicas.map(({ host, id }): Piece => ({ rack: rackOf(host), id }));
    const verdict = judge(this.#policy, layout, pieces);
    this.#checked.add(block);
    for (const rack of verdict.racks) if (!this.#rackLoss.has(rack)) this.#rackLoss.set(rack, new Tally());
    for (const rack of verdict.lostWith) this.#rackLoss.get(rack)?.add(block);

    const excusedUpTo = this.#excusedUpTo(verdict, layout, pieces);
    if (excusedUpTo !== undefined) this.#suspect(block, verdict, excusedUpTo);
    if (live >= pieces.length || (layout.isErasureCoded && live >= distinctIds(pieces))) return;
    const worst = mostCrowded(pieces, live);
    const worstExcusedUpTo = this.#excusedUpTo(judge(this.#policy, layout, worst), layout, worst);
    if (worstExcusedUpTo === undefined) return;
    // In doubt for those rack counts at which it may fail but need not.
    this.#suspectsAt(worstExcusedUpTo).inDoubt++;
    if (excusedUpTo !== undefined) this.#suspectsAt(excusedUpTo).inDoubt--;
  }

  /** A NameNode with a wrong map may count too few racks, so the true racks that hold blocks count too. */
  finish(counts: { given?: number; reported: number }): AuditReport {
    const clusterRacks = counts.given ?? Math.max(counts.reported, this.#rackLoss.size, 1);
    const guilty = this.#suspects.slice(0, clusterRacks).flat();
    const sum = (field: keyof Toll | "inDoubt"): number =>
      guilty.reduce((total, group) => total + group[field], 0);
    const cap = this.#policy === "survive-rack-loss" ? Number.POSITIVE_INFINITY : clusterRacks;
    return {
      policy: this.#policy,
      clusterRacks,
      checked: { ...this.#checked },
      atFault: { blocks: sum("blocks"), files: sum("files"), bytes: sum("bytes") },
      faults: guilty
        .flatMap((group) => group.listed)
        .sort((a, b) => a.position - b.position)
        .slice(0, this.#listLimit)
        .map(({ fault }) => ({ ...fault, required: Math.min(fault.required, cap) })),
      excused: this.#suspects.slice(clusterRacks).reduce((total, group) => total + group.blocks, 0),
      inDoubt: sum("inDoubt"),
      rackLoss: Array.from(this.#rackLoss, ([rack, toll]) => ({ rack, ...toll })).sort(
        (a, b) => b.blocks - a.blocks || (a.rack < b.rack ? -1 : 1),
      ),
    };
  }

  /** Undefined if the block passes in any cluster. One with too few pieces left to read passes in none. */
  #excusedUpTo(verdict: Verdict, layout: Layout, pieces: readonly Piece[]): number | undefined {
    if (layout.isErasureCoded && distinctIds(pieces) < layout.needed) return 0;
    if (verdict.ok) return undefined;
    return this.#policy === "survive-rack-loss" ? 0 : verdict.racks.length;
  }

  #suspect(block: ReportedBlock, { ok: _, ...verdict }: Verdict, excusedUpTo: number): void {
    const group = this.#suspectsAt(excusedUpTo);
    group.blocks++;
    group.bytes += block.bytes;
    const earlier = this.#suspectFile?.file === block.file ? this.#suspectFile.excusedUpTo : undefined;
    if (earlier === undefined || excusedUpTo < earlier) {
      if (earlier !== undefined) this.#suspectsAt(earlier).files--;
      group.files++;
      this.#suspectFile = { file: block.file, excusedUpTo };
    }
    if (group.listed.length >= this.#listLimit) return;
    const hosts = block.replicas.map((replica) => replica.host);
    const fault = detached({ file: block.file.path, block: block.name, hosts, ...verdict });
    group.listed.push({ position: this.#checked.blocks, fault });
  }

  #suspectsAt(excusedUpTo: number): Suspects {
    this.#suspects[excusedUpTo] ??= { blocks: 0, files: 0, bytes: 0, inDoubt: 0, listed: [] };
    return this.#suspects[excusedUpTo];
  }
}

function distinctIds(pieces: readonly Piece[]): number {
  return new Set(pieces.map((piece) => piece.id)).size;
}

/** The `count` pieces that are spread worst. */
function mostCrowded(pieces: readonly Piece[], count: number): Piece[] {
  const crowd = ({ rack }: Piece): number =>
    rack === null ? pieces.length + 1 : pieces.filter((other) => other.rack === rack).length;
  return pieces
    .toSorted((a, b) => crowd(b) - crowd(a) || ((a.rack ?? "") < (b.rack ?? "") ? -1 : 1))
    .slice(0, count);
}
