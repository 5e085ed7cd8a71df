import { MIB } from "../topology/limits.ts";
import { TooLargeError } from "./message-error.ts";

const MAX_REPLY_BYTES = 16 * MIB;
/** As in \u0001. */
const MOST_BYTES_PER_CHARACTER = 6;
const NEEDS_MORE_BYTES = /[^ -~]|["\\]/;

type Lists = readonly (readonly (string | null)[])[];

/** A reply repeats a rack for each host, and some hosts as they were sent, so it can far outgrow its request. */
export function checkReplySize(lists: Lists): void {
  if (sum(lists, (text) => text.length) * MOST_BYTES_PER_CHARACTER <= MAX_REPLY_BYTES) return;
  const mostBytes = (text: string): number =>
    text.length * (NEEDS_MORE_BYTES.test(text) ? MOST_BYTES_PER_CHARACTER : 1);
  checkReplyBytes(sum(lists, mostBytes));
}

export function checkReplyBytes(bytes: number): void {
  if (bytes > MAX_REPLY_BYTES)
    throw new TooLargeError(
      `the reply could pass ${MAX_REPLY_BYTES / MIB} MiB; ask about fewer hosts at a time`,
    );
}

function sum(lists: Lists, sizeOf: (text: string) => number): number {
  let total = 0;
  for (const list of lists) for (const text of list) total += sizeOf(text ?? "");
  return total;
}
