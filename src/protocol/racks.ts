import * as v from "valibot";
import { DataOutput, readTextArray, writeTextArray } from "../writable/index.ts";
import { parseJson, readWritable, validate } from "./decoding.ts";
import type { Body, Form } from "./forms.ts";

const list = (description: string) => v.pipe(v.array(v.string()), v.description(description));

export const RacksReply = v.object({
  racks: list("One for each host asked, in order. An unknown host has the fallback rack."),
  unknown: list("Hosts that the source has no rack for, as they were asked."),
  stale: list("Hosts whose rack has expired and could not be confirmed."),
});
export type RacksReply = v.InferOutput<typeof RacksReply>;

export const RACKS_HEADERS = {
  unknown: "rackmap-unknown",
  stale: "rackmap-stale",
  fallback: "rackmap-fallback",
} as const;

export function encodeRacks({ racks, unknown, stale }: RacksReply, form: Form): Body {
  if (form === "json") return JSON.stringify({ racks, unknown, stale });
  if (form === "text") return racks.length === 0 ? "" : `${racks.join("\n")}\n`;
  // Racks tend to be of one length, so this seldom has to grow.
  const out = new DataOutput(64 + racks.length * ((racks[0]?.length ?? 0) + 3));
  for (const field of [racks, unknown, stale]) writeTextArray(out, field);
  return out.toBytes();
}

export function decodeRacks(bytes: Uint8Array, form: Exclude<Form, "text">): RacksReply {
  if (form === "json") return validate(RacksReply, parseJson(bytes));
  return readWritable(bytes, (input) => ({
    racks: readTextArray(input),
    unknown: readTextArray(input),
    stale: readTextArray(input),
  }));
}
