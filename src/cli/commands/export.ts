import { EXPORT_FORMATS, writeMap } from "../../formats/write-map.ts";
import { MapError } from "../../topology/map-error.ts";
import { CommandError, EXIT, type ExitCode, oneOf, parse } from "../command.ts";
import { tellOf, write } from "../output.ts";
import { PROVIDER_HELP, PROVIDER_OPTIONS, racksProvider } from "../racks-provider.ts";

export const help = `Examples:
  rackmap export > topology.table
  rackmap export --map netbox-devices.csv --format slurm > topology.conf

Usage: rackmap export
Writes the whole map, in a format that rackmap also reads. It refuses a map that is not complete.

  --format FORMAT  ${EXPORT_FORMATS.join(", ")} (default: table, for Hadoop's TableMapping)
${PROVIDER_HELP}`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, { ...PROVIDER_OPTIONS, format: { type: "string" } });
  if (positionals.length > 0) throw new CommandError("export takes no file; name a map with --map");
  const format = oneOf("format", values.format ?? (values.json ? "json" : "table"), EXPORT_FORMATS);
  const map = await (await racksProvider(values)).map();
  const { text, leftOut = [] } = await writeMap(map, format).catch((error) => {
    throw error instanceof MapError ? new CommandError(error.message, EXIT.noAnswer) : error;
  });
  write(text);
  tellOf(leftOut, `left out, since the ${format} format cannot hold them`);
  return EXIT.fine;
}
