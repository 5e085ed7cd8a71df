import { decodeReload, ReloadReply, ReloadRequest, reloadReply } from "../../protocol/reload.ts";
import { entryKey } from "../../topology/subnets.ts";
import { wordCounter } from "../body.ts";
import { jsonReply } from "../reply.ts";
import { type Route, route } from "../route.ts";

export const RELOAD_ROUTES: readonly Route[] = [
  route({
    method: "POST",
    path: "/v1/reload",
    name: "reload",
    summary: "Drops cached answers on every instance",
    role: "admin",
    forms: ["json"],
    takes: ReloadRequest,
    gives: ReloadReply,
    async handle({ service, readBody, waitUntil }) {
      const hosts = decodeReload(await readBody(wordCounter()));
      await service.mapping.reloadCachedMappings(hosts, { waitUntil });
      const ignored = hosts?.filter((host) => entryKey(host) === undefined) ?? [];
      return jsonReply(reloadReply(hosts, ignored));
    },
  }),
];
