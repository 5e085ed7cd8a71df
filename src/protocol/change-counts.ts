import * as v from "valibot";
import { described } from "./schema.ts";

/** How one map differs from another, in machines and subnets. */
export const ChangeCounts = v.object({
  added: v.number(),
  removed: v.number(),
  moved: v.number(),
  failed: described(v.number(), "Those whose entries became faulty."),
});
export type ChangeCounts = v.InferOutput<typeof ChangeCounts>;
