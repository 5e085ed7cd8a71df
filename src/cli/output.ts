const PROGRESS_GAP_MS = 250;
const CLEAR_LINE = "\r\u001b[K";
let progressAt = Date.now();
let isProgressShown = false;

/** Data, to standard output. A row's cells are joined by tabs. */
export function print(rows: readonly (string | readonly string[])[]): void {
  write(rows.map((row) => `${[row].flat().map(printable).join("\t")}\n`).join(""));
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

/** Names a few of some hosts, if there are any. */
export function tellOf(hosts: readonly string[], what: string): void {
  const more = hosts.length > 10 ? `, and ${hosts.length - 10} more` : "";
  if (hosts.length > 0) tell(`${what}: ${hosts.slice(0, 10).join(", ")}${more}`);
}

export function tellOfDoubts({
  unknown,
  stale,
}: {
  unknown: readonly string[];
  stale: readonly string[];
}): void {
  tellOf(unknown, "unknown");
  tellOf(stale, "stale (the source could not confirm these)");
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

/** Escapes what a terminal would obey, in a way that is also good JSON. */
function printable(text: string): string {
  return text.replace(
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it is looking for
    /[\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
