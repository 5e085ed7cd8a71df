import { createReadStream } from "node:fs";
import { splitHosts } from "../protocol/hosts.ts";
import { CommandError } from "./command.ts";

let isStdinTaken = false;

/** The chunks of a file, or of standard input for "-". */
export function open(path: string): AsyncGenerator<Uint8Array>;
export function open(path: string, encoding: "utf8"): AsyncGenerator<string>;
export async function* open(path: string, encoding?: "utf8"): AsyncGenerator<Uint8Array | string> {
  if (path === "-" && isStdinTaken) throw new CommandError("standard input can serve for one thing only");
  isStdinTaken ||= path === "-";
  const stream = path === "-" ? process.stdin : createReadStream(path);
  try {
    yield* encoding ? stream.setEncoding(encoding) : stream;
  } catch (error) {
    throw new CommandError(`cannot read ${nameOf(path)}: ${(error as Error).message}`);
  }
}

export function nameOf(path: string): string {
  return path === "-" ? "standard input" : path;
}

/**
 * The hosts named by the arguments. "-" stands for those on standard input, as do no arguments in a pipe.
 * As in Hadoop's workers file, # starts a comment.
 */
export async function hostsFrom(args: readonly string[]): Promise<string[]> {
  let text = "";
  for (const arg of args.length === 0 && !process.stdin.isTTY ? ["-"] : args) {
    for await (const chunk of arg === "-" ? open(arg, "utf8") : [arg]) text += chunk;
    text += "\n";
  }
  if (text.includes("\0")) throw new CommandError("the host list is not UTF-8 text");
  const hosts = splitHosts(text.replace(/(?<=^|[\s,])#.*/g, ""));
  if (hosts.length === 0) throw new CommandError("name at least one host; see --help");
  return hosts;
}
