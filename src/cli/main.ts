#!/usr/bin/env node
import manifest from "../../package.json" with { type: "json" };
import { RackmapError } from "../client/error.ts";
import { SettingError } from "../service/setting-error.ts";
import { type Command, CommandError, EXIT, type ExitCode } from "./command.ts";
import { printJson, tell, write } from "./output.ts";

/** Loaded on demand, so that a command starts with only what it needs. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ["resolve", () => import("./commands/resolve.ts")],
  ["spread", () => import("./commands/spread.ts")],
  ["audit", () => import("./commands/audit.ts")],
  ["diff", () => import("./commands/diff.ts")],
  ["lint", () => import("./commands/lint.ts")],
  ["export", () => import("./commands/export.ts")],
  ["reload", () => import("./commands/reload.ts")],
  ["serve", () => import("./commands/serve.ts")],
]);

const HELP = `Examples:
  rackmap resolve --map racks.csv dn1.example.com
  rackmap spread --url https://racks.example.com --quorum zk1,zk2,zk3
  hdfs fsck / -files -blocks -locations | rackmap audit -

Usage: rackmap COMMAND [--help]
  resolve HOST...  Print each host's rack
  spread HOST...   Do these hosts span enough racks?
  audit FILE       Would the blocks in an fsck report outlive the loss of a rack?
  diff FILE        Which hosts in a map, or in -printTopology, have another true rack?
  lint FILE        Would this map load, and work in Hadoop?
  export           Write the whole map
  reload HOST...   Drop cached answers
  serve            Run the service

Exit codes: 0 fine, 1 the check failed or a host is unknown, 2 bad usage or input, 3 no answer.`;

async function main([name = "", ...args]: string[]): Promise<ExitCode> {
  const show = (text: string): ExitCode => {
    write(`${text}\n`);
    return EXIT.fine;
  };
  if (name === "--version") return show(manifest.version);
  if (name === "help" && args[0]) return main([args[0], "--help"]);
  if (["help", "--help", "-h"].includes(name)) return show(HELP);
  if (name === "") {
    process.stderr.write(`${HELP}\n`);
    return EXIT.badInput;
  }
  const command = await COMMANDS.get(name)?.();
  if (!command) throw new CommandError(`there is no command ${name}; the command comes first, see --help`);
  return args.includes("--help") || args.includes("-h") ? show(command.help) : command.run(args);
}

function report(error: unknown): ExitCode {
  if (error instanceof RackmapError) {
    if (error.problem && process.argv.includes("--json")) printJson(error.problem);
    tell(error.kind === "unauthorized" ? `${error.message} (set RACKMAP_TOKEN)` : error.message);
    return error.kind === "unauthorized" || error.kind === "bad-request" ? EXIT.badInput : EXIT.noAnswer;
  }
  if (error instanceof CommandError || error instanceof SettingError) {
    tell(error.message);
    return error instanceof CommandError ? error.exitCode : EXIT.badInput;
  }
  // Node's own exit code for this would read as a failed check.
  console.error(error);
  return EXIT.noAnswer;
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may leave early; the verdict stands.
  if (error.code !== "EPIPE") process.exit(report(new CommandError(`cannot write: ${error.message}`)));
});
main(process.argv.slice(2))
  .catch(report)
  .then((code) => {
    process.exitCode = code;
  });
