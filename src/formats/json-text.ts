import type { JSONVisitor } from "jsonc-parser";
import { MapError } from "../topology/map-error.ts";
import type { Line } from "./map-text.ts";

/** Not the "[" of an INI section or a log line. */
export function startsAsJson([first]: readonly Line[]): boolean {
  return first !== undefined && /^\s*(?:\{|\[\s*(?:[[{"\]]|$)|\/\/ |\/\*)/.test(first.text);
}

/** Unlike JSON.parse, this gives lines, shows a key that is repeated, and builds no tree. */
export async function visitJson(text: string, visitor: JSONVisitor): Promise<void> {
  const { visit } = await import("jsonc-parser");
  const onError: JSONVisitor["onError"] = (_code, _offset, _length, line) => {
    throw new MapError(`line ${line + 1}: the JSON is malformed or cut off`);
  };
  try {
    visit(text, { ...visitor, onError }, { allowTrailingComma: true });
  } catch (error) {
    throw error instanceof RangeError ? new MapError("the JSON is nested too deeply") : error;
  }
}
