import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startWorker } from "../support/worker.ts";
import { load, netbox, readModels } from "./rig/client.ts";
import { defaultPaths, differences, expectedAnswers, pathOf } from "./rig/expected.ts";

const FEW = "/api/dcim/devices/?tag=few";
const hasTag = (tag) => (claim) => claim.tags.includes(tag);
const messages = (map) => map.problems.map(({ message }) => message);

let models: Awaited<ReturnType<typeof readModels>>;
beforeAll(async () => {
  models = await readModels();
});

describe("the whole inventory", () => {
  let map: Awaited<ReturnType<typeof load>>;
  beforeAll(async () => {
    map = await load();
  });

  test("has no difference from NetBox's models", () => {
    const expected = expectedAnswers(models);
    console.log(`${models.devices} devices; ${Object.keys(models.claims).length} names and addresses`);
    expect([models.devices > 2900, expected.size > 17_000]).toEqual([true, true]);
    expect(differences(map, expected)).toEqual([]);
  });

  const [A, B] = ["/FRA1/Hall%201/R01", "/FRA1/Hall%201/R02"];
  test.each([
    ["blade1", A],
    ["blade8", A],
    ["vm-on-blade.example.com", A],
    ["natted.example.com", A],
    ["192.0.2.1", A],
    ["10.52.0.2", B],
    ["zrh1", "/Zürich%2FSüd/-/A%2F7%20(100%25)"],
    ["replaced", A],
    ["successor", A],
    ["virtualised", A],
    ["10.53.1.2", A],
    ["heir.example.com", A],
    ["dn0013", A],
    ["in-transit", null],
    ["stack1", null],
    ["shelf", null],
    ["vm300", null],
    ["gw.example.com", null],
    ["twin", { fault: expect.stringMatching(/^device \d+: "twin" is in .* at device \d+$/) }],
    ["both-planned", { fault: expect.any(String) }],
  ])("%s is in %j", (key, place) => {
    expect(map.placeOf(key)).toEqual(place);
  });

  test("pairs a host's names and addresses, but joins no two hosts by an address that they share", () => {
    const machines = (...keys) => new Set(keys.map((key) => map.machineOf(key))).size;
    expect(machines("dn0004", "dn0004.example.com", "10.1.1.4", "10.101.1.4", "2001:db8:1:1::4")).toBe(1);
    expect(machines("vm-on-blade", "10.61.1.2", "blade1")).toBe(2);
    expect(machines("lb1", "lb3", "10.55.0.101")).toBe(3);
  });

  test("names what is no host name", () => {
    expect(messages(map)).toContainEqual(
      expect.stringMatching(/^device \d+: "PDU left" is not a host name$/),
    );
  });

  test("is the same through a deployed Worker", async () => {
    const settings = { SOURCE: "netbox", SOURCE_URL: netbox.url, SOURCE_TOKEN: netbox.tokens.reader };
    const worker = await startWorker({ ...settings, PUBLIC_READ: "true", SOURCE_TIMEOUT_MS: "25000" });
    onTestFinished(() => worker.close());
    const expected = [...expectedAnswers(models)].filter(([, answer]) => answer !== "failed");
    const body = JSON.stringify({ hosts: expected.map(([key]) => key) });
    const reply = await fetch(`${worker.url}/v1/resolve`, { method: "POST", body });
    expect((await reply.json()).racks).toEqual(expected.map(([, rack]) => rack));
    expect(await (await fetch(`${worker.url}/v1/status`)).text()).not.toContain(netbox.tokens.reader);
  });
});

describe("filters", () => {
  test.each([
    ["status=active&tag=hadoop", (claim) => claim.status === "active" && hasTag("hadoop")(claim)],
    ["site=ams1&site=zrh", ({ site }) => ["ams1", "zrh"].includes(site)],
    ["site=nyc1&cf_feed=A", ({ site, feed }) => site === "nyc1" && feed === "A"],
    ["tag=few", hasTag("few")],
    ["filter=few", hasTag("few")],
  ])("?%s gives those devices, in the racks that they have without it", async (query, isListed) => {
    const map = await load({ path: `/?${query}` });
    expect(differences(map, expectedAnswers(models, { isListed }))).toEqual([]);
    expect(messages(map).filter((message) => message.includes("ignores"))).toEqual([]);
  });

  test("a few devices are read without the rest of the addresses", async () => {
    let rows = 0;
    const counting = async (url, init) => {
      const response = await fetch(url, { ...init, headers: [...init.headers, ["connection", "close"]] });
      if (url.includes("ip-addresses")) rows += (await response.clone().json()).results?.length ?? 0;
      return response;
    };
    expect((await load({ path: FEW, fetch: counting })).placeOf("vm002.example.com")).toMatch(/R01$/);
    expect(rows).toBeLessThan(200);
  });

  test.each(["noRacks", "amsRacks"])("a hidden namesake still counts with the token %s", async (user) => {
    const map = await load({ path: FEW, token: netbox.tokens[user] });
    expect(differences(map, expectedAnswers(models, { isListed: hasTag("few") }))).toEqual([]);
    expect(map.placeOf("in-newer-x1")).toMatch(/^\/AMS1\/-\/X1~\d+$/);
    expect(messages(map)).toContainEqual(expect.stringContaining("let SOURCE_TOKEN view racks"));
  });

  test("those that NetBox ignores are named, and no others", async () => {
    const ignored = "stauts=active&status__ne=x&cf_fede=A&nmae__n=x&is_full_depth__n=true&console_ports=no";
    const known =
      "status__n=failed&name__nic=zz&id__gt=0&q=a&has_oob_ip=False&serial__empty=true&" +
      "created__gte=2020-01-01&role=worker";
    const map = await load({ path: `${FEW}&${ignored}&${known}` });
    const named = messages(map).flatMap((message) => /ignores the filter "(\w+)"/.exec(message)?.[1] ?? []);
    expect(named).toEqual([...new URLSearchParams(ignored).keys()]);
  });
});

describe("RACK_PATH", () => {
  test.each([
    ["/{site}/{rack.facility_id}", (rack) => rack.facilityId && pathOf(rack.site, rack.facilityId)],
    ["/{site.region}/{location.parent}/{rack}", (rack) => pathOf(rack.region, rack.building, rack.name)],
    [
      "/{custom_fields.feed}/{Rack.custom_fields.power_zone}",
      (rack, { feed }) => rack.powerZone && pathOf(feed, rack.powerZone),
    ],
  ])("%s gives what the models hold", async (rackPath, pathFor) => {
    const map = await load({ path: "/?site=fra1&site=zrh", token: netbox.tokens.admin, rackPath });
    const isListed = ({ site }) => ["fra1", "zrh"].includes(site);
    expect(differences(map, expectedAnswers(models, { isListed, pathFor }))).toEqual([]);
  });

  test.each([
    ["/{Site.slug}-{status}/{tenant}/{device_type}", "/fra1-active/-/blade"],
    ["/{site.region.parent.slug}/{rack.location.parent}", "/europe/Building%20A"],
    ["/{config_context.ntp0.0}", "/ntp0.example.com"],
  ])("%s puts a blade in %s", async (rackPath, rack) => {
    expect((await load({ path: FEW, token: netbox.tokens.admin, rackPath })).placeOf("blade1")).toBe(rack);
  });

  test.each([
    ["/{stie}/{rack}", 'RACK_PATH names "stie", which no device has', "admin"],
    ["/{rack.facility}", 'RACK_PATH names "rack.facility", which no device has', "admin"],
    ["/{location.parnet}/{rack}", 'RACK_PATH names "location.parnet", which no device has', "admin"],
    ["/{custom_fields.fede}/{rack}", '"custom_fields.fede", which no device has', "admin"],
    ["/{tags}/{rack}", '"tags", which no device has', "admin"],
    ["/{location.parent}/{rack}", /"location.parent", so SOURCE_TOKEN .* dcim\/locations$/, "reader"],
    ["/{rack.facility_id}", /"rack.facility_id", so SOURCE_TOKEN .* dcim\/racks$/, "amsRacks"],
  ])("%s is refused: %s", async (rackPath, cause, user) => {
    await expect(load({ path: FEW, token: netbox.tokens[user], rackPath })).rejects.toThrow(cause);
  });

  test.each([
    ["/{site}/{rack.facility_id}", /field that is empty for 3 racked devices/],
    ["/{site}/{rack}", /makes racks \d+ and \d+ one rack, "\/AMS1\/X1"/],
  ])("%s warns of a likely mistake", async (rackPath, warning) => {
    const map = await load({ path: "/?name__isw=in-&name__isw=blade&status=active", rackPath });
    expect(messages(map)).toContainEqual(expect.stringMatching(warning));
  });
});

describe("settings", () => {
  const only = "?name=dn0001";

  test.each([
    only,
    `/api${only}`,
    `/api/dcim/devices${only}`,
    `/api/dcim/devices/${only}&limit=1&offset=7&start=2&brief=1&fields=id&ordering=-name`,
    `/dcim/devices/${only}&q=&per_page=25&page=2&sort=name`,
  ])("takes the URL %s", async (path) => {
    const map = await load({ path });
    expect([map.placeOf("10.1.1.1"), map.size, map.problems]).toEqual([
      defaultPaths(models.racks).get(1),
      5,
      [],
    ]);
  });

  const { v1, reader, devicesOnly } = netbox.tokens;
  test.each([
    ["of the old kind", { token: v1 }],
    ["with its scheme", { token: `Token ${v1}` }],
    ["with a line end", { token: `Bearer ${reader}\n` }],
    ["in a header of the user's own", { token: "other", headers: { Authorization: `Token ${v1}` } }],
  ])("takes a token %s", async (_, options) => {
    expect((await load({ path: only, ...options })).size).toBe(5);
  });

  test.each([
    [{ token: undefined }, "403 (Authentication credentials were not provided.): SOURCE_TOKEN"],
    [{ token: "nbt_aaaaaaaaaaaa.wrong" }, "403 (Invalid v2 token): SOURCE_TOKEN"],
    [{ path: only, token: devicesOnly }, /^virtualization.* 403 \(You do not have permission/],
    [{ path: "/?site=FRA1" }, "400 (site: Select a valid choice. FRA1 is not one of the available choices.)"],
    [{ path: "/api/dcim/racks/" }, "404: SOURCE_URL should be"],
    [{ path: "/?name=nobody" }, "lists no devices"],
  ])("says what is wrong (%#)", async (options, cause) => {
    await expect(load(options)).rejects.toThrow(cause);
  });
});
