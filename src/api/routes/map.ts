import { servable } from "../../mapping/cached-mapping.ts";
import { FORMS } from "../../protocol/forms.ts";
import { RACKS_HEADERS } from "../../protocol/racks.ts";
import { encodeSwitchMap, SwitchMapReply } from "../../protocol/switch-map.ts";
import { encodeTopology, TopologyReply } from "../../protocol/topology.ts";
import { foundHosts } from "../../topology/map-view.ts";
import { streamedReply } from "../reply.ts";
import { type Route, route } from "../route.ts";

export const MAP_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/v1/switch-map",
    name: "getSwitchMap",
    summary: "The found hosts in the cache, with their racks",
    role: "read",
    forms: FORMS,
    gives: SwitchMapReply,
    replyHeaders: {
      [RACKS_HEADERS.complete]: "`false` if the source may have more.",
      [RACKS_HEADERS.stale]: "How many hosts are stale.",
    },
    async handle({ service, form, waitUntil }) {
      const view = servable(await service.mapping.getMapView({ waitUntil }));
      const hosts = foundHosts(view);
      const headers = {
        [RACKS_HEADERS.complete]: String(view.isComplete && !view.map.hasErrors),
        [RACKS_HEADERS.stale]: String(view.isStale ? hosts.size : 0),
      };
      return streamedReply(encodeSwitchMap(hosts, form), form, headers);
    },
  }),
  route({
    method: "GET",
    path: "/v1/topology",
    name: "getTopology",
    summary: "The map as a tree",
    role: "read",
    forms: ["json"],
    gives: TopologyReply,
    async handle({ service, waitUntil }) {
      const view = servable(await service.mapping.getMapView({ waitUntil }));
      return streamedReply(encodeTopology(view), "json");
    },
  }),
];
