import { CommandError, EXIT, type ExitCode, parse } from "../command.ts";
import { print, printJson, tell } from "../output.ts";
import { countsText } from "../publishing-output.ts";
import { serviceClient } from "../service-source.ts";

export const help = `Examples:
  rackmap history

Usage: rackmap history
Lists the published maps that are kept, newest first: version, time, what it changed, and message.

  --url URL        The service (default: RACKMAP_URL). Its token goes in RACKMAP_TOKEN
  --json           Print JSON`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, { url: { type: "string" }, json: { type: "boolean" } });
  if (positionals.length > 0) throw new CommandError("history takes no arguments; see --help");
  const { versions } = await serviceClient(values.url).history();
  if (values.json) printJson({ versions });
  else
    print(versions.map(({ version, time, counts, message }) => [version, time, countsText(counts), message]));
  if (versions.length === 0) tell("no map has been published yet");
  return EXIT.fine;
}
