import * as v from "valibot";

export const HealthReply = v.object({ ok: v.literal(true) });
