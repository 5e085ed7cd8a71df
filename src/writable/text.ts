import { BinaryComparable } from "./binary.ts";
import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import { decodeUtf8, REPLACEMENT, toUtf8, utf8Length, withoutLoneSurrogates } from "./utf8.ts";

/** A VInt length, then UTF-8. Bytes that are not valid UTF-8 are kept, and written back as they came. */
export class Text extends BinaryComparable {
  #string = "";
  /** Made on demand, unless the string alone could not give them back. */
  #bytes: Uint8Array | undefined;

  constructor(value: string | Uint8Array | Text = "") {
    super();
    this.set(value);
  }

  static readString(input: DataInput): string {
    return decodeUtf8(input.bytes, takeText(input), input.offset);
  }

  static writeString(out: DataOutput, value: string): void {
    const text = withoutLoneSurrogates(value);
    const length = utf8Length(text, "standard");
    out.writeVInt(length);
    out.writeEncoded(text, "standard", length);
  }

  set(value: string | Uint8Array | Text): void {
    if (typeof value === "string") {
      this.#string = withoutLoneSurrogates(value);
      this.#bytes = undefined;
    } else {
      const bytes = value instanceof Text ? value.getBytes() : value;
      if (!ArrayBuffer.isView(bytes)) throw new TypeError(`A Text holds a string or bytes, not ${value}`);
      this.#setBytes(bytes, 0, bytes.length);
    }
  }

  #setBytes(bytes: Uint8Array, start: number, end: number): void {
    this.#string = decodeUtf8(bytes, start, end);
    this.#bytes = this.#string.includes(REPLACEMENT) ? new Uint8Array(bytes.subarray(start, end)) : undefined;
  }

  getBytes(): Uint8Array {
    this.#bytes ??= toUtf8(this.#string, "standard");
    return this.#bytes;
  }

  write(out: DataOutput): void {
    if (this.#bytes) {
      out.writeVInt(this.#bytes.length);
      out.write(this.#bytes);
    } else {
      Text.writeString(out, this.#string);
    }
  }

  readFields(input: DataInput): void {
    this.#setBytes(input.bytes, takeText(input), input.offset);
  }

  mapKey(): string {
    // Different bad sequences decode alike.
    return this.#string.includes(REPLACEMENT) ? REPLACEMENT + this.getBytes().join() : this.#string;
  }

  override toString(): string {
    return this.#string;
  }
}

/** Moves past one Text and returns where its UTF-8 starts. It ends at the input's new offset. */
export function takeText(input: DataInput): number {
  return input.take(input.readVInt());
}
