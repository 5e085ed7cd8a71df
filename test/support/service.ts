import { listen } from "./loopback.ts";

export const TOKENS = { READ_TOKEN: "read-secret", ADMIN_TOKEN: "admin-secret" };

/** A batch resolver on loopback that answers from `racks`. `mend()` undoes any change to `handle`. */
export async function startResolver(initial = {}) {
  const racks = new Map(Object.entries(initial));
  const answer = (body) =>
    JSON.stringify({ racks: JSON.parse(body).hosts.map((host) => racks.get(host) ?? null) });
  const handle = (_request, response, body) => response.end(answer(body));
  const server = await listen(handle);
  return Object.assign(server, {
    racks,
    answer,
    settings: { SOURCE: "http", SOURCE_URL: server.url, ...TOKENS },
    asked: () => server.requests.flatMap(({ body }) => JSON.parse(body).hosts),
    mend: () => Object.assign(server, { handle }),
    breakDown: () => Object.assign(server, { handle: (_request, response) => response.writeHead(500).end() }),
  });
}

/** A map file on loopback. Change its `text` at any time. */
export async function startMapServer(text) {
  const server = await listen((_request, response) => response.end(server.text));
  return Object.assign(server, { text, settings: { SOURCE_URL: server.url, ...TOKENS } });
}

/** Calls to a running service, with the admin token unless `headers` says otherwise. */
export function callsTo({ url }) {
  const send = (path, { headers, ...init } = {}) =>
    fetch(url + path, { ...init, headers: { authorization: `Bearer ${TOKENS.ADMIN_TOKEN}`, ...headers } });
  const json = async (path, body) => {
    const response = await send(
      path,
      body === undefined ? {} : { method: "POST", body: JSON.stringify(body) },
    );
    return { ...(await response.json()), status: response.status, headers: response.headers };
  };
  return {
    send,
    json,
    resolve: (hosts, query = "") => json(`/v1/resolve${query}`, { hosts }),
    reload: (body) => json("/v1/reload", body),
  };
}

export function manyHosts(count, prefix = "dn") {
  return Array.from({ length: count }, (_, index) => [
    `${prefix}${index}.example.com`,
    `/dc1/r${index % 250}`,
  ]);
}

/** A table of hosts and racks. */
export function tableOf(entries) {
  return entries.map((entry) => `${entry.join(" ")}\n`).join("");
}

/** The lines of JSON that a running service has logged. */
export function eventsOf({ logs }) {
  return logs.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}
