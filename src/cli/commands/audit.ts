import {
  Audit,
  type AuditReport,
  type BlockFault,
  type ReportedBlock,
  type Toll,
} from "../../placement/audit.ts";
import { POLICIES } from "../../placement/policies.ts";
import { FsckReader, ReportError } from "../../placement/reports/fsck.ts";
import { detached } from "../../topology/detached.ts";
import { CommandError, EXIT, type ExitCode, oneFile, oneOf, parse, wholeNumber } from "../command.ts";
import { nameOf, open } from "../input.ts";
import { count, print, printJson, progress, tellOfDoubts } from "../output.ts";
import { PROVIDER_HELP, PROVIDER_OPTIONS, type RacksProvider, racksProvider } from "../racks-provider.ts";

export const help = `Examples:
  hdfs fsck / -files -blocks -locations | rackmap audit -
  rackmap audit fsck.txt --map devices.csv --policy survive-rack-loss

Usage: rackmap audit FILE
Checks every block in an fsck report against the true racks, and says what the loss of each rack would cost.

  --policy P       ${POLICIES.join(", ")} (default: default)
  --racks N        The cluster's rack count (default: the report's, or the true racks seen, if more)
  --limit N        Name at most this many blocks (default: 1000). All are counted
${PROVIDER_HELP}`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, {
    ...PROVIDER_OPTIONS,
    policy: { type: "string", default: "default" },
    racks: { type: "string" },
    limit: { type: "string", default: "1000" },
  });
  const file = oneFile(positionals);
  const audit = new Audit(oneOf("policy", values.policy, POLICIES), wholeNumber("limit", values.limit, 0));
  const given = values.racks === undefined ? undefined : wholeNumber("racks", values.racks, 1);
  const nodes = new DataNodes(await racksProvider(values));
  const reported = await feed(audit, file, nodes).catch((error) => {
    throw error instanceof ReportError ? new CommandError(`${nameOf(file)}: ${error.message}`) : error;
  });

  const report = audit.finish({ given, reported });
  const { unknown, stale } = nodes;
  const ok = report.atFault.blocks === 0 && unknown.length === 0;
  if (ok && report.inDoubt > 0) {
    const doubt = `${count(report.inDoubt, "block")} would fail if the wrong replica is the one that is not live`;
    throw new CommandError(`${doubt}; add -replicaDetails to fsck, so that the report says which`);
  }
  if (values.json) printJson({ ok, ...report, unknown, stale });
  else print(describe(report, ok, unknown.length));
  tellOfDoubts(nodes);
  return ok ? EXIT.fine : EXIT.checkFailed;
}

/** Returns the report's count of racks. */
async function feed(audit: Audit, file: string, nodes: DataNodes): Promise<number> {
  const reader = new FsckReader();
  let done = 0;
  for await (const text of open(file, "utf8")) {
    const blocks = reader.read(text);
    await nodes.lookUp(blocks);
    for (const block of blocks) audit.add(block, nodes.rackOf);
    done += blocks.length;
    progress(`${done} blocks`);
  }
  return reader.finish().racks;
}

/** Each DataNode is looked up once, when the report first names it. */
class DataNodes {
  readonly unknown: string[] = [];
  readonly stale: string[] = [];
  readonly #provider: RacksProvider;
  readonly #racks = new Map<string, string | null>();

  constructor(provider: RacksProvider) {
    this.#provider = provider;
  }

  readonly rackOf = (host: string): string | null => this.#racks.get(host) ?? null;

  async lookUp(blocks: readonly ReportedBlock[]): Promise<void> {
    const unseen = new Set<string>();
    for (const { replicas } of blocks)
      for (const { host } of replicas) if (!this.#racks.has(host)) unseen.add(host);
    if (unseen.size === 0) return;
    const hosts = detached([...unseen]);
    const { racks, unknown, stale } = await this.#provider.resolve(hosts);
    for (const [index, host] of hosts.entries()) this.#racks.set(host, racks[index] as string);
    for (const host of unknown) this.#racks.set(host, null);
    this.unknown.push(...unknown);
    this.stale.push(...stale);
  }
}

function describe(
  { policy, checked, atFault, faults, rackLoss, excused, clusterRacks }: AuditReport,
  ok: boolean,
  unknown: number,
): string[] {
  const toll = ({ blocks, files, bytes }: Toll): string =>
    `${count(blocks, "block")} in ${count(files, "file")} (${count(bytes, "byte")})`;
  const where = ({ racks, copies, required, lostWith }: BlockFault): string =>
    [
      racks.map((rack, index) => `${copies[index]} on ${rack}`).join(", ") || "on no known rack",
      `${count(required, "rack")} required`,
      ...(lostWith.length > 0 ? [`lost with ${lostWith.join(" or ")}`] : []),
    ].join("; ");
  const costly = rackLoss.filter(({ blocks }) => blocks > 0);
  const verdict = `${atFault.blocks} of ${toll(checked)} break the ${policy} policy`;
  return [
    ...faults.map((fault) => `${fault.file} ${fault.block}: ${where(fault)}`),
    ...(atFault.blocks > faults.length ? [`and ${atFault.blocks - faults.length} more; see --limit`] : []),
    ...(excused > 0
      ? [
          `${count(excused, "block")} excused, as the cluster has only ${count(clusterRacks, "rack")}; if it has more, give --racks`,
        ]
      : []),
    ...costly.map((loss) => `Losing ${loss.rack} would lose ${toll(loss)}`),
    ...(ok && costly.length === 0 ? ["No rack's loss would lose a block"] : []),
    `${ok ? "OK" : "FAILED"}: ${verdict}${unknown > 0 ? `; ${count(unknown, "host")} unknown` : ""}`,
  ];
}
