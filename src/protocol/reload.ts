import * as v from "valibot";
import { checkHostCount, parseJson, validate } from "./decoding.ts";
import { HostArray } from "./hosts.ts";
import { described, Strings } from "./schema.ts";

export const ReloadRequest = v.union(
  [v.strictObject({ hosts: HostArray }), v.strictObject({ all: v.literal(true) })],
  'expected {"hosts": [...]} or {"all": true}',
);
export type ReloadRequest = v.InferOutput<typeof ReloadRequest>;

export const ReloadReply = v.object({
  reloaded: described(v.union([v.number(), v.literal("all")]), "How many hosts and subnets were named."),
  ignored: v.optional(described(Strings, "What was neither a host nor a subnet.")),
});
export type ReloadReply = v.InferOutput<typeof ReloadReply>;

/** The hosts to drop, or undefined for all. */
export function decodeReload(bytes: Uint8Array): string[] | undefined {
  const request = validate(ReloadRequest, bytes.length === 0 ? undefined : parseJson(bytes));
  if ("all" in request) return undefined;
  checkHostCount(request.hosts.length);
  return request.hosts;
}

/** `hosts` is undefined for all. */
export function reloadReply(hosts: readonly string[] | undefined, ignored: string[]): ReloadReply {
  const reloaded = hosts ? hosts.length - ignored.length : "all";
  return ignored.length > 0 ? { reloaded, ignored } : { reloaded };
}
