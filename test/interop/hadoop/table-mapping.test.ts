import fc from "fast-check";
import { expect, test } from "vitest";
import { peer, READ_TOKEN, tableService, tempFile } from "./fixtures.ts";

const headers = { authorization: `Bearer ${READ_TOKEN}`, accept: "text/plain" };

function tableMapping(table, dns = {}, file = tempFile(table)) {
  const settings = [
    "net.topology.node.switch.mapping.impl=org.apache.hadoop.net.TableMapping",
    `net.topology.table.file.name=${file}`,
  ];
  const mapping = peer("MappingPeer", settings, { dns });
  return async (hosts) => (await mapping.ask(`resolve ${hosts.join(" ")}`)).split(" ");
}

async function ourRacks({ url }, hosts) {
  const reply = await fetch(`${url}/v1/resolve`, { method: "POST", headers, body: JSON.stringify(hosts) });
  return (await reply.text()).trimEnd().split("\n");
}

test("generated tables and host lists give TableMapping's racks, and it reads our switch map", async () => {
  const host = fc.oneof(
    fc.nat(250).map((n) => `10.0.${n % 3}.${n}`),
    fc.nat(250).map((n) => `dn${n}.example`),
  );
  const entry = fc
    .tuple(
      fc.constantFrom("", " ", "# "),
      host,
      fc.constantFrom(" ", "\t", "  \t"),
      fc.nat(20),
      fc.constantFrom("\n", " \r\n", "\n\n"),
    )
    .map(([start, name, gap, rack, end]) => `${start}${name}${gap}/Rack${rack}${end}`);
  const table = fc.sample(entry, { seed: 1, numRuns: 600 }).join("");
  const service = await tableService(table);
  const theirs = tableMapping(table);
  const exported = tableMapping(
    await (await fetch(`${service.url}/v1/switch-map?format=text`, { headers })).text(),
  );

  const seen = new Set();
  for (const hosts of fc.sample(fc.array(host, { minLength: 1, maxLength: 200, size: "max" }), {
    seed: 2,
    numRuns: 30,
  })) {
    const racks = await ourRacks(service, hosts);
    expect(racks).toEqual(await theirs(hosts));
    expect(racks).toEqual(await exported(hosts));
    for (const rack of racks) seen.add(rack);
  }
  expect(seen.size, "every rack and the fallback").toBe(22);
});

test("the differences are those in docs/hadoop.md", async () => {
  const [OURS, HADOOPS] = ["/default/default-rack", "/default-rack"];
  const cases = [
    // The table's line, the host asked about, our rack, Hadoop's rack.
    ["10.0.0.1 /dc/r1 # a comment", "10.0.0.1", "/dc/r1", HADOOPS],
    ["10.0.0.2 dn2 /dc/r2", "10.0.0.2", "/dc/r2", HADOOPS],
    ["resolvable /dc/r3", "resolvable", "/dc/r3", HADOOPS],
    ["10.0.0.4 /dc/r4", "alias", OURS, "/dc/r4"],
    ["2001:db8::5 /dc/r5", "2001:db8::5", "/dc/r5", HADOOPS],
    ["dn6 /dc/r6", "DN6.:9866", "/dc/r6", HADOOPS],
    ["10.7.0.0/16 /dc/r7", "10.7.0.1", "/dc/r7", HADOOPS],
    ["10.0.0.8 dc/r8", "10.0.0.8", "/dc/r8", "dc/r8"],
    ["10.0.0.9 /default", "10.0.0.9", OURS, "/default"],
    ["", "nowhere", OURS, HADOOPS],
  ];
  const [lines, hosts, ours, hadoops] = [0, 1, 2, 3].map((column) => cases.map((row) => row[column]));
  const table = lines.join("\n");
  expect(await ourRacks(await tableService(table), hosts)).toEqual(ours);
  expect(await tableMapping(table, { resolvable: "10.0.0.3", alias: "10.0.0.4" })(hosts)).toEqual(hadoops);
  expect(await tableMapping(table, {}, `${tempFile("")}.missing`)(["10.0.0.4"])).toEqual([HADOOPS]);
});

test("a switch map that would mislead TableMapping does not look whole", async () => {
  const service = await tableService("10.0.0.1 /r1\n2001:db8::5 /r5\n10.7.0.0/16 /r7\n");
  const switchMap = () => fetch(`${service.url}/v1/switch-map?format=text`, { headers });
  const withSubnet = await switchMap();
  const table = await withSubnet.text();
  expect(await tableMapping(table)(["10.0.0.1", "2001:db8::5", "10.7.0.1"])).toEqual([
    "/r1",
    "/r5",
    "/default-rack",
  ]);
  expect(table).toMatch(/^# Incomplete/);
  expect(withSubnet.headers.get("rackmap-complete")).toBe("false");

  await service.setTable("10.0.0.1 /r1\n10.0.0.2 /\n");
  expect((await switchMap()).status, "with a failed host").toBe(503);
});
