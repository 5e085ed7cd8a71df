import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import { WritableError } from "./error.ts";
import { UTF8 } from "./legacy-utf8.ts";
import {
  isPrimitiveName,
  type Primitive,
  type PrimitiveName,
  readPrimitive,
  sizeOf,
  writePrimitive,
} from "./primitives.ts";
import type { Writable } from "./writable.ts";

/** The name of a primitive type, an int count, then the packed values. */
export class ArrayPrimitiveWritable implements Writable {
  #componentType: PrimitiveName;
  #values: Primitive[];

  constructor(componentType: PrimitiveName = "int", values: Primitive[] = []) {
    if (!isPrimitiveName(componentType))
      throw new TypeError(`"${componentType}" is not a Java primitive type`);
    this.#componentType = componentType;
    this.#values = values;
  }

  getComponentType(): PrimitiveName {
    return this.#componentType;
  }

  get(): Primitive[] {
    return this.#values;
  }

  set(values: Primitive[]): void {
    this.#values = values;
  }

  write(out: DataOutput): void {
    UTF8.writeString(out, this.#componentType);
    out.writeInt(this.#values.length);
    for (const value of this.#values) writePrimitive(out, this.#componentType, value);
  }

  readFields(input: DataInput): void {
    const start = input.offset;
    const name = UTF8.readString(input);
    if (!isPrimitiveName(name)) throw new WritableError(`"${name}" is not a Java primitive type`, start);
    this.#values = Array.from({ length: input.readCount(sizeOf(name)) }, () => readPrimitive(input, name));
    this.#componentType = name;
  }
}
