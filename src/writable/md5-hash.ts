import { BinaryComparable, toHex } from "./binary.ts";
import { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";

const MD5_LENGTH = 16;

/** Holds a digest, given as 16 bytes or 32 hex digits. It does not compute one. */
export class MD5Hash extends BinaryComparable {
  #digest: Uint8Array;

  constructor(digest: Uint8Array | string = new Uint8Array(MD5_LENGTH)) {
    super();
    this.#digest = parseDigest(digest);
  }

  getDigest(): Uint8Array {
    return this.#digest;
  }

  setDigest(digest: Uint8Array | string): void {
    this.#digest = parseDigest(digest);
  }

  getBytes(): Uint8Array {
    return this.#digest;
  }

  halfDigest(): bigint {
    return new DataInput(this.#digest).readLong();
  }

  quarterDigest(): number {
    return new DataInput(this.#digest).readInt();
  }

  write(out: DataOutput): void {
    out.write(this.#digest);
  }

  readFields(input: DataInput): void {
    this.#digest = input.readFully(MD5_LENGTH);
  }

  override hashCode(): number {
    return this.quarterDigest();
  }

  override toString(): string {
    return toHex(this.#digest);
  }
}

function parseDigest(digest: Uint8Array | string): Uint8Array {
  if (typeof digest !== "string") {
    if (digest.length !== MD5_LENGTH)
      throw new RangeError(`An MD5 digest has 16 bytes, not ${digest.length}`);
    return digest;
  }
  if (!/^[0-9a-f]{32}$/i.test(digest)) throw new RangeError(`An MD5 digest has 32 hex digits: "${digest}"`);
  return Uint8Array.from(digest.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
}
