import type { DataInput } from "./data-input.ts";
import type { DataOutput } from "./data-output.ts";

/** A `long` is a bigint, and a `char` is its UTF-16 code unit. */
export type Primitive = boolean | number | bigint;
export type PrimitiveName = keyof typeof PRIMITIVES;

/** Java's primitive types: the letter in an array's class name, the size, and the DataInput and DataOutput methods. */
const PRIMITIVES = {
  boolean: { letter: "Z", size: 1, type: "boolean", method: "Boolean" },
  byte: { letter: "B", size: 1, type: "number", method: "Byte" },
  char: { letter: "C", size: 2, type: "number", method: "UnsignedShort" },
  short: { letter: "S", size: 2, type: "number", method: "Short" },
  int: { letter: "I", size: 4, type: "number", method: "Int" },
  long: { letter: "J", size: 8, type: "bigint", method: "Long" },
  float: { letter: "F", size: 4, type: "number", method: "Float" },
  double: { letter: "D", size: 8, type: "number", method: "Double" },
} as const;

export function isPrimitiveName(className: string): className is PrimitiveName {
  return Object.hasOwn(PRIMITIVES, className);
}

export function sizeOf(name: PrimitiveName): number {
  return PRIMITIVES[name].size;
}

export function readPrimitive(input: DataInput, name: PrimitiveName): Primitive {
  return input[`read${PRIMITIVES[name].method}`]();
}

export function writePrimitive(out: DataOutput, name: PrimitiveName, value: unknown): void {
  const { type, method } = PRIMITIVES[name];
  if (typeof value !== type) throw new TypeError(`A Java ${name} takes a ${type}, not ${value}`);
  out[`write${method}`](value as never);
}

/** `int` gives `[I`. */
export function arrayClassOf(name: PrimitiveName): string {
  return `[${PRIMITIVES[name].letter}`;
}

/** `[I` gives `int`, `[[I` gives `[I`, `[Ljava.lang.String;` gives `java.lang.String`; other classes, nothing. */
export function componentOf(className: string): string | undefined {
  if (!className.startsWith("[")) return undefined;
  if (className.startsWith("[[")) return className.slice(1);
  const names = Object.keys(PRIMITIVES) as PrimitiveName[];
  return /^\[L(.+);$/.exec(className)?.[1] ?? names.find((name) => arrayClassOf(name) === className);
}
