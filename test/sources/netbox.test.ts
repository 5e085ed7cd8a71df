import { describe, expect, onTestFinished, test } from "vitest";
import { netboxSource } from "../../src/sources/netbox.ts";
import { address, device, fleet, startNetbox, TOKENS, virtualMachine } from "../support/netbox.ts";
import { startWorker } from "../support/worker.ts";

async function serve(inventory) {
  const netbox = await startNetbox(inventory);
  onTestFinished(() => netbox.close());
  return netbox;
}

async function load(netbox, { path = "", ...options } = {}) {
  const source = netboxSource({ url: netbox.url + path, token: TOKENS.v1, ...options });
  return (await source.list({ signal: AbortSignal.timeout(25_000) })).map;
}

const answers = (map) => Object.fromEntries(map.entries());
const offsetOf = (url) => Number(url.searchParams.get("offset"));
const inventory = () => ({
  devices: [
    device(1, "DN1", { location: "Hall A", rack: [1, "r1"], primary: "10.0.0.1/24" }),
    device(2, "dn2", { site: "dc2", rack: [2, "A/7"], custom_fields: { feed: "east" } }),
    device(3, "spare"),
    device(4, "PDU left", { location: "Hall A", rack: [1, "r1"], primary: "10.0.0.4/24" }),
    device(5, null, { location: "Hall A", rack: [1, "r1"] }),
  ],
  virtualMachines: [virtualMachine(1, "vm1", 2), virtualMachine(2, "floating")],
  addresses: [
    address(1, "10.0.0.1/24", { device: 1 }),
    address(2, "2001:DB8:0::1/64", { device: 1 }, "dn1.example.com"),
    address(3, "10.2.0.1/24", { virtualMachine: 1 }),
    address(4, "10.3.0.1/24"),
  ],
});

test("finds devices by name, every address and DNS name, and virtual machines through their device", async () => {
  const map = await load(await serve(inventory()));
  expect(answers(map)).toEqual({
    dn1: "/dc1/Hall%20A/r1",
    "10.0.0.1": "/dc1/Hall%20A/r1",
    "2001:db8::1": "/dc1/Hall%20A/r1",
    "dn1.example.com": "/dc1/Hall%20A/r1",
    dn2: "/dc2/-/A%2F7",
    spare: null,
    "10.0.0.4": "/dc1/Hall%20A/r1",
    vm1: "/dc2/-/A%2F7",
    "10.2.0.1": "/dc2/-/A%2F7",
  });
  expect(map.withPairs(["dn1"])).toEqual(["dn1", "10.0.0.1", "2001:db8::1", "dn1.example.com"]);
  expect(map.withPairs(["vm1"])).toEqual(["vm1", "10.2.0.1"]);
  expect(map.problems).toEqual([{ severity: "warning", message: 'device 4: "PDU left" is not a host name' }]);
});

test.each([
  "",
  "/",
  "/api",
  "/api/",
  "/api/dcim/devices/",
  "/api/dcim/devices",
  "/dcim/devices/?q=&per_page=25",
])("takes the URL /netbox%s", async (path) => {
  const netbox = await serve({ ...inventory(), base: "/netbox" });
  expect((await load(netbox, { path: `/netbox${path}` })).size).toBe(9);
});

test("keeps the URL's filters, and drops its paging", async () => {
  const path = "/api/dcim/devices/?site=dc2&site=dc3&limit=1&offset=7&start=2&brief=1&fields=id";
  const map = await load(await serve(inventory()), { path });
  expect(Object.keys(answers(map))).toEqual(["dn2", "vm1", "10.2.0.1"]);
});

test.each([TOKENS.v1, TOKENS.v2, `Token ${TOKENS.v1}`, `Bearer ${TOKENS.v2}\n`])(
  "takes the token %j",
  async (token) => {
    expect((await load(await serve(inventory()), { token })).size).toBe(9);
  },
);

test("an Authorization header of the user's own replaces the token's", async () => {
  const headers = { Authorization: `Token ${TOKENS.v1}` };
  expect((await load(await serve(inventory()), { token: "other", headers })).size).toBe(9);
});

test.each([
  ["/{site}/{rack}", "/dc2/A%2F7"],
  ["/{Site.slug}-{status}/{tenant}/{rack.id}", "/dc2-active/-/2"],
  ["/{custom_fields.feed}", "/east"],
])("builds racks by %s", async (rackPath, rack) => {
  expect(answers(await load(await serve(inventory()), { rackPath })).dn2).toBe(rack);
});

test("keeps two racks of one path apart", async () => {
  const devices = [device(1, "a", { rack: [9, "r1"] }), device(2, "b", { rack: [4, "r1"] })];
  expect(answers(await load(await serve({ devices })))).toEqual({ a: "/dc1/-/r1~9", b: "/dc1/-/r1" });
});

test("a name or address in two racks is failed, and joins no two machines", async () => {
  const devices = [
    device(1, "twin", { rack: [1, "r1"], primary: "10.0.0.1/8" }),
    device(2, "twin", { rack: [2, "r2"], primary: "10.0.0.2/8" }),
    device(3, "lb1", { rack: [1, "r1"] }),
    device(4, "lb2", { rack: [1, "r1"] }),
  ];
  const addresses = [address(1, "10.0.0.9/8", { device: 3 }), address(2, "10.0.0.9/8", { device: 4 })];
  const map = await load(await serve({ devices, addresses }));
  expect(answers(map)).toMatchObject({
    twin: { fault: 'device 2: "twin" is in "/dc1/-/r2" here and in "/dc1/-/r1" at device 1' },
    "10.0.0.1": "/dc1/-/r1",
    "10.0.0.2": "/dc1/-/r2",
    "10.0.0.9": "/dc1/-/r1",
  });
  expect(map.withPairs(["10.0.0.1", "lb1"])).toEqual(["10.0.0.1", "lb1"]);
});

describe("every page or an error", () => {
  test.each([1, 2, 7, 19, 20, 21])("with pages capped at %i", async (maxPageSize) => {
    expect((await load(await serve({ ...fleet(20), maxPageSize }))).size).toBe(80);
  });

  /** Deletes the first device and adds one at the end, which keeps the count and shifts every page. */
  const shift = (devices) => {
    devices.push(device(devices.at(-1).id + 1, `dn${devices.at(-1).id + 1}`));
    devices.shift();
  };

  test("a list that shifts once is read again", async () => {
    const { devices } = fleet(20);
    const netbox = await serve({ devices, maxPageSize: 5 });
    netbox.before = (url) => void (offsetOf(url) > 0 && devices[0].id === 1 && shift(devices));
    const names = Object.keys(answers(await load(netbox))).filter((key) => key.startsWith("dn"));
    expect(names).toEqual(devices.map(({ name }) => name));
  });

  test("a list that keeps shifting is an error", async () => {
    const { devices } = fleet(20);
    const netbox = await serve({ devices, maxPageSize: 5 });
    netbox.before = () => shift(devices);
    await expect(load(netbox)).rejects.toThrow("dcim/devices lost or repeated rows");
  });

  test.each([
    ["a 500", (response) => response.writeHead(500).end("oops"), "answered 500"],
    ["a 429", (response) => response.writeHead(429).end(), "answered 429"],
    ["a login page", (response) => response.end("<html>Log in</html>"), "is not JSON"],
    ["an empty page", (response) => response.end('{"count":20,"results":[]}'), "lost or repeated rows"],
    ["another shape", (response) => response.end('{"count":20,"results":[{"id":5}]}'), "see results.0.name"],
    ["a cut-off reply", (response) => response.write('{"count"', () => response.destroy()), "cut off"],
    ["a hang", () => {}, "no whole answer within 500 ms"],
  ])("%s on a later page", async (_, fault, cause) => {
    const netbox = await serve({ ...fleet(20), maxPageSize: 5 });
    netbox.before = (url, response) => {
      if (offsetOf(url) > 10) fault(response);
      return offsetOf(url) > 10;
    };
    await expect(load(netbox, { timeoutMs: 500 })).rejects.toThrow(cause);
  });

  test("a list that the token may not view", async () => {
    const netbox = await serve(inventory());
    netbox.before = (url, response) => url.pathname.includes("ipam") && response.writeHead(403).end();
    await expect(load(netbox)).rejects.toThrow(/^ipam\/ip-addresses at .* answered 403: SOURCE_TOKEN/);
  });

  test.each([
    [{ token: undefined }, "SOURCE_TOKEN"],
    [{ path: "/api/dcim/racks/" }, "SOURCE_URL should be"],
    [{ path: "/?site=nowhere" }, "lists no devices"],
    [{ rackPath: "/{stie}/{rack}" }, 'RACK_PATH names "stie"'],
  ])("the setting %j", async (options, cause) => {
    await expect(load(await serve(inventory()), options)).rejects.toThrow(cause);
  });
});

test("the Worker serves 10,000 devices, read in 33 calls", async () => {
  const netbox = await serve(fleet(10_000));
  const worker = await startWorker({
    SOURCE: "netbox",
    SOURCE_URL: netbox.url,
    SOURCE_TOKEN: TOKENS.v2,
    PUBLIC_READ: "true",
  });
  onTestFinished(() => worker.close());
  const reply = await fetch(`${worker.url}/v1/resolve?host=dn1,10.1.39.16,dn41.example.com,laptop`);
  expect(await reply.json()).toEqual({
    racks: ["/dc1/-/r1", "/dc1/-/r250", "/dc1/-/r2", "/default/default/default-rack"],
    unknown: ["laptop"],
    stale: [],
  });
  expect(netbox.requests).toHaveLength(33);
  expect(await (await fetch(`${worker.url}/v1/status`)).text()).not.toContain(TOKENS.v2);
});
