import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";

/** A value that writes its own fields, and reads them back into the same object. */
export interface Writable {
  write(out: DataOutput): void;
  readFields(input: DataInput): void;
  equals?(other: unknown): boolean;
  /** Java's hash code, for types where it depends on content alone. */
  hashCode?(): number;
  /** Keys of one class are the same key in a map when this is equal. Without it, their bytes decide. */
  mapKey?(): string;
}

export interface WritableComparable<T> extends Writable {
  compareTo(other: T): number;
  equals(other: unknown): boolean;
  hashCode(): number;
}

/** A class whose empty instance can be filled by `readFields`. */
export type WritableClass<T extends Writable = Writable> = new () => T;
