import { ArrayWritable } from "./arrays.ts";
import { DataInput } from "./data-input.ts";
import { DataOutput } from "./data-output.ts";
import { Text } from "./text.ts";
import type { Writable } from "./writable.ts";

/** The usual reason for bytes after an ArrayWritable of Text, for `DataInput.expectEnd`. */
export const UTF8_ELEMENTS_HINT =
  "Java's new ArrayWritable(String[]) writes UTF8 elements, not Text; use new ArrayWritable(Text.class, texts)";

export function serialize(writable: Writable): Uint8Array<ArrayBuffer> {
  const out = new DataOutput();
  writable.write(out);
  return out.toBytes().slice();
}

/** Fills `writable` from `bytes` and returns it. Bytes left over are an error. */
export function deserialize<T extends Writable>(bytes: Uint8Array, writable: T): T {
  const input = new DataInput(bytes);
  writable.readFields(input);
  const isTextArray = writable instanceof ArrayWritable && writable.getValueClass() === Text;
  input.expectEnd(isTextArray ? UTF8_ELEMENTS_HINT : undefined);
  return writable;
}
