import { sha256 } from "@noble/hashes/sha2.js";
import { isSameClass, toHex } from "./binary.ts";
import { predefinedClassIds } from "./class-ids.ts";
import type { ClassRegistry } from "./class-registry.ts";
import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import { WritableError } from "./error.ts";
import { serialize } from "./serialize.ts";
import type { Writable } from "./writable.ts";

const MAX_EXTRA_CLASSES = 127;
/** V8 hashes a string of over 16,383 characters by its length alone, so longer keys are known by a digest. */
const MAX_PLAIN_KEY_LENGTH = 4096;

let predefinedIds: ReadonlyMap<string, number> | undefined;
let predefinedNames: ReadonlyMap<number, string> | undefined;

function predefinedId(className: string): number | undefined {
  predefinedIds ??= new Map(predefinedClassIds());
  return predefinedIds.get(className);
}

function predefinedName(id: number): string | undefined {
  predefinedNames ??= new Map(predefinedClassIds().map(([name, id]) => [id, name]));
  return predefinedNames.get(id);
}

/**
 * A table of the classes that have no predefined id, an int count, then each key and value after its class's id.
 * Keys are told apart by content, not by Java's hash code, so keys that collide there cost nothing here.
 */
export abstract class AbstractMapWritable<K extends Writable, V extends Writable> implements Writable {
  readonly #classes: ClassRegistry;
  readonly #entries = new Map<string, [K, V]>();

  constructor(classes: ClassRegistry, entries: Iterable<readonly [K, V]>) {
    this.#classes = classes;
    for (const [key, value] of entries) this.put(key, value);
  }

  /** Why this map cannot take `key`, if it cannot. */
  protected refusal(_key: K): string | undefined {
    return undefined;
  }

  protected anyKey(): K | undefined {
    return this.#entries.values().next().value?.[0];
  }

  #identity(key: K): string {
    const className = this.#classes.nameOf(key);
    return `${predefinedId(className) ?? className} ${contentOf(key)}`;
  }

  size(): number {
    return this.#entries.size;
  }

  isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  containsKey(key: K): boolean {
    return this.#entries.has(this.#identity(key));
  }

  get(key: K): V | undefined {
    return this.#entries.get(this.#identity(key))?.[1];
  }

  /** Returns the value that `key` had. */
  put(key: K, value: V): V | undefined {
    const refusal = this.refusal(key);
    if (refusal) throw new TypeError(refusal);
    const identity = this.#identity(key);
    const previous = this.#entries.get(identity);
    this.#entries.set(identity, [previous?.[0] ?? key, value]);
    return previous?.[1];
  }

  remove(key: K): V | undefined {
    const previous = this.get(key);
    this.#entries.delete(this.#identity(key));
    return previous;
  }

  clear(): void {
    this.#entries.clear();
  }

  entrySet(): (readonly [K, V])[] {
    return [...this.#entries.values()];
  }

  keySet(): K[] {
    return this.entrySet().map(([key]) => key);
  }

  values(): V[] {
    return this.entrySet().map(([, value]) => value);
  }

  [Symbol.iterator](): Iterator<readonly [K, V]> {
    return this.entrySet().values();
  }

  equals(other: unknown): boolean {
    if (!isSameClass(this, other) || other.size() !== this.size()) return false;
    return this.entrySet().every(([key, value]) => isEqual(value, other.get(key)));
  }

  hashCode(): number {
    let sum = 0;
    for (const [key, value] of this) sum = (sum + ((key.hashCode?.() ?? 0) ^ (value.hashCode?.() ?? 0))) | 0;
    return sum;
  }

  write(out: DataOutput): void {
    const fields = this.entrySet().flat();
    const extraIds = new Map<string, number>();
    const ids = fields.map((field) => {
      const className = this.#classes.nameOf(field);
      const id = predefinedId(className) ?? extraIds.get(className) ?? extraIds.size + 1;
      if (id > MAX_EXTRA_CLASSES) throw new RangeError(`A map names at most ${MAX_EXTRA_CLASSES} classes`);
      if (id > 0) extraIds.set(className, id);
      return id;
    });
    out.writeByte(extraIds.size);
    for (const [className, id] of extraIds) {
      out.writeByte(id);
      out.writeUTF(className);
    }
    out.writeInt(this.size());
    fields.forEach((field, index) => {
      out.writeByte(ids[index] as number);
      field.write(out);
    });
  }

  readFields(input: DataInput): void {
    this.clear();
    const extraNames = this.#readClassTable(input);
    const readField = (): Writable => {
      const start = input.offset;
      const id = input.readByte();
      const className = predefinedName(id) ?? extraNames.get(id);
      if (className === undefined) throw new WritableError(`Unknown class id ${id}`, start);
      return this.#classes.read(input, className, start);
    };
    for (let left = input.readCount(2); left > 0; left--) {
      const start = input.offset;
      const key = readField() as K;
      const refusal = this.refusal(key);
      if (refusal) throw new WritableError(refusal, start);
      this.put(key, readField() as V);
    }
  }

  #readClassTable(input: DataInput): Map<number, string> {
    const names = new Map<number, string>();
    const tableStart = input.offset;
    for (let left = input.checkCount(input.readByte(), 3, tableStart); left > 0; left--) {
      const start = input.offset;
      const id = input.readByte();
      const className = input.readUTF();
      if (!this.#classes.has(className))
        throw new WritableError(this.#classes.whyNoFactory(className), start);
      if (
        (predefinedName(id) ?? names.get(id) ?? className) !== className ||
        (predefinedId(className) ?? id) !== id
      ) {
        throw new WritableError(`Class id ${id} for ${className} conflicts with another`, start);
      }
      names.set(id, className);
    }
    return names;
  }
}

/** The first letter keeps a digest apart from a key that is spelled like one. */
function contentOf(key: Writable): string {
  const content = key.mapKey?.() ?? serialize(key);
  if (content.length <= MAX_PLAIN_KEY_LENGTH)
    return `k${typeof content === "string" ? content : toHex(content)}`;
  // As JSON, since an encoder would make all lone surrogates alike.
  const bytes = typeof content === "string" ? new TextEncoder().encode(JSON.stringify(content)) : content;
  return `d${toHex(sha256(bytes))}`;
}

function isEqual(value: Writable, other: Writable | undefined): boolean {
  if (!isSameClass(value, other)) return false;
  return value.equals?.(other) ?? toHex(serialize(value)) === toHex(serialize(other));
}
