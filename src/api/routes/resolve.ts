import type { ResolveOptions } from "../../mapping/options.ts";
import { decodeHosts, hostsInText } from "../../protocol/decode-hosts.ts";
import { checkHostCount } from "../../protocol/decoding.ts";
import { decodePlacementRequest, encodePlacementReply } from "../../protocol/placement-forms.ts";
import { hostsOf, placementOf } from "../../protocol/placement-of.ts";
import { Problem } from "../../protocol/problem.ts";
import {
  encodeRacks,
  failureOf,
  RACKS_HEADERS,
  type RacksReply,
  unknownHostsOf,
} from "../../protocol/racks.ts";
import type { HostList } from "../../topology/host-list.ts";
import type { Resolution } from "../../topology/resolution.ts";
import { authorize } from "../access.ts";
import { arrayWritableCounter, readBody, wordCounter } from "../body.ts";
import { flag, jsonOrText, replyForm, statedForm } from "../negotiation.ts";
import { type Exchange, reply } from "../reply.ts";

export const ALL_FORMS = ["json", "text", "writable"] as const;
export const PLACEMENT_FORMS = ["json", "writable"] as const;

/** A block of one host, with every field given and spaced out, has about this many. */
const PLACEMENT_WORDS_PER_HOST = 20;

export function resolveQuery(exchange: Exchange): Promise<Response> {
  const hosts = hostsInText(exchange.request.queries("host")?.join(",") ?? "");
  if (hosts.length === 0) throw new Problem(400, "name at least one host, as in /v1/resolve?host=a,b");
  return resolve(exchange, hosts);
}

export async function resolveBody(exchange: Exchange): Promise<Response> {
  const { request } = exchange;
  const stated = statedForm(request, ALL_FORMS);
  const bytes = await readBody(request.raw, stated === "writable" ? arrayWritableCounter() : wordCounter());
  return resolve(exchange, decodeHosts(bytes, stated ?? jsonOrText(bytes)));
}

export async function placement(exchange: Exchange): Promise<Response> {
  const { request, service } = exchange;
  const form = replyForm(request, PLACEMENT_FORMS);
  const stated = statedForm(request, PLACEMENT_FORMS) ?? "json";
  const bytes = await readBody(
    request.raw,
    stated === "json" ? wordCounter(PLACEMENT_WORDS_PER_HOST) : undefined,
  );
  const question = decodePlacementRequest(bytes, stated);
  const hosts = hostsOf(question);
  checkHostCount(Math.max(hosts.length, question.blocks.length));
  const { resolution, headers } = await lookUp(exchange, hosts);
  const answer = placementOf(question, resolution, (host) => service.mapping.machineOf(host));
  return reply(encodePlacementReply(answer, question, form), form, headers);
}

async function resolve(exchange: Exchange, hosts: HostList): Promise<Response> {
  const form = replyForm(exchange.request, ALL_FORMS);
  const { resolution, headers } = await lookUp(exchange, hosts);
  // With no host failed, no rack is null.
  return reply(encodeRacks(resolution as RacksReply, form), form, headers);
}

/** Throws the problem that the lookup amounts to, unless every host has an answer. */
async function lookUp(
  { request, service, waitUntil }: Exchange,
  hosts: HostList | readonly string[],
): Promise<{ resolution: Resolution; headers: Record<string, string> }> {
  const [strict, fresh] = [flag(request, "strict"), flag(request, "fresh")];
  if (fresh) authorize(service, request.raw, "admin");
  const headers: Record<string, string> = {};
  const onWaited: ResolveOptions["onWaited"] = ({ store, source }) => {
    headers["server-timing"] = `store;dur=${store}, source;dur=${source}`;
  };
  const resolution = await service.mapping.resolve(hosts, { waitUntil, fresh, onWaited });
  const { unknown, stale, failed } = resolution;
  headers[RACKS_HEADERS.unknown] = String(unknown.length);
  headers[RACKS_HEADERS.stale] = String(stale.length);
  if (resolution.isGuessed) headers[RACKS_HEADERS.fallback] = "guessed";

  if (failed.length > 0) {
    headers["retry-after"] = String(service.mapping.retryAfterSeconds);
    throw failureOf(resolution, service.mapping.isSourceDown, headers);
  }
  if (strict && unknown.length > 0) throw unknownHostsOf(resolution, headers);
  return { resolution, headers };
}
