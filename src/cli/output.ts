import { printable } from "../topology/printable.ts";

const MAX_NAMED = 10;
const PROGRESS_GAP_MS = 250;
const CLEAR_LINE = "\r\u001b[K";
let progressAt = Date.now();
let isProgressShown = false;

/** Data, to standard output. A row's cells are joined by tabs. */
export function print(rows: readonly (string | readonly string[])[]): void {
  write(
    rows
      .map((row) => `${typeof row === "string" ? printable(row) : row.map(printable).join("\t")}\n`)
      .join(""),
  );
}

export function printJson(value: unknown): void {
  print([JSON.stringify(value)]);
}

export function write(text: string): void {
  clearProgress();
  process.stdout.write(text);
}

/** A message, to standard error. */
export function tell(message: string): void {
  clearProgress();
  process.stderr.write(`rackmap: ${printable(message)}\n`);
}

/** A list for a message, cut short if it is long. */
export function someOf(names: readonly string[]): string {
  const more = names.length > MAX_NAMED ? `, and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + more;
}

/** Names a few of some hosts, if there are any. */
export function tellOf(hosts: readonly string[], what: string): void {
  if (hosts.length > 0) tell(`${what}: ${someOf(hosts)}`);
}

export function warnOfUnknownAndStale(hosts: Record<"unknown" | "stale", readonly string[]>): void {
  tellOf(hosts.unknown, "unknown");
  tellOf(hosts.stale, "stale (the source could not confirm these)");
}

/** Shown on a terminal only, and only once the work has taken a while. */
export function progress(message: string): void {
  if (!process.stderr.isTTY || Date.now() - progressAt < PROGRESS_GAP_MS) return;
  progressAt = Date.now();
  isProgressShown = true;
  process.stderr.write(CLEAR_LINE + message);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

function clearProgress(): void {
  if (isProgressShown) process.stderr.write(CLEAR_LINE);
  isProgressShown = false;
}
