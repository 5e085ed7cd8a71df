import * as v from "valibot";
import { described } from "./schema.ts";

export const StatusReply = v.object({
  description: v.string(),
  singleSwitch: v.boolean(),
  store: v.object({ name: v.string(), problem: v.optional(v.string()) }),
  map: v.object({
    entries: v.number(),
    depth: v.optional(v.number()),
    complete: v.boolean(),
    stale: v.boolean(),
    error: v.optional(described(v.string(), "Why the source's map could not be read.")),
  }),
  problems: described(
    v.array(
      v.object({
        severity: v.picklist(["error", "warning"]),
        message: v.string(),
        line: v.optional(v.number()),
      }),
    ),
    "The first of the map's problems.",
  ),
  problemCount: v.number(),
  counters: described(v.record(v.string(), v.number()), "Of this instance, since it started."),
});
export type StatusReply = v.InferOutput<typeof StatusReply>;
