import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import type { Writable, WritableClass } from "./writable.ts";

/** The bytes do not name the elements' class, so the reader has to know it. */
export abstract class TypedElements<T extends Writable, Element> implements Writable {
  readonly #valueClass: WritableClass<T>;
  protected values: Element[];

  constructor(valueClass: WritableClass<T>, values: Element[] = []) {
    if (typeof valueClass !== "function") {
      throw new TypeError("An array takes its elements' class first, as in new ArrayWritable(Text, values)");
    }
    this.#valueClass = valueClass;
    this.values = values;
  }

  abstract write(out: DataOutput): void;
  abstract readFields(input: DataInput): void;

  getValueClass(): WritableClass<T> {
    return this.#valueClass;
  }

  get(): Element[] {
    return this.values;
  }

  set(values: Element[]): void {
    this.values = values;
  }

  protected writeElements(out: DataOutput, elements: readonly T[]): void {
    for (const element of elements) {
      if (!(element instanceof this.#valueClass)) {
        throw new TypeError(`An array of ${this.#valueClass.name} cannot hold ${element}`);
      }
      element.write(out);
    }
  }

  protected readElements(input: DataInput, count: number): T[] {
    return input.nested(() => {
      const elements: T[] = [];
      while (elements.length < count) {
        const element = new this.#valueClass();
        element.readFields(input);
        elements.push(element);
      }
      return elements;
    });
  }
}

/** An int count, then the elements. */
export class ArrayWritable<T extends Writable = Writable> extends TypedElements<T, T> {
  toStrings(): string[] {
    return this.values.map(String);
  }

  write(out: DataOutput): void {
    out.writeInt(this.values.length);
    this.writeElements(out, this.values);
  }

  readFields(input: DataInput): void {
    this.values = this.readElements(input, input.readCount(0));
  }
}

/** The number of rows, the length of each, then all the elements. */
export class TwoDArrayWritable<T extends Writable = Writable> extends TypedElements<T, T[]> {
  write(out: DataOutput): void {
    out.writeInt(this.values.length);
    for (const row of this.values) out.writeInt(row.length);
    for (const row of this.values) this.writeElements(out, row);
  }

  readFields(input: DataInput): void {
    const lengths = Array.from({ length: input.readCount(4) }, () => input.readCount(0));
    this.values = lengths.map((length) => this.readElements(input, length));
  }
}
