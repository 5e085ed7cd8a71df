import { HealthReply } from "../../protocol/health.ts";
import { StatusReply } from "../../protocol/status.ts";
import { jsonReply } from "../reply.ts";
import { type Route, route } from "../route.ts";

export const OPERATIONS_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/v1/status",
    name: "getStatus",
    summary: "The source, the store, the map's problems and this instance's counters",
    role: "read",
    forms: ["json"],
    gives: StatusReply,
    async handle({ service: { mapping }, waitUntil }) {
      const { entries, depth, isComplete, isStale, cause, problems, problemCount } = await mapping.getStatus({
        waitUntil,
      });
      return jsonReply<StatusReply>({
        description: mapping.toString(),
        singleSwitch: mapping.isSingleSwitch(),
        store: mapping.storeStatus,
        map: { entries, depth, complete: isComplete, stale: isStale, error: cause },
        problems: [...problems],
        problemCount,
        counters: mapping.counters,
      });
    },
  }),
  route({
    method: "GET",
    path: "/healthz",
    name: "getHealth",
    summary: "Whether the service is running with valid settings",
    forms: ["json"],
    gives: HealthReply,
    handle: () => jsonReply({ ok: true }),
  }),
];
