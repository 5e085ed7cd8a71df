import { afterEach, expect, test, vi } from "vitest";
import { CacheReader } from "../../src/mapping/cache-reader.ts";
import { Loader } from "../../src/mapping/loader.ts";
import { PerHostCache } from "../../src/mapping/memory/per-host.ts";
import { WholeMapCache } from "../../src/mapping/memory/whole-map.ts";
import { Reloader } from "../../src/mapping/reloader.ts";
import { StoreClient } from "../../src/mapping/shared/store-client.ts";
import { simulate } from "./simulate.ts";

async function runSeeds(mappingOptions) {
  const tallies = [];
  for (let seed = 0; seed < 100; seed++) tallies.push(await simulate(seed, 250, mappingOptions));
  return tallies;
}

/** The first broken promise. */
function complaint(mappingOptions) {
  return runSeeds(mappingOptions).then(
    () => "none",
    (error) => error.message,
  );
}

afterEach(() => vi.restoreAllMocks());

test("100 seeds break no promise, and meet every kind of outcome", async () => {
  const tallies = await runSeeds();
  for (const outcome of Object.keys(tallies[0])) {
    expect(tallies.filter((tally) => tally[outcome] > 0).length, outcome).toBeGreaterThan(10);
  }
});

test("a seed always runs the same way", async () => {
  expect(await simulate(7, 500)).toEqual(await simulate(7, 500));
});

test.each([
  ["source", /: (old rack after this instance's reload|lost reload)/],
  ["dns", /DNS: (old rack after this instance's reload|lost reload)/],
])("it catches a %s load that is kept across a reload", async (party, expected) => {
  const { voidLoads } = Loader.prototype;
  vi.spyOn(Loader.prototype, "voidLoads").mockImplementation(function (ownLoad) {
    if (this.cache.party !== party) voidLoads.call(this, ownLoad);
  });
  expect(await complaint()).toMatch(expected);
});

test.each([WholeMapCache, PerHostCache])(
  "it catches a snapshot that is merged past a reload (%#)",
  async (Cache) => {
    const { merge } = Cache.prototype;
    vi.spyOn(Cache.prototype, "merge").mockImplementation(function (stored, _missed, now) {
      return merge.call(this, stored, [], now);
    });
    expect(await complaint()).toMatch(/old rack after this instance's reload|lost reload/);
  },
);

test("it catches followers that trust the head alone", async () => {
  vi.spyOn(StoreClient.prototype, "list").mockResolvedValue([]);
  expect(await complaint()).toMatch(/lost reload/);
});

test("it catches a failure that is answered as unknown", async () => {
  const { read } = CacheReader.prototype;
  vi.spyOn(CacheReader.prototype, "read").mockImplementation(function (...question) {
    const answer = read.apply(this, question);
    return "fault" in answer ? { value: null, stale: false } : answer;
  });
  expect(await complaint()).toMatch(
    /(called unknown though the source has it|it never had this one) \(.*, null\)/,
  );
});

test("it catches a risky map that is taken from the source", async () => {
  expect(await complaint({ maxChangePercent: 100 })).toMatch(/served a held map/);
});

test("it catches a held map that gets in through the store", async () => {
  const { merge, noteSaved } = WholeMapCache.prototype;
  vi.spyOn(WholeMapCache.prototype, "merge").mockImplementation(function (stored, ...rest) {
    // As if whatever the instance has had been checked against the stored map.
    noteSaved.call(this, stored);
    return merge.call(this, stored, ...rest);
  });
  expect(await complaint()).toMatch(/served a held map/);
});

test("it catches an accept that other instances ignore", async () => {
  const { applyReload, merge } = WholeMapCache.prototype;
  const unaccepted = (reload) => ({ ...reload, isAccepted: undefined });
  vi.spyOn(WholeMapCache.prototype, "applyReload").mockImplementation(function (reload) {
    applyReload.call(this, unaccepted(reload));
  });
  vi.spyOn(WholeMapCache.prototype, "merge").mockImplementation(function (stored, missed, now) {
    const header = { ...stored.header, generation: 1 };
    return merge.call(this, { ...stored, header }, missed.map(unaccepted), now);
  });
  expect(await complaint()).toMatch(/an accepted map is still held/);
});

test("it catches a reload that drops answers though the source has failed", async () => {
  const { reload } = Reloader.prototype;
  vi.spyOn(Reloader.prototype, "reload").mockImplementation(function (hosts, options) {
    return reload.call(this, hosts, options).catch((error) => {
      if (error.message.startsWith("nothing was reloaded")) this.apply({ hosts }, "request");
      throw error;
    });
  });
  expect(await complaint()).toMatch(/an answer was lost/);
});
