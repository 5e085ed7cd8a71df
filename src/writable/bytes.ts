import { BinaryComparable, toHex } from "./binary.ts";
import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";

/** An int length, then the bytes. */
export class BytesWritable extends BinaryComparable {
  #bytes: Uint8Array;

  constructor(bytes: Uint8Array = new Uint8Array()) {
    super();
    this.#bytes = bytes;
  }

  getBytes(): Uint8Array {
    return this.#bytes;
  }

  copyBytes(): Uint8Array {
    return new Uint8Array(this.#bytes);
  }

  set(bytes: Uint8Array): void {
    this.#bytes = new Uint8Array(bytes);
  }

  write(out: DataOutput): void {
    out.writeInt(this.#bytes.length);
    out.write(this.#bytes);
  }

  readFields(input: DataInput): void {
    this.#bytes = input.readFully(input.readInt());
  }

  override toString(): string {
    return toHex(this.#bytes, " ");
  }
}
