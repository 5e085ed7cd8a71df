import * as v from "valibot";

export const StatusReply = v.object({
  description: v.string(),
  singleSwitch: v.boolean(),
  store: v.object({ name: v.string(), problem: v.optional(v.string()) }),
  map: v.object({
    entries: v.number(),
    depth: v.optional(v.number()),
    complete: v.boolean(),
    stale: v.boolean(),
    error: v.optional(v.pipe(v.string(), v.description("Why the source's map could not be read."))),
  }),
  problems: v.pipe(
    v.array(
      v.object({
        severity: v.picklist(["error", "warning"]),
        message: v.string(),
        line: v.optional(v.number()),
      }),
    ),
    v.description("The first of the map's problems."),
  ),
  problemCount: v.number(),
  counters: v.pipe(v.record(v.string(), v.number()), v.description("Of this instance, since it started.")),
});
export type StatusReply = v.InferOutput<typeof StatusReply>;

export const HealthReply = v.object({ ok: v.literal(true) });
