import type { GenericSchema } from "valibot";
import type { Form } from "../../protocol/forms.ts";
import { HostsRequest } from "../../protocol/hosts.ts";
import { PlacementReply, PlacementRequest } from "../../protocol/placement.ts";
import { RacksReply } from "../../protocol/racks.ts";
import { ReloadReply, ReloadRequest } from "../../protocol/reload.ts";
import { HealthReply, StatusReply } from "../../protocol/status.ts";
import { SwitchMapReply } from "../../protocol/switch-map.ts";
import { TopologyReply } from "../../protocol/topology.ts";
import type { Role } from "../access.ts";
import { type Exchange, jsonReply } from "../reply.ts";
import { JSON_ONLY, reload, status, switchMap, topology } from "./map.ts";
import { ALL_FORMS, PLACEMENT_FORMS, placement, resolveBody, resolveQuery } from "./resolve.ts";

export interface Route {
  readonly method: "GET" | "POST";
  readonly path: string;
  readonly name: string;
  readonly summary: string;
  readonly role?: Role;
  /** Of the request's body, if it has one, and of the reply. */
  readonly forms: readonly Form[];
  readonly takes?: GenericSchema;
  readonly gives: GenericSchema;
  readonly isLookup?: boolean;
  readonly handle: (exchange: Exchange) => Response | Promise<Response>;
}

/** The app and the OpenAPI description are both made from this list. */
export const ROUTES: readonly Route[] = [
  {
    method: "GET",
    path: "/v1/resolve",
    name: "resolveQuery",
    summary: "The rack of each host in the query",
    role: "read",
    forms: ALL_FORMS,
    gives: RacksReply,
    isLookup: true,
    handle: resolveQuery,
  },
  {
    method: "POST",
    path: "/v1/resolve",
    name: "resolve",
    summary: "The rack of each host in the body",
    role: "read",
    forms: ALL_FORMS,
    takes: HostsRequest,
    gives: RacksReply,
    isLookup: true,
    handle: resolveBody,
  },
  {
    method: "POST",
    path: "/v1/placement",
    name: "checkPlacement",
    summary: "Whether blocks are spread over enough racks",
    role: "read",
    forms: PLACEMENT_FORMS,
    takes: PlacementRequest,
    gives: PlacementReply,
    isLookup: true,
    handle: placement,
  },
  {
    method: "GET",
    path: "/v1/switch-map",
    name: "getSwitchMap",
    summary: "The found hosts in the cache, with their racks",
    role: "read",
    forms: ALL_FORMS,
    gives: SwitchMapReply,
    handle: switchMap,
  },
  {
    method: "GET",
    path: "/v1/topology",
    name: "getTopology",
    summary: "The map as a tree",
    role: "read",
    forms: JSON_ONLY,
    gives: TopologyReply,
    handle: topology,
  },
  {
    method: "GET",
    path: "/v1/status",
    name: "getStatus",
    summary: "The source, the store, the map's problems and this instance's counters",
    role: "read",
    forms: JSON_ONLY,
    gives: StatusReply,
    handle: status,
  },
  {
    method: "POST",
    path: "/v1/reload",
    name: "reload",
    summary: "Drops cached answers on every instance",
    role: "admin",
    forms: JSON_ONLY,
    takes: ReloadRequest,
    gives: ReloadReply,
    handle: reload,
  },
  {
    method: "GET",
    path: "/healthz",
    name: "getHealth",
    summary: "Whether the service is running with valid settings",
    forms: JSON_ONLY,
    gives: HealthReply,
    handle: () => jsonReply({ ok: true }),
  },
];
