import { BinaryComparable } from "./binary.ts";
import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import { decodeJavaUtf8, toUtf8 } from "./utf8.ts";

/** As many three-byte characters as a 16-bit length can count. Hadoop cuts longer strings here. */
const MAX_CHARACTERS = 21_845;

/** Text's deprecated forerunner. ObjectWritable and Java's `new ArrayWritable(String[])` still write it. */
export class UTF8 extends BinaryComparable {
  #string = "";
  #bytes: Uint8Array = new Uint8Array();

  constructor(value = "") {
    super();
    this.set(value);
  }

  static readString(input: DataInput): string {
    return decodeJavaUtf8(input.bytes, input.take(input.readUnsignedShort()), input.offset, "cesu");
  }

  static writeString(out: DataOutput, value: string): void {
    new UTF8(value).write(out);
  }

  set(value: string): void {
    this.#string = value.slice(0, MAX_CHARACTERS);
    this.#bytes = toUtf8(this.#string, "cesu");
  }

  getBytes(): Uint8Array {
    return this.#bytes;
  }

  write(out: DataOutput): void {
    out.writeUnsignedShort(this.#bytes.length);
    out.write(this.#bytes);
  }

  readFields(input: DataInput): void {
    const afterLength = input.offset + 2;
    this.#string = UTF8.readString(input);
    this.#bytes = new Uint8Array(input.bytes.subarray(afterLength, input.offset));
  }

  override toString(): string {
    return this.#string;
  }
}
