import fc from "fast-check";
import { expect, test } from "vitest";
import { packMap, unpackMap } from "../../src/mapping/shared/packed-map.ts";
import { hostKey } from "../../src/topology/host-key.ts";
import { HostList } from "../../src/topology/host-list.ts";
import { fallbackRack, rackPath, rackSegment } from "../../src/topology/rack.ts";
import { RackMap } from "../../src/topology/rack-map.ts";
import { subnetKey } from "../../src/topology/subnets.ts";

const SEEDED = { seed: 1, numRuns: 100 };

function mapOf(entries) {
  const map = new RackMap();
  for (const [key, place] of entries) map.set(key, place);
  return map;
}

test("finding hosts by their bytes agrees with a Map of their keys, as entries come and go", () => {
  const spelling = fc.oneof(
    fc.stringMatching(/^ ?[abA]{1,6}\.?(:80)?$/),
    fc.constantFrom("\ud83d", "\ude00", "é", ""),
  );
  const steps = fc.array(fc.tuple(spelling, fc.option(fc.constantFrom("/r1", "/r2")), fc.array(spelling)), {
    size: "large",
  });
  const property = fc.property(steps, (sequence) => {
    const [map, model] = [new RackMap(), new Map()];
    for (const [host, rack, asked] of sequence) {
      if (hostKey(host)) for (const target of [map, model]) target.set(hostKey(host), rack);
      const hosts = HostList.of(asked);
      const found = map.matchAll(hosts).map((slot) => map.placeAt(slot));
      expect(found).toEqual(asked.map((name) => model.get(hostKey(name)) ?? null));
    }
    expect([...map.entries()]).toEqual([...model]);
  });
  fc.assert(property, SEEDED);
});

test("a map comes back whole from its stored form", () => {
  const place = fc.constantFrom("/r1", "/é/架", null, { fault: "line 3" });
  const entries = fc.array(fc.tuple(fc.oneof(fc.domain(), fc.constant("10.0.0.0/8")), place));
  const property = fc.property(entries, fc.array(fc.tuple(fc.nat(), fc.nat())), (listed, pairs) => {
    const map = mapOf(listed);
    if (map.size > 0) for (const [a, b] of pairs) map.pair(a % map.size, b % map.size);
    const copy = unpackMap(JSON.parse(JSON.stringify(packMap(map))));
    expect([...copy.entries()]).toEqual([...map.entries()]);
    for (const key of map.keys()) expect(copy.withPairs([key])).toEqual(map.withPairs([key]));
    expect([copy.equals(map), copy.equals(mapOf([...listed, ["extra", null]]))]).toEqual([true, false]);
  });
  fc.assert(property, SEEDED);
});

test("an own entry wins, then the longest subnet of the address's own family", () => {
  const rules = {
    "0.0.0.0/0": "/any",
    "10.1.2.9/24": "/24",
    "::ffff:10.1.0.0/112": "/16",
    "FD00:0::/16": "/v6",
  };
  const map = mapOf([
    ...Object.entries(rules).map(([rule, rack]) => [subnetKey(rule), rack]),
    ["10.1.2.3", null],
  ]);
  const hosts = HostList.of([
    "10.1.2.4",
    "10.1.3.1",
    "9.9.9.9",
    "10.1.2.3",
    "[fd00::1]:80",
    "::a01:204",
    "10.1.2.0/24",
  ]);
  const racks = () => map.matchAll(hosts).map((slot) => map.placeAt(slot));
  expect(racks()).toEqual(["/24", "/16", "/any", null, "/v6", null, null]);
  map.set("10.1.2.4", "/own");
  expect(racks()[0]).toBe("/own");
});

test.each([
  ["dc1/R1/", "/dc1/R1"],
  ["/", undefined],
  ["/a//b", undefined],
  ["/a b", undefined],
  ["/a\u001b[2J", undefined],
])("the rack %j is %j", (text, rack) => {
  expect(rackPath(text)).toBe(rack);
});

test("segments are escaped, and the fallback has the depth that most entries have", () => {
  expect(["a b/c%", ""].map(rackSegment)).toEqual(["a%20b%2Fc%25", "-"]);
  const map = mapOf(Object.entries({ a: "/r", b: "/dc/row/r", c: "/dc/row/r", d: null }));
  expect(fallbackRack(map.depth)).toBe("/default/default/default-rack");
});
