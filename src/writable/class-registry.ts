import { TypedElements } from "./arrays.ts";
import type { DataInput } from "./data-input.ts";
import { WritableError } from "./error.ts";
import type { Writable, WritableClass } from "./writable.ts";

/** Any Writable class, including those that need an argument and so can be written but not read. */
export type NamedClass = abstract new (...args: never) => Writable;

/** Java's class names and our classes, both ways. Bytes can only ever make a class that is listed here. */
export class ClassRegistry {
  readonly #classes = new Map<string, NamedClass>();
  readonly #names = new Map<unknown, string>();

  add(className: string, type: NamedClass): void {
    this.#classes.set(className, type);
    this.#names.set(type, className);
  }

  nameOf(writable: Writable): string {
    const name = this.#names.get(writable?.constructor);
    if (name !== undefined) return name;
    const given = writable?.constructor?.name ?? writable;
    throw new TypeError(`${given} is not a known Writable class: see WritableFactories.setFactory`);
  }

  has(className: string): boolean {
    return this.#classes.has(className);
  }

  /** The class, if an empty instance of it can be made. */
  factoryOf(className: string): WritableClass | undefined {
    const type = this.#classes.get(className);
    const needsElementClass = type !== undefined && Object.getPrototypeOf(type) === TypedElements;
    return needsElementClass ? undefined : (type as WritableClass | undefined);
  }

  whyNoFactory(className: string): string {
    return this.has(className)
      ? `${className} does not record its elements' class: use a subclass that fixes it`
      : `Unknown class "${className}": see WritableFactories.setFactory`;
  }

  /** Reads an instance of the class that the bytes named at `start`. */
  read(input: DataInput, className: string, start: number): Writable {
    const type = this.factoryOf(className);
    if (!type) throw new WritableError(this.whyNoFactory(className), start);
    const writable = new type();
    input.nested(() => writable.readFields(input));
    return writable;
  }
}
