import { readMap } from "../../formats/read-map.ts";
import { MAX_WHOLE_MAP_BYTES } from "../../formats/writers/rackmap.ts";
import { MAX_MESSAGE_LENGTH, PublishReply } from "../../protocol/publish.ts";
import { WHOLE_MAP_TYPE } from "../../protocol/whole-map.ts";
import type { Publisher, PublishOptions, PublishOutcome } from "../../publishing/publisher.ts";
import { MAX_MAP_BYTES, MIB } from "../../topology/limits.ts";
import { MapError } from "../../topology/map-error.ts";
import { chunksOf, skipRest } from "../body.ts";
import { namesVersion } from "../entity-tags.ts";
import { HttpError } from "../http-error.ts";
import { flag, text } from "../query.ts";
import { jsonReply } from "../reply.ts";
import { type Exchange, type Route, route } from "../route.ts";
import { VERSION_HEADER, versionHeaders } from "../version-header.ts";

export const NOT_PUBLISHED = "this service reads its map from a source; publishing needs SOURCE=published";

/** The new map, the copy that is made while it grows, and its compressed form. */
const MEMORY_PER_BYTE = 3;

export const PUBLISH_ROUTE: Route = route({
  method: "PUT",
  path: "/v1/map",
  name: "publishMap",
  summary: "Publishes a map, in any format",
  role: "admin",
  query: {
    message: text("For the history."),
    accept: flag("Publishes the map even if it is risky, or brings new faulty entries."),
  },
  forms: ["json"],
  takes: "file",
  gives: PublishReply,
  requestHeaders: {
    "if-match": "Publishes only over this version.",
    "if-none-match": "`*` publishes only if there is no map yet.",
  },
  replyHeaders: VERSION_HEADER,
  statuses: {
    405: "The source is not `published`",
    409: "The map is risky, or brings new faulty entries",
    412: "Another version is in service",
    422: "The map cannot be read",
  },
  async handle(exchange) {
    const { service, query, waitUntil } = exchange;
    const { publisher, mapping } = service;
    if (!publisher) throw new HttpError(405, NOT_PUBLISHED, { headers: { allow: "GET, HEAD, OPTIONS" } });
    if ((query.message?.length ?? 0) > MAX_MESSAGE_LENGTH)
      throw new HttpError(400, `a message may have at most ${MAX_MESSAGE_LENGTH} characters`);

    const inService = async () => (await mapping.getMapView({ waitUntil })).map;
    const outcome = await publishBody(exchange, publisher, { ...query, inService });
    if (outcome.kind === "conflict") throw conflict(outcome.version);
    const { version, counts } = outcome;
    if (outcome.kind === "refused") {
      const detail = `the map was not published, because ${outcome.objection}; to publish it anyway, accept it`;
      throw new HttpError(409, detail, { members: { version, counts } });
    }

    const changed = outcome.kind === "published";
    // An earlier try may have stored this map, and ended before its reload.
    const warning = changed || (await inService()).version !== version ? await reload(exchange) : undefined;
    return jsonReply<PublishReply>({ version, counts, changed, warning }, versionHeaders(version));
  },
});

/** A function of its own, so that the uploaded map can be freed before the reload reads another copy. */
async function publishBody(
  { request, admission }: Pick<Exchange, "request" | "admission">,
  publisher: Publisher,
  options: PublishOptions,
): Promise<PublishOutcome> {
  const { headers } = request;
  const size = Number(headers.get("content-length") ?? MAX_MAP_BYTES);
  if (size > MAX_WHOLE_MAP_BYTES) throw new HttpError(413, `a map may be at most ${MAX_MAP_BYTES / MIB} MiB`);
  const mayReplace = (version: string | undefined): boolean =>
    (!headers.has("if-match") || namesVersion(headers.get("if-match"), version)) &&
    !namesVersion(headers.get("if-none-match"), version);
  const isOwnFormat = headers.get("content-type") === WHOLE_MAP_TYPE;
  try {
    await admission.startWork(size * MEMORY_PER_BYTE);
    const { map } = await readMap(
      chunksOf(request),
      isOwnFormat ? { format: "rackmap" } : publisher.readOptions,
    );
    return await publisher.publish(map, { ...options, mayReplace });
  } catch (error) {
    await skipRest(request, MAX_WHOLE_MAP_BYTES);
    throw error instanceof MapError ? new HttpError(422, error.message) : error;
  }
}

/**
 * Puts the latest map in service, or returns why it could not. That is no reason to fail the request: the map is
 * published by now, every instance will come to serve it, and an error would tell the caller that nothing changed.
 */
async function reload({
  service,
  waitUntil,
}: Pick<Exchange, "service" | "waitUntil">): Promise<string | undefined> {
  try {
    await service.mapping.reloadCachedMappings(undefined, { waitUntil });
    return undefined;
  } catch (error) {
    const effect =
      "instances may serve the old map until it expires, or until a reload of all hosts succeeds";
    return `${(error as Error).message}; ${effect}`;
  }
}

function conflict(version: string | undefined): HttpError {
  const found = version === undefined ? "there is no map yet" : `the latest version is ${version}`;
  return new HttpError(412, `the map was not published, because ${found}, which the request did not expect`, {
    members: { version },
  });
}
