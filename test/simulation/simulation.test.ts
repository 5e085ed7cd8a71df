import { afterEach, expect, test, vi } from "vitest";
import { CacheReader } from "../../src/mapping/cache-reader.ts";
import { Loader } from "../../src/mapping/loader.ts";
import { PerHostCache } from "../../src/mapping/memory/per-host.ts";
import { WholeMapCache } from "../../src/mapping/memory/whole-map.ts";
import { StoreClient } from "../../src/mapping/shared/store-client.ts";
import { simulate } from "./simulate.ts";

async function runSeeds() {
  const tallies = [];
  for (let seed = 0; seed < 300; seed++) tallies.push(await simulate(seed, 250));
  return tallies;
}

afterEach(() => vi.restoreAllMocks());

test("300 seeds break no promise, and meet every kind of outcome", async () => {
  const tallies = await runSeeds();
  for (const outcome of Object.keys(tallies[0])) {
    expect(tallies.filter((tally) => tally[outcome] > 0).length, outcome).toBeGreaterThan(20);
  }
});

test("a seed always runs the same way", async () => {
  expect(await simulate(7, 500)).toEqual(await simulate(7, 500));
});

test("it catches a load that is kept across a reload", async () => {
  vi.spyOn(Loader.prototype, "voidLoads").mockImplementation(() => {});
  await expect(runSeeds()).rejects.toThrow(/old rack after this instance's reload|lost reload/);
});

test.each([WholeMapCache, PerHostCache])(
  "it catches a snapshot that is merged past a reload (%#)",
  async (Cache) => {
    const { merge } = Cache.prototype;
    vi.spyOn(Cache.prototype, "merge").mockImplementation(function (stored, _missed, now) {
      return merge.call(this, stored, [], now);
    });
    await expect(runSeeds()).rejects.toThrow(/old rack after this instance's reload|lost reload/);
  },
);

test("it catches followers that trust the head alone", async () => {
  vi.spyOn(StoreClient.prototype, "list").mockResolvedValue([]);
  await expect(runSeeds()).rejects.toThrow(/lost reload/);
});

test("it catches a failure that is answered as unknown", async () => {
  const { read } = CacheReader.prototype;
  vi.spyOn(CacheReader.prototype, "read").mockImplementation(function (...question) {
    const answer = read.apply(this, question);
    return "fault" in answer ? { value: null, stale: false } : answer;
  });
  await expect(runSeeds()).rejects.toThrow(/called unknown though the source has it/);
});
