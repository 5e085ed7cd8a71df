import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import type { WritableComparable } from "./writable.ts";

/** A value that sorts by its unsigned bytes, and hashes them. */
export abstract class BinaryComparable implements WritableComparable<BinaryComparable> {
  abstract getBytes(): Uint8Array;
  abstract write(out: DataOutput): void;
  abstract readFields(input: DataInput): void;

  getLength(): number {
    return this.getBytes().length;
  }

  compareTo(other: BinaryComparable): number {
    const left = this.getBytes();
    const right = other.getBytes();
    for (let i = 0; i < left.length && i < right.length; i++) {
      if (left[i] !== right[i]) return (left[i] as number) - (right[i] as number);
    }
    return left.length - right.length;
  }

  equals(other: unknown): boolean {
    return isSameClass(this, other) && this.compareTo(other) === 0;
  }

  hashCode(): number {
    // Java's bytes are signed.
    return this.getBytes().reduce((hash, byte) => (Math.imul(hash, 31) + ((byte << 24) >> 24)) | 0, 1);
  }
}

export function isSameClass<T extends object>(value: T, other: unknown): other is T {
  return other instanceof Object && other.constructor === value.constructor;
}

export function toHex(bytes: Uint8Array, separator = ""): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(separator);
}
