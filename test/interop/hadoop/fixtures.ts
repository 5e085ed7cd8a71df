import { execFile } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, vi } from "vitest";
import { DataInput, readTextArray } from "../../../src/writable/index.ts";
import { listen } from "../../support/loopback.ts";
import { startWorker } from "../../support/worker.ts";
import { type PeerOptions, ROOT, startPeer } from "./java.ts";

// Everything made here is removed or stopped when the test ends.

export const READ_TOKEN = "read-$HOME-`id`-0123456789abcdef";
const ADMIN_TOKEN = "admin-0123456789abcdef0123456789";

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "rackmap hadoop "));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function tempFile(content) {
  const file = join(tempFolder(), "file");
  writeFileSync(file, content);
  return file;
}

export async function server(handle) {
  const served = await listen(handle);
  onTestFinished(served.close);
  return served;
}

export function peer(name, args = [], options: PeerOptions = {}) {
  const started = startPeer(name, args, options);
  onTestFinished(started.kill);
  return started;
}

async function workerOn(source, settings) {
  const worker = await startWorker({ SOURCE_URL: source.url, READ_TOKEN, ADMIN_TOKEN, ...settings });
  let stopped: Promise<void> | undefined;
  const stop = () => {
    stopped ??= worker.close();
    return stopped;
  };
  onTestFinished(stop);
  return {
    url: worker.url,
    stop,
    async reload(body = { all: true }) {
      const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
      const reply = await fetch(`${worker.url}/v1/reload`, {
        method: "POST",
        headers,
        body: JSON.stringify(body),
      });
      return { ...(await reply.json()), status: reply.status };
    },
  };
}

/** The Worker, reading a Hadoop table. Set `source.table` to change it without a reload. */
export async function tableService(table, settings = {}) {
  const source = await server((_request, response) =>
    response.setHeader("content-type", "text/plain").end(source.table),
  );
  source.table = table;
  const worker = await workerOn(source, settings);
  return {
    ...worker,
    source,
    async setTable(newTable) {
      source.table = newTable;
      expect(await worker.reload()).toMatchObject({ status: 200 });
    },
  };
}

/** The Worker, asking an `http` source that gives `racks[host]` after `source.delayMs`. */
export async function batchService(racks, settings = {}) {
  const source = await server(async (_request, response, body) => {
    await setTimeout(source.delayMs ?? 0);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ racks: JSON.parse(body).hosts.map((host) => racks[host] ?? null) }));
  });
  return { ...(await workerOn(source, { SOURCE: "http", ...settings })), source };
}

/**
 * Passes lookups on to the service, and lists them in `requests`. Set `outage` to one of OUTAGES to answer in its
 * place, `maxHosts` to refuse larger lookups, or `beforeReply` to hold back replies that the service has given.
 */
export async function proxyTo(service) {
  const listener = createServer(async (request, response) => {
    const body = await buffer(request);
    const { headers } = request;
    const isJson = headers["content-type"] === "application/json";
    const hosts = isJson ? JSON.parse(body) : readTextArray(new DataInput(body));
    proxy.requests.push({ hosts, headers, at: performance.now(), port: request.socket.remotePort });
    if (proxy.outage) return proxy.outage(request, response);
    if (hosts.length > proxy.maxHosts) return response.writeHead(413).end();
    try {
      const reply = await fetch(service.url + request.url, {
        method: "POST",
        headers: { ...headers, "accept-encoding": "identity" },
        body,
      });
      const bytes = await reply.bytes();
      await proxy.beforeReply?.();
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(bytes);
    } catch {
      response.destroy();
    }
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close().closeAllConnections());
  const proxy = { url: `http://127.0.0.1:${listener.address().port}`, requests: [] };
  return proxy;
}

/** Waits for `check` to stop throwing. */
export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

export const addresses = (count, first = 0) =>
  Array.from({ length: count }, (_, i) => first + i).map((n) => `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}`);

/** A copy of the script with its settings beside it. */
export function installScript(url, token = READ_TOKEN) {
  const folder = tempFolder();
  const [script, state, settings] = ["topology.sh", "state", "topology.conf"].map((name) =>
    join(folder, name),
  );
  copyFileSync(join(ROOT, "hadoop/topology.sh"), script);
  writeFileSync(
    settings,
    `# Settings\nRACKMAP_URL=${url}\nRACKMAP_TOKEN=${token}\nRACKMAP_STATE_DIR="${state}"\n`,
  );
  return { folder, script, state, settings };
}

/** Runs an installed script from another folder, with a bare environment. */
export function runScript({ script }, hosts, env = {}) {
  return new Promise((resolve) => {
    execFile(script, hosts, { cwd: "/", env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, racks: stdout.split("\n").slice(0, -1), stderr }),
    );
  });
}

export function pluginSettings(url, { token = READ_TOKEN, state = tempFolder(), refresh } = {}) {
  return [
    "net.topology.node.switch.mapping.impl=rackmap.RackmapMapping",
    `rackmap.url=${url}`,
    `rackmap.token.file=${tempFile(`${token}\n`)}`,
    `rackmap.state.dir=${state}`,
    ...(refresh ? [`rackmap.refresh.interval=${refresh}`] : []),
  ];
}

const json =
  (status, body, headers = {}) =>
  (_request, response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
const writable = (hex) => json(200, Buffer.from(hex, "hex"), { "content-type": "application/octet-stream" });

/** Ways in which a lookup of one host can go wrong, at the service or at something in front of it. */
export const OUTAGES = {
  "a hang": () => {},
  "a trickle": (_request, response) => {
    response.writeHead(200, { "content-type": "application/octet-stream" });
    const timer = setInterval(() => response.write(" "), 200);
    response.on("close", () => clearInterval(timer));
  },
  "a 500": json(500, '{"detail":"broken"}'),
  "a gateway's 503": json(503, "<html>Try later</html>"),
  "a 503 whose racks do not say which hosts are unknown": json(
    503,
    '{"failed":[],"racks":["/default-rack"]}',
  ),
  "a login page": json(200, "<html>/login</html>", { "content-type": "text/html" }),
  "a redirect": json(302, "", { location: "/elsewhere" }),
  "a short JSON list": json(200, '{"racks":[],"unknown":[],"stale":[]}'),
  "cut-off JSON": json(200, '{"racks":["/default-rack"],"unknown":['),
  "a rack with a space": json(200, '{"racks":["/a b"],"unknown":[],"stale":[]}'),
  "a short Writable list": writable("000000000000000000000000"),
  "a Writable count of 2^31-1": writable("7fffffff"),
};
