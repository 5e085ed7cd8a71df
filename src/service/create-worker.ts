import type { ExecutionContext, Hono } from "hono";
import { createApp } from "../api/app.ts";
import type { Service } from "../api/route.ts";
import { createService, type Platform } from "./create-service.ts";
import { SettingError } from "./setting-error.ts";
import type { Env } from "./settings.ts";

export interface RackmapWorker {
  fetch(request: Request, env: Env, context?: ExecutionContext): Response | Promise<Response>;
  /** Refreshes the store, so that a quiet service is neither cold nor stale. */
  scheduled(controller: unknown, env: Env): Promise<void>;
}

/** The whole service as a Worker's default export. It reads its settings once, on first use. */
export function createWorker(platform?: Platform): RackmapWorker {
  let running: { service: Service | SettingError; app: Hono } | undefined;

  function start(env: Env): NonNullable<typeof running> {
    let service: Service | SettingError;
    try {
      service = createService(env, platform);
    } catch (error) {
      if (!(error instanceof SettingError)) throw error;
      service = error;
    }
    return { service, app: createApp(service) };
  }

  return {
    fetch(request, env, context) {
      running ??= start(env);
      return running.app.fetch(request, env, context);
    },
    async scheduled(_controller, env) {
      running ??= start(env);
      if (running.service instanceof SettingError) throw running.service;
      await running.service.mapping.refresh();
    },
  };
}
