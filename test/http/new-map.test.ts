import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { callsTo, eventsOf, manyHosts, startMapServer, tableOf } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";

const NAMES = manyHosts(1000).map(([host]) => host);
const RACKS = NAMES.map((_, index) => `/dc${index % 2}/r${index % 50}`);
const ROWS = NAMES.map((host, index) => `${host},dc${index % 2},r${index % 50}`);
const csv = (rows, header = "Name,Site,Rack") => `${[header, ...rows].join("\n")}\n`;
const GOOD = csv(ROWS);
const HALF = csv(ROWS.slice(0, 500));
const ONE_MOVED = GOOD.replace("dn0.example.com,dc0,r0", "dn0.example.com,dc0,r2");

let source;
let worker;
let api;
let serveText;
let goodVersion;
beforeAll(async () => {
  source = await startMapServer(GOOD);
  serveText = source.handle;
  // Each lookup of an unlisted host rereads the source. KV is left out, since it takes one write a second.
  worker = await startWorker({ ...source.settings, UNKNOWN_TTL_SECONDS: "0" }, { kvNamespaces: [] });
  api = callsTo(worker);
});
afterAll(() => Promise.all([worker.close(), source.close()]));

async function putInService(text) {
  Object.assign(source, { text, handle: serveText });
  const first = await api.reload({ all: true });
  const reply = first.status === 409 ? await api.reload({ accept: first.version }) : first;
  expect(reply.status).toBe(200);
  return reply.headers.get("rackmap-version");
}

beforeEach(async () => {
  goodVersion = await putInService(GOOD);
});

async function expectGoodMapServed() {
  const reply = await api.resolve(NAMES);
  expect([reply.status, reply.racks, reply.headers.get("rackmap-version")]).toEqual([
    200,
    RACKS,
    goodVersion,
  ]);
}

describe.each([
  ["cut in half", HALF, 409],
  ["of one line", csv(ROWS.slice(0, 1)), 409],
  ["with most racks blank", csv(ROWS.map((row, index) => (index < 10 ? row : row.replace(/\w+$/, "")))), 409],
  ["with every rack blank", csv(ROWS.map((row) => row.replace(/\w+$/, ""))), 503],
  ["whose Site column is renamed", csv(ROWS, "Name,Campus code,Rack"), 409],
  ["that is a job's receipt", '{"job":"/jobs/123","state":"pending"}', expect.toBeOneOf([409, 503])],
  ["with a broken quote", GOOD.replace("dn7.", '"dn7.'), 503],
  ["that is empty", "", 503],
])("a map %s", (_, text, reloadStatus) => {
  test("fails an unlisted host's lookup, is logged, and is not served", async () => {
    source.text = text;
    const logged = eventsOf(worker).length;
    expect(await api.resolve(["unlisted"])).toMatchObject({ status: 503, failed: ["unlisted"] });
    await expectGoodMapServed();
    await vi.waitFor(() =>
      expect(eventsOf(worker).slice(logged)).toContainEqual(
        expect.objectContaining({ event: expect.stringMatching(/held|source_failure/) }),
      ),
    );
  });

  test("fails a reload, which drops nothing", async () => {
    source.text = text;
    for (const request of [{ all: true }, { hosts: [NAMES[999]] }]) {
      expect((await api.reload(request)).status).toEqual(reloadStatus);
      await expectGoodMapServed();
    }
  });
});

test.each([
  ["is down", (_, response) => response.writeHead(502).end(), /answered 502/],
  [
    "breaks off inside its gzip",
    (request) =>
      request.socket.end(
        Buffer.concat([
          Buffer.from("HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\nconnection: close\r\n\r\n"),
          gzipSync(ONE_MOVED).subarray(0, -30),
        ]),
      ),
    /cut off/,
  ],
])("when the source %s, a reload fails with the cause, and drops nothing", async (_, handle, cause) => {
  source.handle = handle;
  const reply = await api.reload({ all: true });
  expect(reply).toMatchObject({ status: 503, detail: expect.stringMatching(cause) });
  expect(Number(reply.headers.get("retry-after"))).toBeGreaterThan(0);
  await expectGoodMapServed();
  expect((await api.json("/v1/status")).map.error).toMatch(cause);
});

test("force drops entries although the source is down, and a table without them is refused", async () => {
  source.handle = (_, response) => response.writeHead(502).end();
  expect((await api.reload({ hosts: [NAMES[0]], force: true })).status).toBe(200);
  expect(await api.resolve(NAMES.slice(0, 2))).toMatchObject({ status: 503, racks: [null, RACKS[1]] });
  expect((await api.send("/v1/switch-map?format=text")).status).toBe(503);
  expect((await api.send("/v1/switch-map")).headers.get("rackmap-complete")).toBe("false");
  expect((await api.reload({ all: true, force: true })).status).toBe(200);
  expect((await api.resolve([NAMES[1]])).status).toBe(503);
  expect((await fetch(`${worker.url}/readyz`)).status).toBe(503);
});

test("accept takes the held map and no other, and each step logs its versions and counts", async () => {
  source.text = HALF;
  const held = await api.reload({ all: true });
  const counts = { added: 0, removed: 500, moved: 0, failed: 0 };
  expect(held).toMatchObject({ status: 409, counts, detail: expect.stringContaining(held.version) });
  expect((await api.json("/v1/status")).map).toMatchObject({
    version: goodVersion,
    held: { version: held.version, ...counts },
  });
  expect(await (await api.send("/metrics")).text()).toContain("\nrackmap_map_held 1\n");
  expect((await api.reload({ all: true, force: false, accept: "another" })).status).toBe(409);
  source.text = csv(ROWS.slice(0, 499));
  expect((await api.reload({ all: true, accept: held.version })).status).toBe(409);
  await expectGoodMapServed();

  source.text = HALF;
  expect((await api.reload({ all: true, accept: held.version })).headers.get("rackmap-version")).toBe(
    held.version,
  );
  expect((await api.resolve([NAMES[999]])).unknown).toEqual([NAMES[999]]);
  expect((await api.json("/v1/status")).map.held).toBeUndefined();
  await vi.waitFor(() => {
    const events = eventsOf(worker).filter(({ version }) => version === held.version);
    expect(events).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ event: "map_held", ...counts }),
        expect.objectContaining({ event: "map_changed", ...counts }),
        expect.objectContaining({ event: "reload" }),
      ]),
    );
  });
});

test("the version follows the content, not the format or the order, and every reply carries it", async () => {
  const table = tableOf(NAMES.map((host, index) => [host, RACKS[index]]).reverse());
  expect(await putInService(table)).toBe(goodVersion);
  const blocks = [{ name: "blk_1", hosts: [NAMES[0]] }];
  const replies = [
    ...[
      "/v1/resolve?host=a",
      "/v1/resolve?host=a&strict=true",
      "/v1/switch-map",
      "/v1/topology",
      "/v1/status",
    ].map((path) => api.json(path)),
    api.json("/v1/placement", { blocks }),
    api.reload({ all: true }),
  ];
  for (const { headers } of await Promise.all(replies))
    expect(headers.get("rackmap-version")).toBe(goodVersion);
  expect(await putInService(ONE_MOVED)).not.toBe(goodVersion);
});

const cluster = manyHosts(600).map(([host], index) => [host, `/dc1/r${Math.floor(index / 40)}`]);
test.each([
  [
    "a rack of 40 moves among 600 hosts",
    cluster,
    cluster.map(([host, rack]) => [host, rack.replace(/r0$/, "r99")]),
  ],
  ["300 hosts are added", cluster, [...cluster, ...manyHosts(300, "new")]],
  ["a five-host map is edited", cluster.slice(0, 5), manyHosts(3).map(([host]) => [host, "/dc2/r7"])],
])("an ordinary day is not held: %s", async (_, before, after) => {
  await putInService(tableOf(before));
  source.text = tableOf(after);
  expect((await api.reload({ all: true })).status).toBe(200);
  expect((await api.resolve(after.map(([host]) => host))).racks).toEqual(after.map(([, rack]) => rack));
});

/** Makes the source answer with its text of the moment, but only once the returned function is called. */
function stallSource() {
  const gate = Promise.withResolvers();
  source.requests.length = 0;
  source.handle = (_, response) => {
    const { text } = source;
    gate.promise.then(() => response.end(text));
  };
  return gate.resolve;
}

test("twenty overlapping reloads make two reads, and lookups go on meanwhile", async () => {
  const release = stallSource();
  const first = api.reload({ all: true });
  await vi.waitFor(() => expect(source.requests).toHaveLength(1));
  source.text = ONE_MOVED;
  const reloads = Array.from({ length: 19 }, () => api.reload({ all: true }));
  await expectGoodMapServed();
  expect(source.requests).toHaveLength(1);
  release();
  expect((await Promise.all([first, ...reloads])).map(({ status }) => status)).toEqual(Array(20).fill(200));
  expect(source.requests).toHaveLength(2);
  expect((await api.resolve([NAMES[0]])).racks).toEqual(["/dc0/r2"]);
});

test("a burst of refreshes is answered at once, whatever their bodies, and the change is taken soon", async () => {
  const release = stallSource();
  source.text = ONE_MOVED;
  const webhook = {
    method: "POST",
    body: "<event/>",
    headers: { "content-type": "text/xml", "content-encoding": "br" },
  };
  for (let call = 0; call < 20; call++) expect((await api.send("/v1/refresh", webhook)).status).toBe(202);
  await expectGoodMapServed();
  release();
  await vi.waitFor(async () => expect((await api.resolve([NAMES[0]])).racks).toEqual(["/dc0/r2"]), 10_000);
  expect(source.requests.length).toBeLessThanOrEqual(2);
  const asReader = { method: "POST", headers: { authorization: "Bearer read-secret" } };
  expect((await api.send("/v1/refresh", asReader)).status).toBe(403);
});

test.each(["wait=0", 'respond-async, Wait="0.1"'])(
  "Prefer: %s answers with what there is",
  async (prefer) => {
    const release = stallSource();
    const response = await api.send(`/v1/resolve?host=${NAMES[0]},unlisted`, { headers: { prefer } });
    expect(await response.json()).toMatchObject({ status: 503, racks: [RACKS[0], null], sourceDown: false });
    release();
  },
);

test("each call to the source names rackmap", () => {
  expect(source.requests.at(-1).headers["user-agent"]).toMatch(/^rackmap/);
});
