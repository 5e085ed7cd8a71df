import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import type { WaitUntil } from "../mapping/tier.ts";
import { UnavailableError } from "../mapping/unavailable-error.ts";
import { Problem } from "../protocol/problem.ts";
import { RACKS_HEADERS } from "../protocol/racks.ts";
import { authorize } from "./access.ts";
import { openApiDocument } from "./openapi.ts";
import { PAGE } from "./page.generated.ts";
import { jsonReply, type Service } from "./reply.ts";
import { ROUTES } from "./routes/index.ts";

/** The HTTP API. Given an error in place of a service, as for a bad setting, its routes answer 500 with it. */
export function createApp(service: Service | Error): Hono {
  const app = new Hono();
  if (!(service instanceof Error) && service.corsOrigins?.length) allowReadsFrom(app, service.corsOrigins);

  // One handler a route and no middleware, which is Hono's fast path.
  for (const { method, path, role, handle } of ROUTES) {
    app.on(method, path, (c) => {
      if (service instanceof Error) throw new Problem(500, service.message);
      if (role) authorize(service, c.req.raw, role);
      return handle({ request: c.req, service, waitUntil: waitUntilOf(c) });
    });
  }
  app.get("/", (c) => c.html(PAGE.html, 200, { "content-security-policy": PAGE.policy }));
  app.get("/openapi.json", () => jsonReply(openApiDocument()));

  app.notFound((c) => {
    const methods = app.routes.filter((route) => route.path === c.req.path).map((route) => route.method);
    const allowed = methods.filter((method) => method !== "ALL");
    if (allowed.length === 0)
      return new Problem(404, "there is no such route; see /openapi.json").toResponse();
    const headers = {
      allow: [...allowed, ...(allowed.includes("GET") ? ["HEAD"] : []), "OPTIONS"].join(", "),
    };
    if (c.req.method === "OPTIONS") return new Response(null, { status: 204, headers });
    return new Problem(405, `this route takes ${headers.allow}`, { headers }).toResponse();
  });
  app.onError((error) => problemOf(error).toResponse());
  return app;
}

function allowReadsFrom(app: Hono, origins: readonly string[]): void {
  const allow = cors({
    origin: origins.includes("*") ? "*" : [...origins],
    allowMethods: ["GET", "HEAD", "POST"],
    allowHeaders: ["authorization", "content-type"],
    exposeHeaders: [...Object.values(RACKS_HEADERS), "retry-after", "server-timing"],
    maxAge: 600,
  });
  const adminPaths = ROUTES.filter((route) => route.role === "admin").map((route) => route.path);
  app.use((c, next) => {
    // The middleware would answer any OPTIONS as a preflight.
    const isPlainOptions = c.req.method === "OPTIONS" && !c.req.header("access-control-request-method");
    return isPlainOptions || adminPaths.includes(c.req.path) ? next() : allow(c, next);
  });
}

function waitUntilOf(c: Context): WaitUntil {
  return (work) => {
    try {
      c.executionCtx.waitUntil(work);
    } catch {
      // Hono throws where there is no context: on Node and Deno, where work runs on by itself.
    }
  };
}

function problemOf(error: Error): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof UnavailableError)
    return new Problem(503, error.message, { headers: { "retry-after": "5" } });
  console.error(error);
  return new Problem(500, "an unexpected error; see the service's log");
}
