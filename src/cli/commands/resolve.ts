import { EXIT, type ExitCode, parse } from "../command.ts";
import { hostsFrom } from "../input.ts";
import { print, printJson, progress, tellOfDoubts } from "../output.ts";
import { PROVIDER_HELP, PROVIDER_OPTIONS, racksProvider } from "../racks-provider.ts";

export const help = `Examples:
  rackmap resolve dn1.example.com 10.1.2.11
  rackmap resolve --map racks.csv < workers

Usage: rackmap resolve HOST...
Prints each host and its rack. An unknown host gets the fallback rack, and the exit code is 1.

${PROVIDER_HELP}`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, PROVIDER_OPTIONS);
  const provider = await racksProvider(values);
  const hosts = await hostsFrom(positionals);
  const onProgress = (done: number): void => progress(`${done} of ${hosts.length} hosts`);
  const { racks, unknown, stale } = await provider.resolve(hosts, { onProgress });
  if (values.json) printJson({ racks, unknown, stale });
  else print(hosts.map((host, index) => [host, racks[index] as string]));
  tellOfDoubts({ unknown, stale });
  return unknown.length === 0 ? EXIT.fine : EXIT.checkFailed;
}
