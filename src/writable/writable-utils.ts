import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import { decodeUtf8, toUtf8, withoutLoneSurrogates } from "./utf8.ts";

const NULL_LENGTH = -1;

function writeString(out: DataOutput, value: string | null): void {
  const bytes = value === null ? undefined : toUtf8(withoutLoneSurrogates(value), "standard");
  out.writeInt(bytes?.length ?? NULL_LENGTH);
  if (bytes) out.write(bytes);
}

function readString(input: DataInput): string | null {
  const length = input.readInt();
  return length === NULL_LENGTH ? null : decodeUtf8(input.bytes, input.take(length), input.offset);
}

function writeStringArray(out: DataOutput, values: readonly (string | null)[]): void {
  out.writeInt(values.length);
  for (const value of values) writeString(out, value);
}

function readStringArray(input: DataInput): (string | null)[] | null {
  const start = input.offset;
  const count = input.readInt();
  if (count === NULL_LENGTH) return null;
  return Array.from({ length: input.checkCount(count, 4, start) }, () => readString(input));
}

/** Hadoop's helpers for fields that are not Writables themselves. */
export const WritableUtils = {
  writeString,
  readString,
  writeStringArray,
  readStringArray,
  writeVInt: (out: DataOutput, value: number): void => out.writeVInt(value),
  readVInt: (input: DataInput): number => input.readVInt(),
  writeVLong: (out: DataOutput, value: bigint): void => out.writeVLong(value),
  readVLong: (input: DataInput): bigint => input.readVLong(),
};
