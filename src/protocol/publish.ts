import * as v from "valibot";
import { ChangeCounts } from "./change-counts.ts";
import { described } from "./schema.ts";

export const MAX_MESSAGE_LENGTH = 1000;

export const PublishReply = v.object({
  version: v.string(),
  counts: ChangeCounts,
  changed: described(v.boolean(), "False if this map was the latest already, so that nothing was added."),
  warning: v.optional(described(v.string(), "The map is published, but why some instances may follow late.")),
});
export type PublishReply = v.InferOutput<typeof PublishReply>;
