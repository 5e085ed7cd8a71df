// ObjectWritable's bytes: the declared Java class's name, then a value of that class.
import { ArrayPrimitiveWritable } from "./array-primitive.ts";
import type { ClassRegistry } from "./class-registry.ts";
import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";
import { WritableError } from "./error.ts";
import { UTF8 } from "./legacy-utf8.ts";
import {
  arrayClassOf,
  componentOf,
  isPrimitiveName,
  type Primitive,
  readPrimitive,
  writePrimitive,
} from "./primitives.ts";
import type { Writable } from "./writable.ts";

export type JavaValue = null | Primitive | string | Writable | JavaValue[];

export interface JavaObject {
  /** As Java's `Class.getName()` gives it: `int`, `java.lang.String`, `[I`, `org.apache.hadoop.io.Text`. */
  declaredClass: string;
  instance: JavaValue;
}

const STRING = "java.lang.String";
const WRITABLE = "org.apache.hadoop.io.Writable";
const NULL_INSTANCE = "org.apache.hadoop.io.ObjectWritable$NullInstance";
const COMPACT_ARRAY = "org.apache.hadoop.io.ArrayPrimitiveWritable$Internal";

/** The class that a value has when none is declared. */
export function inferClass(instance: JavaValue, classes: ClassRegistry): string {
  if (instance === null) return WRITABLE;
  if (typeof instance === "string") return STRING;
  if (typeof instance === "boolean") return "boolean";
  if (typeof instance === "bigint") return "long";
  if (typeof instance === "number" || Array.isArray(instance)) {
    throw new TypeError('A number or array needs its Java class, as in new ObjectWritable("int", 7)');
  }
  return classes.nameOf(instance);
}

/** Can `instance` be declared so? Writables are taken on trust: only Java knows which class extends which. */
function isInstance(instance: JavaValue, declaredClass: string): boolean {
  if (isPrimitiveName(declaredClass)) return typeof instance !== "object" && typeof instance !== "string";
  if (instance === null) return true;
  if (declaredClass === STRING) return typeof instance === "string";
  if (declaredClass.startsWith("["))
    return Array.isArray(instance) && componentOf(declaredClass) !== undefined;
  return typeof instance === "object" && !Array.isArray(instance) && declaredClass !== "void";
}

export function writeObject(
  out: DataOutput,
  object: JavaObject,
  classes: ClassRegistry,
  compact: boolean,
): void {
  const { declaredClass, instance } = object;
  if (!isInstance(instance, declaredClass))
    throw new TypeError(`${instance} cannot be declared as ${declaredClass}`);
  if (instance === null) {
    for (const name of [WRITABLE, NULL_INSTANCE, declaredClass]) UTF8.writeString(out, name);
    return;
  }
  const component = componentOf(declaredClass);
  if (compact && component !== undefined && isPrimitiveName(component)) {
    UTF8.writeString(out, COMPACT_ARRAY);
    new ArrayPrimitiveWritable(component, instance as Primitive[]).write(out);
    return;
  }
  UTF8.writeString(out, declaredClass);
  if (isPrimitiveName(declaredClass)) {
    writePrimitive(out, declaredClass, instance);
  } else if (typeof instance === "string") {
    UTF8.writeString(out, instance);
  } else if (component !== undefined) {
    const elements = instance as JavaValue[];
    out.writeInt(elements.length);
    for (const element of elements)
      writeObject(out, { declaredClass: component, instance: element }, classes, compact);
  } else {
    UTF8.writeString(out, classes.nameOf(instance as Writable));
    (instance as Writable).write(out);
  }
}

export function readObject(input: DataInput, classes: ClassRegistry): JavaObject {
  const start = input.offset;
  const declaredClass = UTF8.readString(input);
  if (isPrimitiveName(declaredClass)) return { declaredClass, instance: readPrimitive(input, declaredClass) };
  if (declaredClass === "void") return { declaredClass, instance: null };
  if (declaredClass === STRING) return { declaredClass, instance: UTF8.readString(input) };
  if (declaredClass === COMPACT_ARRAY) {
    const array = new ArrayPrimitiveWritable();
    array.readFields(input);
    return { declaredClass: arrayClassOf(array.getComponentType()), instance: array.get() };
  }
  if (declaredClass.startsWith("[")) {
    const component = componentOf(declaredClass);
    if (component === undefined) throw new WritableError(`"${declaredClass}" is not an array class`, start);
    return { declaredClass, instance: input.nested(() => readElements(input, component, classes)) };
  }
  const instanceStart = input.offset;
  const instanceClass = UTF8.readString(input);
  if (instanceClass !== NULL_INSTANCE) {
    return { declaredClass, instance: classes.read(input, instanceClass, instanceStart) };
  }
  const nullClass = UTF8.readString(input);
  if (isPrimitiveName(nullClass)) throw new WritableError(`A Java ${nullClass} cannot be null`, start);
  return { declaredClass: nullClass, instance: null };
}

function readElements(input: DataInput, component: string, classes: ClassRegistry): JavaValue[] {
  const mustMatch = isPrimitiveName(component) || component.startsWith("[");
  return Array.from({ length: input.readCount(2) }, () => {
    const start = input.offset;
    const { declaredClass, instance } = readObject(input, classes);
    if (!isInstance(instance, component) || (mustMatch && declaredClass !== component)) {
      throw new WritableError(`An array of ${component} holds a ${declaredClass}`, start);
    }
    return instance;
  });
}
