import { encodeUtf8, type Utf8Form, utf8Length } from "./utf8.ts";

const encoder = /* @__PURE__ */ new TextEncoder();

/** Writes big-endian fields into a growing buffer. A value that does not fit its field is a RangeError. */
export class DataOutput {
  #bytes: Uint8Array<ArrayBuffer>;
  #view: DataView;
  #length = 0;

  constructor(capacity = 64) {
    this.#bytes = new Uint8Array(capacity);
    this.#view = new DataView(this.#bytes.buffer);
  }

  get length(): number {
    return this.#length;
  }

  /** What has been written, without a copy: a view of a buffer that may be longer, and that `reset` reuses. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes.subarray(0, this.#length);
  }

  /** Drops everything after the first `length` bytes, and keeps the buffer. */
  reset(length = 0): void {
    this.#length = inRange(length, 0, this.#length, "length of this output");
  }

  /** Adds room for `length` bytes and returns where it starts. It may replace the buffer, so call it first. */
  #extend(length: number): number {
    const start = this.#length;
    if (start + length > this.#bytes.length) {
      const larger = new Uint8Array(Math.max(start + length, 2 * this.#bytes.length));
      larger.set(this.toBytes());
      this.#bytes = larger;
      this.#view = new DataView(larger.buffer);
    }
    this.#length = start + length;
    return start;
  }

  write(bytes: Uint8Array): void {
    const at = this.#extend(bytes.length);
    this.#bytes.set(bytes, at);
  }

  writeBoolean(value: boolean): void {
    this.writeByte(value ? 1 : 0);
  }

  writeByte(value: number): void {
    this.writeUnsignedByte(inRange(value, -0x80, 0x7f, "byte") & 0xff);
  }

  writeUnsignedByte(value: number): void {
    const at = this.#extend(1);
    this.#bytes[at] = inRange(value, 0, 0xff, "unsigned byte");
  }

  writeShort(value: number): void {
    this.writeUnsignedShort(inRange(value, -0x8000, 0x7fff, "short") & 0xffff);
  }

  /** Also writes Java's `char`. */
  writeUnsignedShort(value: number): void {
    const at = this.#extend(2);
    this.#view.setUint16(at, inRange(value, 0, 0xffff, "unsigned short"));
  }

  writeInt(value: number): void {
    const at = this.#extend(4);
    this.#view.setInt32(at, asInt(value));
  }

  writeLong(value: bigint): void {
    const at = this.#extend(8);
    this.#view.setBigInt64(at, asLong(value));
  }

  writeFloat(value: number): void {
    const at = this.#extend(4);
    // JavaScript may keep a NaN's sign and payload; Java writes one pattern.
    if (Number.isNaN(value)) this.#view.setUint32(at, 0x7fc00000);
    else this.#view.setFloat32(at, value);
  }

  writeDouble(value: number): void {
    const at = this.#extend(8);
    if (Number.isNaN(value)) this.#view.setBigUint64(at, 0x7ff8000000000000n);
    else this.#view.setFloat64(at, value);
  }

  writeUTF(text: string): void {
    const length = utf8Length(text, "modified");
    if (length > 0xffff) throw new RangeError(`writeUTF holds 65535 bytes; the string needs ${length}`);
    this.writeUnsignedShort(length);
    this.writeEncoded(text, "modified", length);
  }

  writeVInt(value: number): void {
    if (value >= -112 && value <= 127) this.writeByte(value);
    else this.writeVLong(BigInt(asInt(value)));
  }

  writeVLong(value: bigint): void {
    if (asLong(value) >= -112n && value <= 127n) {
      this.writeByte(Number(value));
      return;
    }
    const magnitude = value < 0n ? ~value : value;
    const size = Math.ceil(magnitude.toString(16).length / 2);
    this.writeByte((value < 0n ? -120 : -112) - size);
    for (let i = size - 1; i >= 0; i--) this.writeUnsignedByte(Number((magnitude >> BigInt(8 * i)) & 0xffn));
  }

  /** Writes a string with no length before it. `length` is its `utf8Length`. */
  writeEncoded(text: string, form: Utf8Form, length: number): void {
    const at = this.#extend(length);
    encodeUtf8(text, form, this.#bytes, at);
  }

  /** Copies a long ASCII string in one call. For any other string it writes nothing, and returns false. */
  tryWriteAscii(text: string): boolean {
    const at = this.#extend(text.length);
    // With room for one byte a character, all of them are read only if all are ASCII.
    const isAscii = encoder.encodeInto(text, this.#bytes.subarray(at, this.#length)).read === text.length;
    if (!isAscii) this.#length = at;
    return isAscii;
  }
}

function inRange(value: number, min: number, max: number, type: string): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new RangeError(`${value} is not a valid ${type}: expected an integer from ${min} to ${max}`);
}

function asInt(value: number): number {
  return inRange(value, -0x80000000, 0x7fffffff, "int");
}

export function asLong(value: bigint): bigint {
  if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) return value;
  throw new RangeError(`${value} is not a valid long: expected a bigint from -2^63 to 2^63-1`);
}
