import * as v from "valibot";
import { checkRackTemplate } from "../formats/rack-template.ts";
import type { Fetch } from "../sources/upstream.ts";
import type { KvBinding } from "../stores/kv.ts";
import { rackPath } from "../topology/rack.ts";
import { SettingError } from "./setting-error.ts";

/** Worker variables, secrets and bindings, or the environment on Deno and Node. */
export type Env = Readonly<Record<string, unknown>>;

const YEAR_SECONDS = 31_536_000;

function parsed<T>(
  expected: string,
  parse: (text: string) => T | undefined,
): v.GenericSchema<unknown, T | undefined> {
  const attempt = (value: unknown): T | undefined => {
    try {
      // wrangler.toml can hold numbers, booleans and tables.
      return parse(typeof value === "string" ? value.trim() : JSON.stringify(value));
    } catch {
      return undefined;
    }
  };
  return v.optional(
    v.pipe(
      v.unknown(),
      v.transform(attempt),
      v.check((value) => value !== undefined, `must be ${expected}`),
    ),
  );
}

function wholeNumber(least: number, most: number): v.GenericSchema<unknown, number | undefined> {
  return parsed(`a whole number from ${least} to ${most}`, (text) =>
    /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined,
  );
}

function webUrl(text: string): string | undefined {
  const { protocol, username, password, href } = new URL(text);
  return /^https?:$/.test(protocol) && !username && !password ? href : undefined;
}

function headerRecord(text: string): Record<string, string> | undefined {
  if (!text.startsWith("{")) return undefined;
  const entries = Object.entries(v.parse(v.record(v.string(), v.string()), JSON.parse(text)));
  return Object.fromEntries(new Headers(entries));
}

function origins(text: string): string[] | undefined {
  const listed = text.split(/[\s,]+/).filter((origin) => origin !== "");
  const isOrigin = (origin: string): boolean =>
    origin === "*" || webUrl(origin) === `${new URL(origin).origin}/`;
  return listed.every(isOrigin)
    ? listed.map((origin) => (origin === "*" ? origin : new URL(origin).origin))
    : undefined;
}

const Url = parsed("an http or https URL with no user name or password", webUrl);
const Token = parsed("printable ASCII with no spaces", (text) => /^[!-~]+$/.exec(text)?.[0]);
const binding = <T>(kind: string, method: string) =>
  v.optional(v.custom<T>((value) => typeof Object(value)[method] === "function", `must be ${kind}`));

const Settings = v.object({
  SOURCE: parsed("file, http, netbox or bundled", (text) =>
    (["file", "http", "netbox", "bundled"] as const).find((kind) => kind === text.toLowerCase()),
  ),
  SOURCE_URL: Url,
  SOURCE_TOKEN: parsed("printable ASCII", (text) => /^[ -~]+$/.exec(text)?.[0]),
  SOURCE_HEADERS: parsed('a JSON object of headers, such as {"X-Key": "value"}', headerRecord),
  SOURCE_TIMEOUT_MS: wholeNumber(1, 600_000),
  SOURCE_BINDING: binding<{ fetch: Fetch }>("a service or VPC binding", "fetch"),
  RACK_PATH: parsed("a template such as /{site}/{rack}", (text) => {
    checkRackTemplate(text);
    return text;
  }),
  DEFAULT_RACK: parsed("a rack such as /default-rack", rackPath),
  DNS_URL: parsed("a DNS-over-HTTPS URL, or system", (text) => (text === "system" ? text : webUrl(text))),
  CACHE: binding<KvBinding>("a KV binding", "list"),
  UPSTASH_REDIS_REST_URL: Url,
  UPSTASH_REDIS_REST_TOKEN: Token,
  TTL_SECONDS: wholeNumber(0, YEAR_SECONDS),
  UNKNOWN_TTL_SECONDS: wholeNumber(0, YEAR_SECONDS),
  MAX_STALE_SECONDS: wholeNumber(0, YEAR_SECONDS),
  READ_TOKEN: Token,
  ADMIN_TOKEN: Token,
  PUBLIC_READ: parsed("true or false", (text) =>
    /^(?:true|false)$/i.test(text) ? /true/i.test(text) : undefined,
  ),
  CORS_ORIGINS: parsed("origins such as https://app.example.com, separated by commas", origins),
});
export type Settings = v.InferOutput<typeof Settings>;

/** An empty setting counts as unset. */
export function readSettings(env: Env): Settings {
  const given = Object.keys(Settings.entries).filter((name) => env[name] !== undefined && env[name] !== "");
  const result = v.safeParse(Settings, Object.fromEntries(given.map((name) => [name, env[name]])));
  if (result.success) return result.output;
  throw new SettingError(result.issues.map((issue) => `${v.getDotPath(issue)} ${issue.message}`).join("; "));
}
