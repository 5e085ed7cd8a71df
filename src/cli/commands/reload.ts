import { reloadReply } from "../../protocol/reload.ts";
import { CommandError, EXIT, type ExitCode, parse } from "../command.ts";
import { hostsFrom } from "../input.ts";
import { count, printJson, tell, tellOf } from "../output.ts";
import { serviceClient } from "../racks-provider.ts";

export const help = `Examples:
  rackmap reload dn1.example.com dn2.example.com
  rackmap reload --all

Usage: rackmap reload HOST... | --all
Drops cached answers, so that the source is asked again. RACKMAP_TOKEN must be the admin token.

  --url URL        The service (default: RACKMAP_URL)
  --json           Print JSON`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, {
    url: { type: "string" },
    all: { type: "boolean" },
    json: { type: "boolean" },
  });
  if (values.all && positionals.length > 0) throw new CommandError("give hosts or --all, not both");
  const client = serviceClient(values.url);
  const hosts = values.all ? undefined : await hostsFrom(positionals);
  const { ignored } = await client.reload(hosts ?? "all");
  const reply = reloadReply(hosts, ignored);
  if (values.json) printJson(reply);
  else tell(`reloaded ${reply.reloaded === "all" ? "every host" : count(reply.reloaded, "host")}`);
  tellOf(ignored, "neither a host nor a subnet");
  return ignored.length === 0 ? EXIT.fine : EXIT.badInput;
}
