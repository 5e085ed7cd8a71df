import * as v from "valibot";
import { MAX_REQUEST_HOSTS } from "../topology/limits.ts";
import { DataInput, WritableError } from "../writable/index.ts";
import { MessageError, TooLargeError } from "./message-error.ts";

/** The most of a caller's own text that an error repeats. */
export const MAX_QUOTED_LENGTH = 300;

const decoder = new TextDecoder();

export function decodeText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(decodeText(bytes));
  } catch (error) {
    throw new MessageError(`the body is not valid JSON: ${(error as Error).message}`);
  }
}

export function validate<S extends v.GenericSchema>(schema: S, json: unknown): v.InferOutput<S> {
  const result = v.safeParse(schema, json, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const fault = issue.expected === "never" ? "there is no such field" : issue.message;
  throw new MessageError(`${v.getDotPath(issue) ?? "the body"}: ${fault}`.slice(0, MAX_QUOTED_LENGTH));
}

/** Reads a whole body with `read`. `leftoverHint` names the usual cause of bytes left over. */
export function readWritable<T>(bytes: Uint8Array, read: (input: DataInput) => T, leftoverHint?: string): T {
  try {
    const input = new DataInput(bytes);
    const value = read(input);
    input.expectEnd(leftoverHint);
    return value;
  } catch (error) {
    if (!(error instanceof WritableError)) throw error;
    throw new MessageError(`the body is not the expected Writable: ${error.message}`);
  }
}

export function checkHostCount(count: number): void {
  if (count > MAX_REQUEST_HOSTS)
    throw new TooLargeError(`a request may hold at most ${MAX_REQUEST_HOSTS} hosts`);
}

/** A caller's text, cut short and in quotes, for an error's message. */
export function quoted(text: string): string {
  return JSON.stringify(text.slice(0, MAX_QUOTED_LENGTH));
}
