import fc from "fast-check";
import { expect, test } from "vitest";
import { Audit } from "../../src/placement/audit.ts";
import { erasureCoded, judge, POLICIES, replicated } from "../../src/placement/policies.ts";

const SEEDED = { seed: 1, numRuns: 500 };
const piecesOn = (racks) => racks.map((rack, id) => ({ rack, id }));
const layouts = fc.oneof(
  fc.integer({ min: 1, max: 5 }).map(replicated),
  fc.bigInt(1n, 5n << 20n).map((length) => erasureCoded("RS-3-2-1024k", length)),
);
const rack = fc.constantFrom("/a", "/b", "/c", "/d", null);

test("RS-6-3 spread 7/1/1 over three racks satisfies Hadoop, and dies with the first rack", () => {
  const pieces = piecesOn([...Array(7).fill("/a"), "/b", "/c"]);
  const verdictOf = (policy) => judge(policy, erasureCoded("RS-6-3-1024k"), pieces, 3);
  expect(verdictOf("default")).toEqual({
    ok: true,
    racks: ["/a", "/b", "/c"],
    copies: [7, 1, 1],
    required: 3,
    lostWith: ["/a"],
  });
  expect(verdictOf("survive-rack-loss")).toMatchObject({ ok: false, required: 3 });
  expect(judge("default", erasureCoded("RS-6-3-1024k"), pieces)).toMatchObject({ ok: false, required: 9 });
});

test("policy names are read whole, or refused", () => {
  expect(["XOR-2-1-1024k", "RS-LEGACY-6-3-1024k"].map((name) => erasureCoded(name).total)).toEqual([3, 9]);
  expect(() => erasureCoded("RS-6-3-64")).toThrow(RangeError);
});

test.each(POLICIES)("under %s, unknown hosts are neither one rack nor two", (policy) => {
  expect(judge(policy, replicated(2), piecesOn([null, null]), 1)).toMatchObject({ ok: false, racks: [] });
  expect(judge(policy, replicated(2), piecesOn(["/a", null]))).toMatchObject({ ok: false, lostWith: ["/a"] });
});

test("lostWith is what taking each rack away shows, copies of internal blocks included", () => {
  const property = fc.property(layouts, fc.array(fc.record({ rack, id: fc.nat(4) })), (layout, pieces) => {
    const { racks, lostWith, ok } = judge("survive-rack-loss", layout, pieces);
    const left = (lost) =>
      new Set(pieces.filter((piece) => piece.rack && piece.rack !== lost).map(({ id }) => id));
    expect(lostWith).toEqual(racks.filter((lost) => left(lost).size < layout.needed));
    expect(ok).toBe(["/a", "/b", "/c", "/d"].every((lost) => left(lost).size >= layout.needed));
  });
  fc.assert(property, SEEDED);
});

test("an audit that learns the rack count last agrees with verdicts that knew it", () => {
  const files = fc.array(fc.array(fc.tuple(layouts, fc.array(rack, { maxLength: 5 })), { maxLength: 4 }));
  const property = fc.property(
    fc.constantFrom(...POLICIES),
    fc.integer({ min: 1, max: 5 }),
    files,
    (policy, given, listed) => {
      const audit = new Audit(policy, 3);
      const expected = [];
      for (const [index, blocks] of listed.entries()) {
        const file = { path: `/file${index}` };
        for (const [number, [layout, racks]] of blocks.entries()) {
          const replicas = racks.map((host, id) => ({ host, id }));
          audit.add(
            { file, name: `blk_${number}`, bytes: 1, layout, replicas, live: racks.length },
            (host) => host,
          );
          const { ok, required } = judge(policy, layout, piecesOn(racks), given);
          if (!ok || racks.length < layout.needed)
            expected.push({ file: file.path, block: `blk_${number}`, required });
        }
      }
      expect(audit.finish({ given, reported: 9 })).toMatchObject({
        atFault: { blocks: expected.length, files: new Set(expected.map(({ file }) => file)).size },
        faults: expected.slice(0, 3),
      });
    },
  );
  fc.assert(property, SEEDED);
});
