import type { WritableComparable } from "./writable.ts";

let instance: NullWritable | undefined;

/** A placeholder that takes no bytes. */
export class NullWritable implements WritableComparable<NullWritable> {
  static get(): NullWritable {
    instance ??= new NullWritable();
    return instance;
  }

  write(): void {}

  readFields(): void {}

  compareTo(_other: NullWritable): number {
    return 0;
  }

  equals(other: unknown): boolean {
    return other instanceof NullWritable;
  }

  hashCode(): number {
    return 0;
  }

  toString(): string {
    return "(null)";
  }
}
