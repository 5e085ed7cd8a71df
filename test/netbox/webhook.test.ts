// The set-up in docs/sources.md: NetBox's own worker calls /v1/refresh, with its default body.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../support/bundle.ts";
import { COMMAND } from "../support/cli.ts";
import { startProcess } from "../support/process.ts";
import { callsTo, TOKENS } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";
import { api, find, netbox } from "./rig/client.ts";

/** Long enough to tell a late change from a lost one, and too short for the map to expire. */
const PATIENTLY = { timeout: 120_000, interval: 250 };
const SETTINGS = {
  SOURCE: "netbox",
  SOURCE_URL: netbox.url,
  SOURCE_TOKEN: netbox.tokens.reader,
  SOURCE_TIMEOUT_MS: "25000",
  ...TOKENS,
};
const DOCS = readFileSync(join(ROOT, "docs/sources.md"), "utf8");
const OBJECT_TYPES = /Object types +\|(.*)/.exec(DOCS)[1].match(/\w+\.\w+/g);

async function startServe(settings) {
  const env = { ...settings, XDG_CACHE_HOME: join(netbox.env.NETBOX_ROOT, "cache") };
  const server = await startProcess(process.execPath, [COMMAND, "serve", "--port", "0"], {
    env,
    ready: /http:\S+\d/,
  });
  return { ...server, url: server.match[0] };
}

async function addWebhook(url) {
  const webhook = await api("POST", "extras/webhooks/", {
    name: "rackmap",
    payload_url: `${url}/v1/refresh`,
    additional_headers: `Authorization: Bearer ${TOKENS.ADMIN_TOKEN}`,
  });
  const rule = await api("POST", "extras/event-rules/", {
    name: "rackmap",
    object_types: OBJECT_TYPES,
    event_types: ["object_created", "object_updated", "object_deleted"],
    action_type: "webhook",
    action_object_type: "extras.webhook",
    action_object_id: webhook.id,
  });
  return async () => {
    await api("DELETE", `extras/event-rules/${rule.id}/`);
    await api("DELETE", `extras/webhooks/${webhook.id}/`);
  };
}

/** Waits for NetBox's worker to do all of its jobs, which are webhooks and updates of its search index. */
async function finishJobs() {
  const queue = () => api("GET", "core/background-queues/default/");
  await expect.poll(queue, PATIENTLY).toMatchObject({ jobs: 0, started_jobs: 0 });
  return queue();
}

describe.each([
  ["`rackmap serve`", startServe],
  ["the Worker", startWorker],
])("a webhook to %s", (name, start) => {
  let service: ReturnType<typeof callsTo>;
  const undo = [];
  const rackOf = async (host) => (await service.resolve([host])).racks[0];

  beforeAll(async () => {
    const server = await start(SETTINGS);
    service = callsTo(server);
    const removeWebhook = await addWebhook(server.url);
    const putBack = (list, rows, ...fields) => {
      const old = rows.map((row) =>
        Object.fromEntries(["id", ...fields].map((field) => [field, row[field]?.id ?? row[field]])),
      );
      return () => api("PATCH", `${list}/`, old);
    };
    undo.push(
      removeWebhook,
      server.close,
      putBack("dcim/devices", await find("dcim/devices", "rack_id=3"), "rack", "position"),
      putBack("dcim/racks", await find("dcim/racks", "id=5"), "name"),
    );
    expect(await rackOf("dn0081")).toBe("/FRA1/Hall%201/R03");
  });
  afterAll(async () => {
    for (const step of undo) await step();
  });

  async function expectToShow(what, edit, host, rack) {
    await finishJobs();
    await edit();
    const began = performance.now();
    await expect.poll(() => rackOf(host), PATIENTLY).toBe(rack);
    const seconds = (performance.now() - began) / 1000;
    console.log(`${what} showed in ${name} after ${seconds.toFixed(1)} s`);
    expect(seconds).toBeLessThan(15);
  }

  test("shows a move within 15 s", async () => {
    const move = () => api("PATCH", "dcim/devices/81/", { rack: 4, position: 50 });
    await expectToShow("A move", move, "10.1.3.1", "/FRA1/Hall%201/R04");
  });

  test("shows a rack's new name within 15 s", async () => {
    const rename = () => api("PATCH", "dcim/racks/5/", { name: "Renamed" });
    await expectToShow("A rename", rename, "dn0161.example.com", "/FRA1/Hall%201/Renamed");
  });

  test("answers every lookup during a bulk edit, and reads NetBox less often than it is called", async () => {
    const reads = async () => (await service.json("/v1/status")).counters.sourceCalls;
    const [readsBefore, queueBefore] = [await reads(), await finishJobs()];
    const statuses = [];
    let isDone = false;
    onTestFinished(() => {
      isDone = true;
    });
    const lookingUp = (async () => {
      for (; !isDone; await sleep(100)) statuses.push((await service.resolve(["dn0001", "dn0100"])).status);
    })();

    const ids = Array.from({ length: 40 }, (_, index) => 81 + index);
    await api(
      "PATCH",
      "dcim/devices/",
      ids.map((id) => ({ id, rack: 6, position: null })),
    );
    const queue = await finishJobs();
    const racks = async () =>
      new Set((await service.resolve(ids.map((id) => `dn${`${id}`.padStart(4, "0")}`))).racks);
    await expect.poll(racks, PATIENTLY).toEqual(new Set(["/FRA1/Hall%201/R06"]));
    isDone = true;
    await lookingUp;

    const readCount = (await reads()) - readsBefore;
    console.log(`40 webhooks to ${name}: ${readCount} reads of NetBox, ${statuses.length} lookups`);
    // A webhook that gets no 2xx is a failed job.
    expect(queue.failed_jobs).toBe(queueBefore.failed_jobs);
    expect(queue.finished_jobs - queueBefore.finished_jobs).toBeGreaterThanOrEqual(40);
    expect(new Set(statuses)).toEqual(new Set([200]));
    expect(readCount).toBeLessThan(10);
  });
});
