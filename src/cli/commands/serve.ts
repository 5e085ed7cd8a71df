import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { createApp } from "../../api/app.ts";
import { HttpError } from "../../api/http-error.ts";
import type { ListedSource } from "../../mapping/contracts.ts";
import { systemDns } from "../../node/system-dns.ts";
import { createService } from "../../service/create-service.ts";
import { readSettings } from "../../service/settings.ts";
import { hostKey, isAddress } from "../../topology/host-key.ts";
import { CommandError, EXIT, type ExitCode, parse, wholeNumber } from "../command.ts";
import { readMapFile } from "../map-file.ts";
import { tell } from "../output.ts";

export const help = `Examples:
  rackmap serve --map topology.data
  READ_TOKEN=... SOURCE=netbox SOURCE_URL=https://netbox.example.com rackmap serve --host 0.0.0.0

Usage: rackmap serve
Runs the API and its page, with the service's settings taken from the environment. On loopback, reads
need no token unless READ_TOKEN is set.

  --map FILE       Serve this map, in place of SOURCE
  --host ADDR      Where to listen (default: 127.0.0.1)
  --port N         Which port (default: 8787)`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, {
    map: { type: "string" },
    host: { type: "string", default: "127.0.0.1" },
    port: { type: "string", default: "8787" },
  });
  if (positionals.length > 0) throw new CommandError("name the map with --map");
  if (!hostKey(values.host)) throw new CommandError("--host must be an address or a name");
  const port = wholeNumber("port", values.port, 0, 65_535);
  const isLocal = isLoopback(values.host);
  const { READ_TOKEN, PUBLIC_READ } = readSettings(process.env);
  const env = { ...process.env, PUBLIC_READ: PUBLIC_READ ?? (isLocal && !READ_TOKEN) };
  const source = values.map === undefined ? undefined : await mapSource(values.map);
  const service = createService(env, { source, systemDns });
  const app = createApp(service);

  // A web page can point its own name at 127.0.0.1, and would then read the map as its own.
  const fetch = (request: Request): Response | Promise<Response> =>
    isLocal && !isLoopback(request.headers.get("host") ?? "")
      ? new HttpError(403, "this server answers only to Host names of loopback").toResponse()
      : app.fetch(request);
  const server = serve({ fetch, hostname: values.host, port });
  await once(server, "listening").catch((error: Error) => {
    throw new CommandError(`cannot listen: ${error.message}`);
  });
  const address = values.host.includes(":") ? `[${values.host}]` : values.host;
  tell(`serving on http://${address}:${(server.address() as AddressInfo).port}`);
  setInterval(() => service.mapping.refresh(), 20 * 60_000);
  return EXIT.fine;
}

/** Reads the file now, so that a bad one stops the server from starting, and again whenever the cache asks. */
async function mapSource(path: string): Promise<ListedSource> {
  const first = await readMapFile(path);
  // Named by its content, so that a store never answers for another file, nor for this one before an edit.
  const identity = first.map.version;
  const list: ListedSource["list"] = async () => (path === "-" ? first : readMapFile(path));
  return { description: "a local file", identity, list };
}

function isLoopback(host: string): boolean {
  const key = hostKey(host) ?? "";
  return key === "localhost" || key === "::1" || (isAddress(key) && key.startsWith("127."));
}
