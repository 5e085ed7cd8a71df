import * as v from "valibot";

/** The reply of a route that has only its status to give. */
export const OkReply = v.object({ ok: v.literal(true) });
export const OK: v.InferOutput<typeof OkReply> = { ok: true };
