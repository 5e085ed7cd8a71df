import { WritableError } from "./error.ts";
import { decodeJavaUtf8 } from "./utf8.ts";

const MAX_DEPTH = 100;
/** A NullWritable takes no bytes, so the input's length alone cannot bound an array. */
const MAX_EMPTY_ELEMENTS = 65_536;

/** Reads big-endian fields, as java.io.DataInput and Hadoop's WritableUtils do. */
export class DataInput {
  readonly bytes: Uint8Array;
  readonly #view: DataView;
  #offset = 0;
  #depth = 0;
  #elementsLeft: number;

  constructor(bytes: Uint8Array) {
    if (!ArrayBuffer.isView(bytes)) throw new TypeError("DataInput reads a Uint8Array");
    this.bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.#elementsLeft = bytes.length + MAX_EMPTY_ELEMENTS;
  }

  get offset(): number {
    return this.#offset;
  }

  get remaining(): number {
    return this.bytes.length - this.#offset;
  }

  /** Moves past `length` bytes and returns where they start. */
  take(length: number): number {
    const start = this.#offset;
    if (!(length >= 0)) throw new WritableError(`Negative length ${length}`, start);
    if (length > this.remaining) {
      throw new WritableError(`The input ends early: needed ${length} bytes, found ${this.remaining}`, start);
    }
    this.#offset = start + length;
    return start;
  }

  /** A copy of the next `length` bytes. */
  readFully(length: number): Uint8Array {
    return new Uint8Array(this.bytes.subarray(this.take(length), this.#offset));
  }

  readBoolean(): boolean {
    return this.readByte() !== 0;
  }

  readByte(): number {
    return this.#view.getInt8(this.take(1));
  }

  readUnsignedByte(): number {
    return this.#view.getUint8(this.take(1));
  }

  readShort(): number {
    return this.#view.getInt16(this.take(2));
  }

  /** Also reads Java's `char`. */
  readUnsignedShort(): number {
    return this.#view.getUint16(this.take(2));
  }

  readInt(): number {
    return this.#view.getInt32(this.take(4));
  }

  readLong(): bigint {
    return this.#view.getBigInt64(this.take(8));
  }

  readFloat(): number {
    return this.#view.getFloat32(this.take(4));
  }

  readDouble(): number {
    return this.#view.getFloat64(this.take(8));
  }

  readUTF(): string {
    return decodeJavaUtf8(this.bytes, this.take(this.readUnsignedShort()), this.#offset, "modified");
  }

  readVInt(): number {
    const first = this.readByte();
    if (first >= -112) return first;
    const start = this.#offset - 1;
    const value = this.#readVLongBody(first);
    if (BigInt.asIntN(32, value) !== value) throw new WritableError(`VInt ${value} exceeds 32 bits`, start);
    return Number(value);
  }

  readVLong(): bigint {
    const first = this.readByte();
    return first >= -112 ? BigInt(first) : this.#readVLongBody(first);
  }

  /** A first byte below -112 gives the sign, and how many bytes follow. */
  #readVLongBody(first: number): bigint {
    const isNegative = first < -120;
    let magnitude = 0n;
    for (let left = (isNegative ? -120 : -112) - first; left > 0; left--) {
      magnitude = (magnitude << 8n) | BigInt(this.readUnsignedByte());
    }
    return BigInt.asIntN(64, isNegative ? ~magnitude : magnitude);
  }

  /** Reads an int that counts elements of at least `bytesEach`, refusing more than the input could hold. */
  readCount(bytesEach: number): number {
    const start = this.#offset;
    return this.checkCount(this.readInt(), bytesEach, start);
  }

  /** The check of `readCount`, for a count that was read in some other way from `start`. */
  checkCount(count: number, bytesEach: number, start: number): number {
    if (count < 0) throw new WritableError(`Negative count ${count}`, start);
    if (count * bytesEach > this.remaining || count > this.#elementsLeft) {
      throw new WritableError(`A count of ${count} cannot fit in the ${this.remaining} bytes left`, start);
    }
    this.#elementsLeft -= count;
    return count;
  }

  /** Runs `read` one level deeper. Types that can hold themselves use it, so that bytes cannot overflow the stack. */
  nested<T>(read: () => T): T {
    if (this.#depth === MAX_DEPTH) {
      throw new WritableError(`Values nest more than ${MAX_DEPTH} deep`, this.#offset);
    }
    this.#depth++;
    try {
      return read();
    } finally {
      this.#depth--;
    }
  }

  /** Refuses bytes left over. `likelyCause` is added to the message. */
  expectEnd(likelyCause?: string): void {
    if (this.remaining === 0) return;
    const problem = `${this.remaining} trailing ${this.remaining === 1 ? "byte" : "bytes"} after the value`;
    throw new WritableError(likelyCause ? `${problem}: ${likelyCause}` : problem, this.#offset);
  }
}
