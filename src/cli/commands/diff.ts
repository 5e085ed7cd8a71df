import { rackDepth } from "../../topology/rack.ts";
import { isFault, type RackMap } from "../../topology/rack-map.ts";
import { isSubnet } from "../../topology/subnets.ts";
import { CommandError, EXIT, type ExitCode, oneFile, parse } from "../command.ts";
import { nameOf } from "../input.ts";
import { readMapFile } from "../map-file.ts";
import { count, print, printJson, progress, tell, tellOfDoubts } from "../output.ts";
import { PROVIDER_HELP, PROVIDER_OPTIONS, racksProvider } from "../racks-provider.ts";

export const help = `Examples:
  hdfs dfsadmin -printTopology | rackmap diff -
  rackmap diff /etc/hadoop/conf/topology.map --map devices.csv

Usage: rackmap diff FILE
Lists the hosts in FILE whose true rack differs: host, FILE's rack, true rack. Differences in depth
come first, since a running NameNode refuses those nodes.

${PROVIDER_HELP}`;

interface Machine {
  /** Its names and addresses. */
  readonly hosts: string[];
  readonly listed: string | null;
}

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, PROVIDER_OPTIONS);
  const file = oneFile(positionals);
  const provider = await racksProvider(values);
  const { map } = await readMapFile(file);
  const machines = machinesOf(map, file);
  const hosts = machines.flatMap((machine) => machine.hosts);
  const truth = await provider.resolve(hosts, {
    onProgress: (done) => progress(`${done} of ${hosts.length} hosts`),
  });
  const trueRacks = new Map(hosts.map((host, index) => [host, truth.racks[index] as string]));
  for (const host of truth.unknown) trueRacks.delete(host);

  const differences = machines
    .flatMap(({ hosts, listed }) => {
      const host = hosts.find((alias) => trueRacks.has(alias) && trueRacks.get(alias) !== listed);
      if (host === undefined) return [];
      const actual = trueRacks.get(host) as string;
      const listedDepth = listed === null ? (map.depth ?? 1) : rackDepth(listed);
      return [{ host, hosts, listed, actual, depthDiffers: listedDepth !== rackDepth(actual) }];
    })
    .sort((a, b) => Number(b.depthDiffers) - Number(a.depthDiffers));
  // The source may know a machine by only one of its names.
  const unknown = machines
    .filter(({ hosts }) => !hosts.some((host) => trueRacks.has(host)))
    .flatMap(({ hosts }) => hosts);
  const ok = differences.length === 0 && unknown.length === 0;

  if (values.json) printJson({ ok, checked: machines.length, differences, unknown, stale: truth.stale });
  else
    print(
      differences.map(({ host, listed, actual, depthDiffers }) => [
        host,
        listed ?? "(no rack)",
        actual,
        ...(depthDiffers ? ["(another depth)"] : []),
      ]),
    );
  tellOfDoubts({ unknown, stale: truth.stale });
  tell(`${count(differences.length, "difference")} among ${count(machines.length, "host")}`);
  return ok ? EXIT.fine : EXIT.checkFailed;
}

function machinesOf(map: RackMap, file: string): Machine[] {
  const machines = new Map<string, Machine>();
  for (const [slot, key] of map.keys().entries()) {
    const listed = map.placeAt(slot);
    if (isFault(listed)) throw new CommandError(`${nameOf(file)}: ${listed.fault}`);
    if (isSubnet(key)) continue;
    const identity = `${map.machineAt(slot)} ${listed}`;
    if (!machines.has(identity)) machines.set(identity, { hosts: [], listed });
    machines.get(identity)?.hosts.push(key);
  }
  if (machines.size === 0) throw new CommandError(`${nameOf(file)} lists no hosts`);
  return [...machines.values()];
}
