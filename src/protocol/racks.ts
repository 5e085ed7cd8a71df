import * as v from "valibot";
import type { Resolution } from "../topology/resolution.ts";
import { DataOutput, readTextArray, writeTextArray } from "../writable/index.ts";
import { parseJson, quoted, readWritable, validate } from "./decoding.ts";
import type { Body, Form } from "./forms.ts";
import { type ProblemBody, problemBody } from "./problem.ts";
import { described, Strings } from "./schema.ts";

export const RacksReply = v.object({
  racks: described(Strings, "One for each host asked, in order. An unknown host has the fallback rack."),
  unknown: described(Strings, "Hosts that the source has no rack for, as they were asked."),
  stale: described(Strings, "Hosts whose rack has expired and could not be confirmed."),
});
export type RacksReply = v.InferOutput<typeof RacksReply>;

export const RACKS_HEADERS = {
  unknown: "rackmap-unknown",
  stale: "rackmap-stale",
  fallback: "rackmap-fallback",
  version: "rackmap-version",
  complete: "rackmap-complete",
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

/** The reply when some host failed. */
export function failedHostsProblem(
  { failed, racks, unknown, stale, cause }: Resolution,
  sourceDown: boolean,
): ProblemBody {
  const members = { failed, racks, unknown, stale, sourceDown };
  return problemBody(503, `no answer for ${someOf(failed)}: ${cause}`, members);
}

/** The reply to a strict lookup when some host is unknown. */
export function unknownHostsProblem({ unknown }: Resolution): ProblemBody {
  return problemBody(422, `the source has no rack for ${someOf(unknown)}`, { unknown });
}

function someOf(hosts: readonly string[]): string {
  const first = quoted(hosts[0] ?? "");
  return hosts.length === 1 ? first : `${first} and ${hosts.length - 1} more`;
}
