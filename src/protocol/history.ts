import * as v from "valibot";
import { ChangeCounts } from "./change-counts.ts";
import { described } from "./schema.ts";

export const HistoryEntry = v.object({
  sequence: described(v.number(), "1 for the first map. A rollback repeats a version, but never a sequence."),
  version: v.string(),
  time: described(v.string(), "When it was published, in ISO 8601."),
  message: v.string(),
  counts: ChangeCounts,
  entries: described(v.number(), "How many names, addresses and subnets it lists."),
  bytes: described(v.number(), "Its size, as `GET /v1/map` sends it."),
  hasErrors: v.boolean(),
});
export type HistoryEntry = v.InferOutput<typeof HistoryEntry>;

export const HistoryReply = v.object({
  versions: described(v.array(HistoryEntry), "Newest first."),
  maxChangePercent: described(v.number(), "The setting by which the next map will be judged."),
});
export type HistoryReply = v.InferOutput<typeof HistoryReply>;
