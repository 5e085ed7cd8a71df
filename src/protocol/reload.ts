import * as v from "valibot";
import { checkHostCount, parseJson, validate } from "./decoding.ts";
import { HostArray } from "./hosts.ts";
import { described, Strings } from "./schema.ts";

const EXPECTED =
  'expected {"hosts": [...]} or {"all": true}, to which "accept": "VERSION" or "force": true may be added';

const Accept = described(
  v.pipe(v.string(), v.minLength(1), v.maxLength(100)),
  "The version of a held map to take.",
);
const force = v.optional(described(v.boolean(), "Drops the entries even if the source is down."));

export const ReloadRequest = v.union(
  [
    v.strictObject({ hosts: HostArray, accept: v.optional(Accept), force }),
    v.strictObject({ all: v.literal(true), accept: v.optional(Accept), force }),
    v.strictObject({ accept: Accept, force }),
  ],
  EXPECTED,
);
export type ReloadRequest = v.InferOutput<typeof ReloadRequest>;

export const ReloadReply = v.object({
  reloaded: described(v.union([v.number(), v.literal("all")]), "How many hosts and subnets were named."),
  ignored: v.optional(described(Strings, "What was neither a host nor a subnet.")),
});
export type ReloadReply = v.InferOutput<typeof ReloadReply>;

/** `hosts` is undefined for all. */
export function decodeReload(bytes: Uint8Array): { hosts?: string[]; accept?: string; force?: boolean } {
  const request = validate(ReloadRequest, bytes.length === 0 ? undefined : parseJson(bytes));
  const { accept, force } = request;
  // A held map is accepted whole.
  if (!("hosts" in request) || accept !== undefined) return { accept, force };
  checkHostCount(request.hosts.length);
  return { hosts: request.hosts, force };
}

/** `hosts` is undefined for all. */
export function reloadReply(hosts: readonly string[] | undefined, ignored: string[]): ReloadReply {
  const reloaded = hosts ? hosts.length - ignored.length : "all";
  return ignored.length > 0 ? { reloaded, ignored } : { reloaded };
}
