import { writeWholeMap } from "../../formats/writers/rackmap.ts";
import { UnavailableError } from "../../mapping/errors.ts";
import { ChangesReply, encodeChanges } from "../../protocol/changes.ts";
import { quoted } from "../../protocol/decoding.ts";
import { HistoryReply } from "../../protocol/history.ts";
import { RACKS_HEADERS } from "../../protocol/racks.ts";
import { WholeMapReply } from "../../protocol/whole-map.ts";
import type { History } from "../../publishing/history.ts";
import { isSameMap } from "../../publishing/plan.ts";
import type { Publisher } from "../../publishing/publisher.ts";
import type { Publication } from "../../publishing/stored-format.ts";
import { compareMaps } from "../../topology/changes.ts";
import { MIB } from "../../topology/limits.ts";
import { RackMap } from "../../topology/rack-map.ts";
import { entityTag, namesVersion } from "../entity-tags.ts";
import { HttpError } from "../http-error.ts";
import { PREFER_HEADER, preferredWaitMs } from "../prefer.ts";
import { type Parameter, text } from "../query.ts";
import { jsonReply, reply, streamedReply } from "../reply.ts";
import { type Route, route, type Service } from "../route.ts";
import { VERSION_HEADER, versionHeaders } from "../version-header.ts";
import { NOT_PUBLISHED, PUBLISH_ROUTE } from "./publish.ts";

/** What a comparison may read beside the map in service. Two maps at the size limit would not fit in 128 MB. */
const MAX_COMPARED_BYTES = 48 * MIB;

const LIMIT: Parameter<number> = {
  description: "The most machines in each list. The counts are always whole.",
  schema: { type: "integer", minimum: 0 },
  read(values) {
    if (!/^\d+$/.test(values.join())) throw new HttpError(400, "limit must be a whole number");
    return Number(values[0]);
  },
};

export const PUBLISHING_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/v1/map",
    name: "getMap",
    summary: "The whole map, in a format that rackmap also reads",
    role: "read",
    query: { version: text("A version from the history. By default, the map in service.") },
    forms: ["json"],
    gives: WholeMapReply,
    requestHeaders: { ...PREFER_HEADER, "if-none-match": "The `ETag` of the copy in hand." },
    replyHeaders: {
      etag: "The map's version, in quotes.",
      ...VERSION_HEADER,
      [RACKS_HEADERS.stale]: "How many entries are stale: none, or all.",
    },
    statuses: { 304: "The copy in hand is this map", 404: "No such version, or the source has no whole map" },
    async handle({ request, service, query, waitUntil }) {
      const { map, isComplete, isStale, cause } = await service.mapping.getMapView({
        waitUntil,
        waitMs: preferredWaitMs(request),
      });
      const { version = map.version } = query;
      const isInService = isComplete && version === map.version;
      const headers = {
        etag: entityTag(version),
        ...versionHeaders(version),
        [RACKS_HEADERS.stale]: String(isStale && query.version === undefined ? map.size : 0),
      };
      const notModified = namesVersion(request.headers.get("if-none-match"), version)
        ? new Response(null, { status: 304, headers: { ...headers, "cache-control": "no-store" } })
        : undefined;
      if (isInService) return notModified ?? streamedReply(writeWholeMap(map), "json", headers);

      if (query.version !== undefined && service.publisher) {
        const { history } = service.publisher;
        const publication = find(await history.list(), version);
        return notModified ?? reply(await history.text(publication), "json", headers);
      }
      if (isComplete) throw noSuchVersion(version);
      if (cause !== undefined) throw new UnavailableError(cause);
      throw new HttpError(404, "the source is asked about hosts, and has no whole map; see /v1/switch-map");
    },
  }),
  PUBLISH_ROUTE,
  route({
    method: "GET",
    path: "/v1/map/history",
    name: "getHistory",
    summary: "The published maps that are kept",
    role: "read",
    forms: ["json"],
    gives: HistoryReply,
    statuses: { 404: "The source is not `published`" },
    async handle({ service }) {
      const { history, maxChangePercent } = publisherOf(service);
      return jsonReply<HistoryReply>({ versions: await history.list(), maxChangePercent });
    },
  }),
  route({
    method: "GET",
    path: "/v1/map/changes",
    name: "getChanges",
    summary: "What changed between two published maps",
    role: "read",
    query: {
      from: text("A version. By default, the one that `to` last replaced."),
      to: text("A version. By default, the latest."),
      limit: LIMIT,
    },
    forms: ["json"],
    gives: ChangesReply,
    statuses: { 404: "No such version, or the source is not `published`", 507: "The two maps are too large" },
    async handle({ service, query, admission, waitUntil }) {
      const { history } = publisherOf(service);
      const { from, to } = await endsOf(history, query);
      const { map: served } = await service.mapping.getMapView({ waitUntil });
      const bytes = [from, to].reduce(
        (sum, end) => sum + (end && !isSameMap(end, served) ? end.bytes : 0),
        0,
      );
      if (bytes > MAX_COMPARED_BYTES)
        throw new HttpError(
          507,
          "these maps are too large to compare here; save both, and use rackmap plan --map",
        );
      await admission.startWork(2 * bytes);
      const before = from ? await history.map(from, served) : new RackMap();
      const changes = compareMaps(before, await history.map(to, served));
      const versions = { from: from?.version ?? null, to: to.version };
      return streamedReply(encodeChanges(versions, changes, query.limit), "json");
    },
  }),
];

function publisherOf({ publisher }: Service): Publisher {
  if (!publisher) throw new HttpError(404, NOT_PUBLISHED);
  return publisher;
}

/** The two maps to compare. The first map ever published has none before it. */
async function endsOf(
  history: History,
  versions: { from?: string; to?: string },
): Promise<{ from?: Publication; to: Publication }> {
  const publications = await history.list();
  const to = versions.to === undefined ? publications[0] : find(publications, versions.to);
  if (!to) throw new HttpError(404, "no map has been published yet");
  if (versions.from !== undefined) return { from: find(publications, versions.from), to };
  const from = publications[publications.indexOf(to) + 1];
  if (!from && to.sequence > 1) throw new HttpError(404, `the map before ${to.version} is no longer kept`);
  return { from, to };
}

function find(publications: readonly Publication[], version: string): Publication {
  const publication = publications.find((candidate) => candidate.version === version);
  if (!publication) throw noSuchVersion(version);
  return publication;
}

function noSuchVersion(version: string): HttpError {
  return new HttpError(404, `no map with the version ${quoted(version)} is kept`);
}
