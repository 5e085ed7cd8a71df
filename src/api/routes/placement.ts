import { checkHostCount } from "../../protocol/decoding.ts";
import { PlacementReply, PlacementRequest } from "../../protocol/placement.ts";
import { decodePlacementRequest, encodePlacementReply } from "../../protocol/placement-forms.ts";
import { hostsOf, placementOf } from "../../protocol/placement-of.ts";
import { wordCounter } from "../body.ts";
import { LOOKUP, lookUp } from "../lookup.ts";
import { reply } from "../reply.ts";
import { type Route, route } from "../route.ts";

/** A block of one host, with every field given and spaced out, has about this many. */
const WORDS_PER_HOST = 20;

export const PLACEMENT_ROUTES: readonly Route[] = [
  route({
    ...LOOKUP,
    method: "POST",
    path: "/v1/placement",
    name: "checkPlacement",
    summary: "Whether blocks are spread over enough racks",
    forms: ["json", "writable"],
    takes: PlacementRequest,
    gives: PlacementReply,
    async handle(exchange) {
      const { service, form, bodyForm = "json", readBody } = exchange;
      const bytes = await readBody(bodyForm === "json" ? wordCounter(WORDS_PER_HOST) : undefined);
      const question = decodePlacementRequest(bytes, bodyForm);
      const hosts = hostsOf(question);
      checkHostCount(Math.max(hosts.length, question.blocks.length));
      const { resolution, headers } = await lookUp(exchange, hosts);
      const answer = placementOf(question, resolution, (host) => service.mapping.machineOf(host));
      return reply(encodePlacementReply(answer, question, form), form, headers);
    },
  }),
];
