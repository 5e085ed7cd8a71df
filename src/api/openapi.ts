import { toJsonSchemaDefs } from "@valibot/to-json-schema";
import type { GenericSchema } from "valibot";
import { type Form, MEDIA_TYPES } from "../protocol/forms.ts";
import { HostArray } from "../protocol/hosts.ts";
import { PROBLEM_TITLES, PROBLEM_TYPE, ProblemBody, type ProblemStatus } from "../protocol/problem.ts";
import { RACKS_HEADERS } from "../protocol/racks.ts";
import { TopologyNode } from "../protocol/topology.ts";
import { ROUTES, type Route } from "./routes/index.ts";

const STRINGS = { type: "array", items: { type: "string" } } as const;
const LOOKUP_HEADERS = {
  [RACKS_HEADERS.unknown]: { description: "How many hosts are unknown.", schema: { type: "integer" } },
  [RACKS_HEADERS.stale]: { description: "How many hosts are stale.", schema: { type: "integer" } },
  [RACKS_HEADERS.fallback]: {
    description: "The fallback rack's depth is not known.",
    schema: { const: "guessed" },
  },
  "server-timing": {
    description: "Time spent waiting for the store and the source.",
    schema: { type: "string" },
  },
};

export function openApiDocument(): object {
  const schemas: Record<string, GenericSchema> = { Problem: ProblemBody, TopologyNode };
  const paths: Record<string, Record<string, object>> = {};
  for (const route of ROUTES) {
    if (route.takes) schemas[`${route.name}Request`] = route.takes;
    schemas[`${route.name}Reply`] = route.gives;
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "rackmap", version: "1", description: "Tells which rack a host is in." },
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: toJsonSchemaDefs(schemas, {
        target: "draft-2020-12",
        // Rules across fields have no JSON Schema.
        ignoreActions: ["check"],
        overrideSchema: ({ valibotSchema }) => (valibotSchema === HostArray ? STRINGS : undefined),
        overrideRef: ({ referenceId }) => reference(referenceId).$ref,
      }),
    },
  };
}

function operation(route: Route): object {
  const problem = (status: ProblemStatus): [ProblemStatus, object] => [
    status,
    { description: PROBLEM_TITLES[status], content: { [PROBLEM_TYPE]: { schema: reference("Problem") } } },
  ];
  const statuses: ProblemStatus[] = [500];
  if (route.role) statuses.push(400, 401, 403, 406, 503);
  if (route.takes) statuses.push(413, 415);
  if (route.isLookup) statuses.push(422);
  return {
    operationId: route.name,
    summary: route.summary,
    // Reads need no token where PUBLIC_READ is set.
    security: route.role && (route.role === "read" ? [{ token: [] }, {}] : [{ token: [] }]),
    parameters: parameters(route),
    requestBody: route.takes && { required: true, content: content(route.forms, `${route.name}Request`) },
    responses: {
      200: {
        description: route.summary,
        headers: route.isLookup ? LOOKUP_HEADERS : undefined,
        content: content(route.forms, `${route.name}Reply`),
      },
      ...Object.fromEntries(statuses.map(problem)),
    },
  };
}

function parameters({ forms, isLookup, takes }: Route): object[] {
  const query = (name: string, description: string, schema: object): object => ({
    name,
    in: "query",
    description,
    schema,
  });
  const hosts = query("host", "Each may be several, separated by commas.", STRINGS);
  return [
    isLookup && !takes && { ...hosts, required: true },
    isLookup && query("strict", "Makes an unknown host a 422.", { type: "boolean" }),
    isLookup && query("fresh", "Asks the source now. Needs the admin token.", { type: "boolean" }),
    forms.length > 1 && query("format", "Overrides Accept.", { enum: forms }),
  ].filter((parameter) => typeof parameter === "object");
}

function content(forms: readonly Form[], schemaName: string): object {
  const media = {
    json: { schema: reference(schemaName) },
    text: { schema: { type: "string" } },
    writable: {},
  };
  return Object.fromEntries(forms.map((form) => [MEDIA_TYPES[form], media[form]]));
}

function reference(name: string): { $ref: string } {
  return { $ref: `#/components/schemas/${name}` };
}
