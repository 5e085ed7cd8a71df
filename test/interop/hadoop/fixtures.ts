import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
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
  return { url: worker.url, stop };
}

/** The Worker, reading a Hadoop table. */
export async function tableService(firstTable, settings = {}) {
  let table = firstTable;
  const source = await server((_request, response) =>
    response.setHeader("content-type", "text/plain").end(table),
  );
  const worker = await workerOn(source, settings);
  return {
    ...worker,
    async setTable(newTable) {
      table = newTable;
      const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
      const reply = await fetch(`${worker.url}/v1/reload`, { method: "POST", headers, body: '{"all":true}' });
      expect(reply.status, await reply.text()).toBe(200);
    },
  };
}

/** The Worker, asking an `http` source that gives `racks[host]`. */
export async function batchService(racks) {
  const source = await server((_request, response, body) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ racks: JSON.parse(body).hosts.map((host) => racks[host] ?? null) }));
  });
  return workerOn(source, { SOURCE: "http" });
}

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

export function pluginSettings(url, { token = READ_TOKEN, state = tempFolder() } = {}) {
  return [
    "net.topology.node.switch.mapping.impl=rackmap.RackmapMapping",
    `rackmap.url=${url}`,
    `rackmap.token.file=${tempFile(`${token}\n`)}`,
    `rackmap.state.dir=${state}`,
  ];
}

const json =
  (status, body, headers = {}) =>
  (_request, response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
const writable = (hex) => json(200, Buffer.from(hex, "hex"), { "content-type": "application/octet-stream" });

/** Ways for whatever is at the service's URL to answer a question about one host with no answer. */
export const OUTAGES = {
  "a hang": () => {},
  "a trickle": (_request, response) => {
    response.writeHead(200, { "content-type": "application/octet-stream" });
    const timer = setInterval(() => response.write(" "), 200);
    response.on("close", () => clearInterval(timer));
  },
  "a 500": json(500, '{"detail":"broken"}'),
  "a gateway's 503": json(503, "<html>Try later</html>"),
  "a login page": json(200, "<html>/login</html>", { "content-type": "text/html" }),
  "a redirect": json(302, "", { location: "/elsewhere" }),
  "a short JSON list": json(200, '{"racks":[],"unknown":[],"stale":[]}'),
  "cut-off JSON": json(200, '{"racks":["/default-rack"],"unknown":['),
  "a rack with a space": json(200, '{"racks":["/a b"],"unknown":[],"stale":[]}'),
  "a short Writable list": writable("000000000000000000000000"),
  "a Writable count of 2^31-1": writable("7fffffff"),
};
