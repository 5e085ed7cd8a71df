import { inject } from "vitest";
import { netboxSource } from "../../../src/index.ts";
import { python } from "./netbox.ts";

export const netbox = inject("netbox");

/** One load, as the service does it. `path` follows NetBox's root. */
export async function load({ path = "", ...options } = {}) {
  // A busy machine must not fail a test that is not about time.
  const source = netboxSource({
    url: netbox.url + path,
    token: netbox.tokens.reader,
    timeoutMs: 60_000,
    ...options,
  });
  return (await source.list({ signal: AbortSignal.timeout(300_000) })).map;
}

/** A call to the REST API as an administrator. */
export async function api(method, path, body) {
  const response = await fetch(`${netbox.url}/api/${path}`, {
    method,
    // Otherwise a write could meet a connection that gunicorn is closing.
    headers: {
      authorization: `Bearer ${netbox.tokens.admin}`,
      "content-type": "application/json",
      connection: "close",
    },
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
  return text && JSON.parse(text);
}

export async function find(list, query) {
  return (await api("GET", `${list}/?${query}&limit=1000`)).results;
}

export function readModels() {
  return python(netbox.env, "truth");
}
