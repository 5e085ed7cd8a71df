import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkRackTemplate } from "../../src/formats/rack-template.ts";
import { readMap } from "../../src/formats/read-map.ts";
import { MAP_FORMATS, writeMap } from "../../src/formats/write-map.ts";
import { hostKey } from "../../src/topology/host-key.ts";
import { MapError } from "../../src/topology/map-error.ts";
import { RackMap } from "../../src/topology/rack-map.ts";
import { subnetKey } from "../../src/topology/subnets.ts";

const SEEDED = { seed: 20_270_102, numRuns: 200 };
const bytes = (text) => new TextEncoder().encode(text);
const read = async (text, rackPath) => (await readMap([bytes(text)], { rackPath })).map;
const answers = async (text, rackPath) => Object.fromEntries((await read(text, rackPath)).entries());
const problems = async (text) => {
  const { map, notes } = await readMap([bytes(text)]);
  return [...map.problems, ...notes].map(({ line, message }) => `${line}: ${message}`);
};
const failed = (line, cause = "") => ({
  fault: expect.stringMatching(new RegExp(`^line ${line}: .*${cause}`)),
});
const xml = (...nodes) =>
  `<topology>\n${nodes.map(([name, rack]) => `<node name="${name}" rack="${rack}"/>\n`).join("")}</topology>`;
const nodeList = (labels, more = {}) =>
  JSON.stringify({ apiVersion: "v1", items: [{ kind: "Node", metadata: { name: "n1", labels } }], ...more });

describe("tables", () => {
  test.each([
    ["dn1 /r1\ndn1 /r2", { dn1: "/r2" }],
    ["DN1.:50010\t r1/ # moved\n010.0.0.1 '/r2'", { dn1: "/r1", "10.0.0.1": "/r2" }],
    ["Racks of cluster A\nHost Rack\n---- ----\ndn1 /r1", { dn1: "/r1" }],
    ["# columns: ip, name, rack\nmaster /east", { master: "/east" }],
    [
      "Master rack1\n10.0.0.1 east\n10.0.0.2 east",
      { master: "/rack1", "10.0.0.1": "/east", "10.0.0.2": "/east" },
    ],
    [
      "dn1 10.0.0.1 /r1\n10.0.0.2/24 dn2 r2",
      { dn1: "/r1", "10.0.0.1": "/r1", dn2: "/r2", "10.0.0.2": "/r2" },
    ],
    [
      "dn1 /default-rack\ndn2 /default/default\ndn3 /default/r1",
      { dn1: null, dn2: null, dn3: "/default/r1" },
    ],
    ["dn1 /r1\n\ufeffdn2\u00a0/salle-é", { dn1: "/r1", dn2: "/salle-é" }],
    [`${"# licence\n".repeat(20_000)}__proto__ /r1`, { ["__proto__"]: "/r1" }],
  ])("reads case %#", async (text, expected) => {
    expect(await answers(text)).toEqual(expected);
  });

  test.each([
    ["dn2", "dn2", "missing"],
    ["dn2 /", "dn2", "empty segment"],
    ["dn2 /a//b", "dn2", "empty segment"],
    ["dn2 /rack 2", "dn2", "white space"],
    ["10.0.0.2 Rack 2", "10.0.0.2", "not one rack"],
    ["10.0.0.2 Row A", "10.0.0.2", "not one rack"],
    ["dn2,/r2", "dn2", "not a host name"],
    ["dn2=/r2", "dn2", "not a host name"],
    ["dn2: /r2", "dn2", "not a host name"],
    ["dn2/r2", "dn2", "not a host name"],
    ["dn2 10.0.0.2", "dn2", "missing"],
    ["dn2 dn2.example.com /r2", "dn2.example.com", "not one rack"],
    ["10.0.0.2 dn2 /r2 extra", "dn2", "white space"],
    ["dn2 /salle-\ufffd", "dn2", "UTF-8"],
  ])("%j fails its host alone", async (line, host, cause) => {
    expect(await answers(`dn1 /r1\n${line}\ndn3 /r3`)).toMatchObject({
      dn1: "/r1",
      [host]: failed(2, cause),
      dn3: "/r3",
    });
  });

  test("the longest subnet answers, after a host's own entry", async () => {
    const map = await read(
      "10.0.0.0/8 /a\n10.1.2.0/24 /b\n10.1.2.3 /c\n10.1.2.4 /default-rack\n2001:db8::/32 /d",
    );
    const hosts = ["10.9.9.9", "10.1.2.9", "10.1.2.3", "10.1.2.4", "2001:db8::1", "11.0.0.1"];
    expect(hosts.map((host) => map.placeAt(map.match(host)))).toEqual(["/a", "/b", "/c", null, "/d", null]);
  });

  test.each([
    ["dn3 /r3 # new", "trailing comment"],
    ["dn3 /r3#new", "part of the rack"],
    ["dn3 r3", "leading slash"],
    ["dn1 /r1", "listed already (line 1)"],
    ["dn1 /r2", "the last wins"],
    ["10.0.0.3 dn3 /r3", "three columns"],
    ["2001:db8::3 /r3", "as Java prints it"],
    ["10.0.0.0/24 /r3", "no subnet rules"],
    ["10.0.0.256 /r3", "not a host name"],
  ])("%j is a problem of its line", async (line, words) => {
    const found = await problems(`dn1 /r1\ndn2 /r2\n${line}`);
    expect(found).toEqual([expect.stringContaining(words)]);
    expect(found[0]).toMatch(/^3: /);
  });

  test.each([
    ["10.0.0.1 dn1 /r1", "dn2"],
    ["10.0.0.1 /r1", "dn2.example.com"],
  ])("beside %j, an address and %j with no rack are failed", async (good, name) => {
    const missing = failed(2, "the rack is missing");
    expect(await answers(`${good}\n10.0.0.2 ${name}\n10.0.0.3 rack3\n10.0.0.4 /r4`)).toMatchObject({
      "10.0.0.2": missing,
      [name]: missing,
      "10.0.0.3": "/rack3",
    });
  });

  test("a rack of another depth is a warning, and for lint an error", async () => {
    const { map, notes } = await readMap([bytes("dn1 /r1\ndn2 /r2\ndn3 /dc1/r3\ndn4 /a/b/c\ndn4 /r1")]);
    expect(map.problems[0]).toMatchObject({
      severity: "warning",
      line: 3,
      message: expect.stringContaining("has depth 2"),
    });
    expect(notes).toEqual([{ severity: "error", message: expect.stringContaining("depths 1 and 2;") }]);
  });

  test("a line gets the same key whether or not it is plain", async () => {
    const host = fc.oneof(
      fc.domain(),
      fc.ipV4(),
      fc.stringMatching(/^[a-c0-2._-]{1,12}$/),
      fc.stringMatching(/^a[a.]{60,260}$/),
    );
    await fc.assert(
      fc.asyncProperty(host, async (name) => {
        const keys = Object.keys(await answers(`dn1 /r1\n${name} /r2`));
        expect(keys.filter((key) => key !== "dn1")).toEqual([hostKey(name)].filter(Boolean));
      }),
      SEEDED,
    );
  });

  test("keeps a hundred problems, errors first, quoted and short", async () => {
    const map = await read(`${"dn1 /r1\n".repeat(300)}\u001b[2J\u202e${"x".repeat(500)} /r1`);
    expect([map.problems.length, map.problemCount]).toEqual([100, 300]);
    expect(map.problems[0]).toMatchObject({ severity: "error", line: 301 });
    expect(map.problems[0].message).toMatch(/^"\\u001b\[2J\\u202ex{55}…" is not/);
  });
});

describe("sheets", () => {
  test.each([
    ['Inventory "2026;;\nsep=;\n\n HOST NAME ; Rack \n dn1 ; r1 \n;\nTotal;1', { dn1: "/r1" }],
    ['"ip_address"\t"Rack Name"\n10.0.0.1/24\tA/1 50%', { "10.0.0.1": "/A%2F1%2050%25" }],
    ["| host | rack |\n|---|---|\n| dn1 | /dc1/r1 |", { dn1: "/dc1/r1" }],
    [
      "Rack,Location,Site,Name\nr1,,a,dn1\nr1,,b,dn2\nr1,x,b,dn3",
      { dn1: "/a/-/r1", dn2: "/b/-/r1", dn3: "/b/x/r1" },
    ],
    ['host, rack\ndn1, "A 1"\ndn2,="007"\n# dn3,r3\nhost,rack', { dn1: "/A%201", dn2: "/007" }],
    ["#,host,rack\n1,dn1,e\u0301\u00a01\n#2,dn2,é 1", { dn1: "/é%201", dn2: "/é%201" }],
    ["host,rack\ndn1,\ndn2,N/A\ndn3,—\ndn4,r4", { dn1: null, dn2: null, dn3: null, dn4: "/r4" }],
    ['name,ip,rack\nPDU left,"10.0.0.1, 10.0.0.2",r1\nShelf 2,,r1', { "10.0.0.1": "/r1", "10.0.0.2": "/r1" }],
    ["Title\n\ufeffname,ip,rack\nTBD,10.0.0.1,r1", { "10.0.0.1": "/r1" }],
    ["ip,rack\n10.0.0.0/24,r1\n10.0.1.0/31,r2", { "10.0.0.0/24": "/r1", "10.0.1.0": "/r2" }],
    ["host,subnet,rack\ndn1,10.0.0.0/24,r1\n,10.1.0.0/24,r2", { dn1: "/r1", "10.1.0.0/24": "/r2" }],
  ])("reads %j", async (text, expected) => {
    expect(await answers(text)).toEqual(expected);
  });

  test.each(["dn2,a,r1,extra", "dn2,a", "dn2,#REF!,r1", 'dn2,a,"r1\ndn9,a,r9"'])(
    "%j fails its host",
    async (row) => {
      expect(await answers(`host,site,rack\n${row}\ndn3,a,r3`)).toEqual({ dn2: failed(2), dn3: "/a/r3" });
    },
  );

  test("counts lines through cells that span lines and blocks", async () => {
    const rows = Array.from({ length: 3000 }, (_, index) => `dn${index},r1,"${"note, note\n".repeat(9)}"\n`);
    const map = await read(`Title\nhost,rack,notes\n${rows.join("")}dn0,r2,`);
    expect([map.size, map.placeAt(map.slotOf("dn0"))]).toEqual([3000, failed(30_003, "line 3")]);
  });

  test("warns of a column that may belong in the rack", async () => {
    expect(await problems("host,Row,rack\ndn1,A,1")).toEqual([expect.stringContaining("RACK_PATH")]);
  });
});

describe("other formats", () => {
  test.each([
    [
      '[network_topology]\n; note\ndn1 = "/r1"\ndn2: /r2\n::1=/r3\n[other]\ndn4=/r4',
      { dn1: "/r1", dn2: "/r2", "::1": "/r3" },
    ],
    ["dn1=/r1\ndn2=\n", { dn1: "/r1", dn2: failed(2) }],
    [
      "10.0.0.1 = DC 1:r1 # old\n10.0.0.2=\\\n  a:b\n10.0.0.3=a",
      { "10.0.0.1": "/DC%201/r1", "10.0.0.2": "/a/b", "10.0.0.3": failed(4) },
    ],
    [
      "fe80::1=a:b\n10.0.0.1\\:7000=a:c\n10.0.0.2 a:d",
      { "fe80::1": "/a/b", "10.0.0.1": "/a/c", "10.0.0.2": "/a/d" },
    ],
    [
      "Rack: /r1\n 2001:db8::1:9866\n12:30:45 WARN slow\nRack: /\n 10.0.0.2:9866",
      { "2001:db8::1": "/r1", "10.0.0.2": failed(5) },
    ],
    [
      '<topology><!-- <node name="x" rack="/y"/> --><node rack="/a&amp;b" name="dn1"/><node name="dn2"/></topology>',
      { dn1: "/a&b", dn2: failed(1) },
    ],
    ['{"dn1": "r1",\n"dn2": 2,\n"dn3": {"dn4": "/r4"},}', { dn1: "/r1", dn2: failed(2), dn3: failed(3) }],
    ['{"hosts": {"dn1": "/r1"}, "more": {"dn2": "/r2"}}', { dn1: "/r1" }],
    [nodeList({ "failure-domain.beta.kubernetes.io/zone": "a" }), { n1: "/-/a" }],
    [nodeList({}), { n1: null }],
    ['{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}}', { n1: null }],
    [xml(["dn1", "/default"]), { dn1: null }],
  ])("reads %j", async (text, expected) => {
    expect(await answers(text)).toEqual(expected);
  });

  test.each([
    "[network_topology]\n10.0.0.1=/r1\n10.0.0.1=/r2\n10.0.0.1=/r1",
    "\n10.0.0.1=a:r1\n10.0.0.1=a:r2",
    xml(["10.0.0.1", "/r1"], ["10.0.0.1", "/r2"]),
    "ip,rack\n10.0.0.1,r1\n10.0.0.1,r2",
    '{\n"10.0.0.1": "/r1",\n"10.0.0.1": "/r2"}',
  ])("a host in two racks is failed in %j", async (text) => {
    expect(await answers(text)).toEqual({ "10.0.0.1": failed(3, "line 2") });
  });
});

describe("machines", () => {
  test.each([
    ["10.0.0.1 dn1 /r1\n10.1.0.1 dn1 /r1", ["dn1", "10.0.0.1", "10.1.0.1"]],
    ["10.0.0.1 dn1 /r1\n10.0.0.1 dn2 /r1", ["dn1"]],
    ["name,ip,rack\ndn1,10.0.0.1,\ndn1,10.0.0.2,r1", ["dn1", "10.0.0.1", "10.0.0.2"]],
    [xml(["dn1", "/r1"], ["10.0.0.1", "/r2"]), ["dn1"]],
    [xml(["dn0", "/r1"], ["dn1", "/r1"], ["10.0.0.9", "/r1"], ["10.0.0.1", "/r1"]), ["dn1"]],
    [xml(["10.0.0.1", "/r1"], ["dn1", "/r1"], ["10.0.0.2", "/r1"], ["dn2", "/r1"]), ["dn1"]],
  ])("pairs only what is certain in %j", async (text, keys) => {
    expect((await read(text)).withPairs(["dn1"])).toEqual(keys);
  });

  test("a name with no rack takes its address's entry or subnet", async () => {
    const text = "name,ip,rack\ndn1,10.0.0.1,\ndn2,10.0.0.2,\ndn3,10.0.0.3,r3\n,10.0.0.1,r1\n,10.0.0.0/24,r2";
    expect(await answers(text)).toMatchObject({ dn1: "/r1", dn2: "/r2", "10.0.0.2": "/r2", dn3: "/r3" });
  });
});

describe("RACK_PATH", () => {
  test.each([
    ["Host,Data Hall,Cab\ndn1,h1,7", "{data hall}/c{Cab}", { dn1: "/h1/c7" }],
    ["host,rack,feed\ndn1,,a\ndn2,r2,a", "/{rack}/{feed}", { dn1: null, dn2: "/r2/a" }],
    ["10.0.0.1=dc1:r1", "/{rack}", { "10.0.0.1": "/r1" }],
    [
      nodeList({ "example.com/rack": "r1", "topology.kubernetes.io/zone": "a" }),
      "/{zone}/{example.com/rack}",
      { n1: "/a/r1" },
    ],
  ])("builds the racks of %j", async (text, rackPath, expected) => {
    expect(await answers(text, rackPath)).toEqual(expected);
  });

  test.each(["host,rack\ndn1,r1", "10.0.0.1=dc1:r1", nodeList({})])(
    "must name fields of %j",
    async (text) => {
      await expect(read(text, "/{stie}/{rack}")).rejects.toThrow('"stie"');
    },
  );

  test.each(["", "/r1", "/{site/{rack}", "/{}", "/{a}//{b}", "/my {rack}"])("may not be %j", (template) => {
    expect(() => checkRackTemplate(template)).toThrow(/^RACK_PATH /);
  });
});

describe("refusals", () => {
  test.each([
    "Not Found",
    "404 page not found",
    "Cannot GET /racks.txt",
    "Redirecting /login",
    "error code: 1020",
    "Error 503",
    "forbidden /topology.data",
    "upstream connect error\nreset reason: overflow",
    "no healthy upstream",
    "bootstrap.servers=kafka:9092",
    "tickTime=2000\ninitLimit=5\nserver.1=zk1:2888",
    "HTTP/1.1 200 OK\nContent-Type: text/plain",
    "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a21\nsize 12345",
    "127.0.0.1 localhost\n::1 localhost\n10.0.0.1 dn1.example.com dn1\n10.0.0.2 dn2",
    "dn1\ndn2",
    "dn1,/r1\ndn2,/r2",
    "error=access_denied\nredirect=/login",
    "java.net.ConnectException: Connection refused\n\tat sun.nio.ch.Net.connect(Net.java:579)",
    "<!DOCTYPE html><html><body>Sign in</body></html>",
    "<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>",
    '{"error": "Unauthorized"}',
    '{"status": "ok", "endpoint": "/v1/things"}',
    '{"message": "Forbidden", "request-id": "abc123"}',
    '{"user": null}',
    "{}",
    '[{"dn1": "/r1"}]',
  ])("%j is no map, and is not quoted", async (text) => {
    const error = await read(text).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(MapError);
    expect(error.message).toMatch(/^the file is (in no known format|HTML or XML|JSON, but neither)/);
  });

  test.each([
    ["# nothing yet\n\n", "no entries"],
    ["10.0.0.1=a:b\n# C:\\users\n10.0.0.2=a:\\u12", "line 3: a \\u escape"],
    ["host,rack\n", "no usable entry"],
    ["dn1 /a//b", 'no usable entry (line 1: "dn1": the rack "/a//b" has an empty segment)'],
    ['host,rack\ndn1,"r1\ndn2,r2', "line 2: a quoted cell"],
    ['host,rack\ndn1,"r1\ndn2,"r2"\n', "line 2: a quoted cell"],
    ["host,rack,Rack\ndn1,a,b", "two columns"],
    ['{"dn1": "/r1",\n"dn2": "/r', "line 2: the JSON is malformed or cut off"],
    [xml(["dn1", "/r1"]).replace("</topology>", ""), "the XML is malformed or cut off"],
    ['{"count": 0, "next": null, "results": []}', "SOURCE=netbox"],
    [nodeList({}, { metadata: { continue: "abc" } }), "one page"],
    [nodeList({}).replace("Node", "Pod"), "no Kubernetes node"],
  ])("%j is refused with its cause", async (text, cause) => {
    await expect(read(text)).rejects.toThrow(cause);
  });

  test("past the limits", async () => {
    const filler = (text, mebibytes) =>
      Array(mebibytes).fill(bytes(text.padEnd(2 ** 20 - 1, " ").concat("\n")));
    await expect(readMap([bytes("dn1 /r1\n"), ...filler("#", 32)])).rejects.toThrow("32 MiB");
    await expect(readMap([bytes("{\n"), ...filler("", 16)])).rejects.toThrow("16 MiB");
    await expect(read("[".repeat(200_000))).rejects.toThrow("nested too deeply");
    const lines = Array.from({ length: 250_001 }, (_, index) => `dn${index} /r1`);
    await expect(read(lines.join("\n"))).rejects.toThrow("more than 250,000 entries");
  });

  test("any text gives a map or a MapError", async () => {
    const tokens = [
      ...' \t\n\n,;="#/\\:{}[]<>',
      "dn1",
      "10.0.0.1",
      "/r1",
      "host,rack\n",
      "Rack: ",
      "<topology>",
      "\\u",
      '"items"',
    ];
    const start = fc.constantFrom(
      "",
      "dn1 /r1\n",
      "host,rack\n",
      "10.0.0.1=a:b\n",
      "[network_topology]\n",
      '{"dn1":',
    );
    await fc.assert(
      fc.asyncProperty(
        start,
        fc.array(fc.constantFrom(...tokens), { maxLength: 30 }),
        async (first, rest) => {
          const outcome = await read(first + rest.join("")).catch((error) => error);
          expect([RackMap, MapError]).toContain(outcome.constructor);
        },
      ),
      { ...SEEDED, numRuns: 2000 },
    );
  });
});

describe("writing", () => {
  const key = fc.oneof(
    fc.domain().map(hostKey),
    fc.constantFrom(
      "-",
      "-1-1",
      "1e5",
      "mar-1",
      "host",
      "hosts",
      "rack",
      "total",
      "none",
      "items",
      "__proto__",
    ),
    fc.oneof(fc.ipV4(), fc.ipV6()).map(hostKey),
    fc.tuple(fc.ipV4(), fc.nat(32)).map((parts) => subnetKey(parts.join("/"))),
    fc.tuple(fc.ipV6(), fc.nat(128)).map((parts) => subnetKey(parts.join("/"))),
  );
  const rack = fc.option(fc.stringMatching(/^(\/[a-cA1é,;"'=#%:|<{\\-]{1,6}){1,3}$/));

  test.each(MAP_FORMATS)("%s reads back to the same answers", async (format) => {
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(key, rack)), async (entries) => {
        const map = new RackMap();
        for (const [host, place] of [...entries, ["dn1", "/r1"]]) if (host) map.set(host, place);
        const again = await readMap([bytes(writeMap(map, format))]);
        expect([again.format, ...again.map.entries()].sort()).toEqual([format, ...map.entries()].sort());
      }),
      SEEDED,
    );
  });

  test("a table is as Hadoop reads it", async () => {
    const map = await read("host,rack\n2001:db8::1,/dc1/r1\ndn2,");
    expect(writeMap(map, "table")).toBe("2001:db8:0:0:0:0:0:1\t/dc1/r1\ndn2\t/default/default-rack\n");
  });

  test("text stays text in a spreadsheet", async () => {
    const map = await read("-1-1 /a;=1\n1e5 /r1\ndn1 /r1");
    expect(writeMap(map, "csv")).toBe(`host,rack\n'-1-1,"/a;=1"\n'1e5,/r1\ndn1,/r1\n`);
  });

  test("a map with a failed host is refused", async () => {
    const map = await read("dn1 /r1\ndn2");
    expect(() => writeMap(map, "json")).toThrow("dn2 has no answer (line 2");
  });
});
