import { MAP_FORMATS, writeMap } from "../../formats/write-map.ts";
import { nodesOf } from "../../protocol/topology.ts";
import { RackMap } from "../../topology/rack-map.ts";
import { CommandError, EXIT, type ExitCode, oneOf, parse } from "../command.ts";
import { tell, tellOf, write } from "../output.ts";
import { PROVIDER_HELP, PROVIDER_OPTIONS, racksProvider } from "../racks-provider.ts";

export const help = `Examples:
  rackmap export > topology.table
  rackmap export --map netbox-devices.csv --format json

Usage: rackmap export
Writes the whole map, in a format that rackmap also reads. It refuses a map that is not complete.

  --format FORMAT  ${MAP_FORMATS.join(", ")} (default: table, for Hadoop's TableMapping)
${PROVIDER_HELP}`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, { ...PROVIDER_OPTIONS, format: { type: "string" } });
  if (positionals.length > 0) throw new CommandError("export takes no file; name a map with --map");
  const format = oneOf("format", values.format ?? (values.json ? "json" : "table"), MAP_FORMATS);
  const { complete, stale, hasErrors, tree, unassigned, failed } = await (
    await racksProvider(values)
  ).topology();
  tellOf(failed, "faulty entries");
  if (hasErrors || failed.length > 0)
    throw new CommandError(
      "the map is incomplete: mend the errors that lint or /v1/status lists",
      EXIT.noAnswer,
    );
  if (!complete) {
    throw new CommandError(
      "the map is incomplete: the source cannot be listed, or could not be reread",
      EXIT.noAnswer,
    );
  }

  const map = new RackMap();
  for (const { path, hosts, subnets } of nodesOf(tree))
    for (const key of [...hosts, ...subnets]) map.set(key, path);
  for (const key of unassigned) map.set(key, null);
  write(writeMap(map, format));
  if (stale) tell("the map is stale: the source could not confirm it");
  return EXIT.fine;
}
