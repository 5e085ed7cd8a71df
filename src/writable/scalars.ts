import { isSameClass } from "./binary.ts";
import type { DataInput } from "./data-input.ts";
import { DataOutput } from "./data-output.ts";
import type { WritableComparable } from "./writable.ts";

export abstract class ScalarWritable<T extends boolean | number | bigint>
  implements WritableComparable<ScalarWritable<T>>
{
  protected value: T;

  constructor(value: T) {
    this.value = value;
  }

  abstract write(out: DataOutput): void;
  abstract readFields(input: DataInput): void;

  get(): T {
    return this.value;
  }

  set(value: T): void {
    this.value = value;
  }

  compareTo(other: ScalarWritable<T>): number {
    return compare(this.value, other.value);
  }

  equals(other: unknown): boolean {
    return isSameClass(this, other) && this.value === other.value;
  }

  /** The low 32 bits. */
  hashCode(): number {
    return Number(BigInt.asIntN(32, BigInt(this.value)));
  }

  toString(): string {
    return String(this.value);
  }
}

export function compare<T extends boolean | number | bigint>(left: T, right: T): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

export class BooleanWritable extends ScalarWritable<boolean> {
  constructor(value = false) {
    super(value);
  }

  write(out: DataOutput): void {
    out.writeBoolean(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readBoolean();
  }

  override hashCode(): number {
    return this.value ? 0 : 1;
  }
}

export abstract class NumberWritable extends ScalarWritable<number> {
  constructor(value = 0) {
    super(value);
  }
}

export class ByteWritable extends NumberWritable {
  write(out: DataOutput): void {
    out.writeByte(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readByte();
  }
}

export class ShortWritable extends NumberWritable {
  write(out: DataOutput): void {
    out.writeShort(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readShort();
  }
}

export class IntWritable extends NumberWritable {
  write(out: DataOutput): void {
    out.writeInt(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readInt();
  }
}

export class VIntWritable extends NumberWritable {
  write(out: DataOutput): void {
    out.writeVInt(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readVInt();
  }
}

export abstract class BigIntWritable extends ScalarWritable<bigint> {
  constructor(value = 0n) {
    super(value);
  }
}

export class LongWritable extends BigIntWritable {
  write(out: DataOutput): void {
    out.writeLong(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readLong();
  }
}

export class VLongWritable extends BigIntWritable {
  write(out: DataOutput): void {
    out.writeVLong(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readVLong();
  }
}

export abstract class FloatingWritable extends NumberWritable {
  /** As in Java, -0 sorts before 0 and NaN sorts last, though `equals` is plain `===`. */
  override compareTo(other: FloatingWritable): number {
    const rank = (value: number): number => (Number.isNaN(value) ? 1 : Object.is(value, -0) ? -1 : 0);
    return super.compareTo(other) || compare(rank(this.value), rank(other.value));
  }

  /** The low 32 bits of the IEEE 754 pattern. */
  override hashCode(): number {
    const out = new DataOutput(8);
    this.write(out);
    return new DataView(out.toBytes().buffer).getInt32(out.length - 4);
  }
}

export class FloatWritable extends FloatingWritable {
  constructor(value = 0) {
    super(Math.fround(value));
  }

  override set(value: number): void {
    this.value = Math.fround(value);
  }

  write(out: DataOutput): void {
    out.writeFloat(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readFloat();
  }
}

export class DoubleWritable extends FloatingWritable {
  write(out: DataOutput): void {
    out.writeDouble(this.value);
  }

  readFields(input: DataInput): void {
    this.value = input.readDouble();
  }
}
