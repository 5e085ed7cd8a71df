import { servable } from "../../mapping/cached-mapping.ts";
import { encodeTopology } from "../../protocol/encode-topology.ts";
import { RACKS_HEADERS } from "../../protocol/racks.ts";
import { decodeReload, reloadReply } from "../../protocol/reload.ts";
import type { StatusReply } from "../../protocol/status.ts";
import { encodeSwitchMap } from "../../protocol/switch-map.ts";
import { foundHosts } from "../../topology/map-view.ts";
import { entryKey } from "../../topology/subnets.ts";
import { readBody, wordCounter } from "../body.ts";
import { replyForm, statedForm } from "../negotiation.ts";
import { type Exchange, jsonReply, streamedReply } from "../reply.ts";
import { ALL_FORMS } from "./resolve.ts";

export const JSON_ONLY = ["json"] as const;

export async function switchMap({ request, service, waitUntil }: Exchange): Promise<Response> {
  const form = replyForm(request, ALL_FORMS);
  const view = servable(await service.mapping.getMapView({ waitUntil }));
  const hosts = foundHosts(view);
  const isWhole = view.isComplete && !view.map.hasErrors;
  const headers = {
    [RACKS_HEADERS.complete]: String(isWhole),
    [RACKS_HEADERS.stale]: String(view.isStale ? hosts.size : 0),
  };
  return streamedReply(encodeSwitchMap(hosts, form), form, headers);
}

export async function topology({ request, service, waitUntil }: Exchange): Promise<Response> {
  replyForm(request, JSON_ONLY);
  const view = servable(await service.mapping.getMapView({ waitUntil }));
  return streamedReply(encodeTopology(view), "json");
}

export async function reload({ request, service, waitUntil }: Exchange): Promise<Response> {
  replyForm(request, JSON_ONLY);
  statedForm(request, JSON_ONLY);
  const hosts = decodeReload(await readBody(request.raw, wordCounter()));
  await service.mapping.reloadCachedMappings(hosts, { waitUntil });
  const ignored = hosts?.filter((host) => entryKey(host) === undefined) ?? [];
  return jsonReply(reloadReply(hosts, ignored));
}

export async function status({ request, service: { mapping }, waitUntil }: Exchange): Promise<Response> {
  replyForm(request, JSON_ONLY);
  const { map, slots, isComplete, isStale, cause } = await mapping.getMapView({ waitUntil });
  return jsonReply<StatusReply>({
    description: mapping.toString(),
    singleSwitch: mapping.isSingleSwitch(),
    store: mapping.storeStatus,
    map: { entries: slots.length, depth: map.depth, complete: isComplete, stale: isStale, error: cause },
    problems: [...map.problems],
    problemCount: map.problemCount,
    counters: mapping.counters,
  });
}
