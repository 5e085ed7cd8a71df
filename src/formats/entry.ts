import { quote } from "../topology/map-error.ts";
import type { Place } from "../topology/place.ts";
import { meansNoRack, rackPath } from "../topology/rack.ts";

/** What a rack written as a path says of its host. */
export function placeOf(text: string): Place {
  const rack = rackPath(text);
  if (rack === undefined) return { fault: whyNoRack(text.trim()) };
  return meansNoRack(rack) ? null : rack;
}

/** The same for a value from JSON or from a program, which may be of any type. */
export function placeOfValue(value: unknown): Place {
  if (value === null) return null;
  return typeof value === "string" ? placeOf(value) : { fault: "the rack is not a string or null" };
}

export function withoutTrailingComment(text: string): string {
  const start = text.search(/\s#/);
  return start < 0 ? text : text.slice(0, start);
}

/** People quote values even in formats that have no quoting. */
export function unquoted(text: string): string {
  return text.replace(/^(["'])(.*)\1$/, "$2");
}

function whyNoRack(text: string): string {
  if (text === "") return "the rack is missing";
  const rack = `the rack ${quote(text)}`;
  if (text.includes("\ufffd")) return `${rack} is not UTF-8; save the file as UTF-8`;
  if (/\s/.test(text)) return `${rack} holds white space`;
  if (text === "/" || text.includes("//")) return `${rack} has an empty segment`;
  return `${rack} is too long or holds a control character`;
}
