// The types whose bytes name their contents' classes, and the list of those names.
// Each can hold the others, so they share a file; their formats are in abstract-map.ts and object-format.ts.
import { AbstractMapWritable } from "./abstract-map.ts";
import { ArrayPrimitiveWritable } from "./array-primitive.ts";
import { ArrayWritable, TwoDArrayWritable } from "./arrays.ts";
import { isSameClass } from "./binary.ts";
import { Block } from "./block.ts";
import { BytesWritable } from "./bytes.ts";
import { IO_PACKAGE } from "./class-ids.ts";
import { ClassRegistry } from "./class-registry.ts";
import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import { UTF8 } from "./legacy-utf8.ts";
import { MD5Hash } from "./md5-hash.ts";
import { NullWritable } from "./null-writable.ts";
import { inferClass, type JavaObject, type JavaValue, readObject, writeObject } from "./object-format.ts";
import {
  BooleanWritable,
  ByteWritable,
  DoubleWritable,
  FloatWritable,
  IntWritable,
  LongWritable,
  ShortWritable,
  VIntWritable,
  VLongWritable,
} from "./scalars.ts";
import { Text } from "./text.ts";
import type { Writable, WritableClass, WritableComparable } from "./writable.ts";

/** Keeps its entries in the order they were put or read. */
export class MapWritable<
  K extends Writable = Writable,
  V extends Writable = Writable,
> extends AbstractMapWritable<K, V> {
  constructor(entries: Iterable<readonly [K, V]> = []) {
    super(classes(), entries);
  }

  override hashCode(): number {
    return (super.hashCode() + 1) | 0;
  }
}

/** Keeps its entries in the order of their keys, which are all of one class. */
export class SortedMapWritable<
  K extends WritableComparable<K> = Text,
  V extends Writable = Writable,
> extends AbstractMapWritable<K, V> {
  constructor(entries: Iterable<readonly [K, V]> = []) {
    super(classes(), entries);
  }

  protected override refusal(key: K): string | undefined {
    if (typeof key.compareTo !== "function") return `A ${classes().nameOf(key)} has no order to sort by`;
    const other = this.anyKey() ?? key;
    if (isSameClass(key, other)) return undefined;
    return `A sorted map of ${classes().nameOf(other)} keys cannot take a ${classes().nameOf(key)}`;
  }

  override entrySet(): (readonly [K, V])[] {
    return super.entrySet().sort(([left], [right]) => left.compareTo(right));
  }

  firstKey(): K | undefined {
    return this.keySet()[0];
  }

  lastKey(): K | undefined {
    return this.keySet().at(-1);
  }
}

type ObjectArguments = [instance?: JavaValue] | [declaredClass: string, instance: JavaValue];

/** A Java primitive, string, Writable, array of these or null, with the name of its class. */
export class ObjectWritable implements Writable {
  #object: JavaObject;

  constructor(...args: ObjectArguments) {
    this.#object = toJavaObject(args);
  }

  /** `allowCompactArrays` packs arrays of primitives, where otherwise each element names its class. */
  static writeObject(
    out: DataOutput,
    instance: JavaValue,
    declaredClass: string,
    allowCompactArrays = false,
  ): void {
    writeObject(out, { declaredClass, instance }, classes(), allowCompactArrays);
  }

  static readObject(input: DataInput): JavaValue {
    return readObject(input, classes()).instance;
  }

  get(): JavaValue {
    return this.#object.instance;
  }

  set(...args: ObjectArguments): void {
    this.#object = toJavaObject(args);
  }

  getDeclaredClass(): string {
    return this.#object.declaredClass;
  }

  write(out: DataOutput): void {
    writeObject(out, this.#object, classes(), false);
  }

  readFields(input: DataInput): void {
    this.#object = readObject(input, classes());
  }
}

function toJavaObject(args: ObjectArguments): JavaObject {
  if (args.length === 2) return { declaredClass: args[0], instance: args[1] };
  const instance = args[0] ?? null;
  return { declaredClass: inferClass(instance, classes()), instance };
}

/** Ties Java class names to classes, so that maps and ObjectWritables can hold your own types. */
export const WritableFactories = {
  setFactory(className: string, type: WritableClass): void {
    classes().add(className, type);
  },

  getFactory(className: string): WritableClass | undefined {
    return classes().factoryOf(className);
  },

  newInstance(className: string): Writable {
    const type = classes().factoryOf(className);
    if (!type) throw new TypeError(classes().whyNoFactory(className));
    return new type();
  },
};

let registry: ClassRegistry | undefined;

/** Filled on first use, so that a bundle with no container in it drops the types it does not import. */
function classes(): ClassRegistry {
  if (registry) return registry;
  registry = new ClassRegistry();
  const ioClasses = {
    ArrayPrimitiveWritable,
    ArrayWritable,
    BooleanWritable,
    BytesWritable,
    ByteWritable,
    DoubleWritable,
    FloatWritable,
    IntWritable,
    LongWritable,
    MapWritable,
    MD5Hash,
    NullWritable,
    ObjectWritable,
    ShortWritable,
    SortedMapWritable,
    Text,
    TwoDArrayWritable,
    UTF8,
    VIntWritable,
    VLongWritable,
  };
  for (const [name, type] of Object.entries(ioClasses)) registry.add(IO_PACKAGE + name, type);
  registry.add("org.apache.hadoop.hdfs.protocol.Block", Block);
  return registry;
}
