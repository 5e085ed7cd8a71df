import { describe, expect, test } from "vitest";
import { storeContract } from "../support/store-contract.ts";
import { DAY, FakeTime, MINUTE } from "./fake-time.ts";
import { StrictKv } from "./stand-in-stores.ts";

describe("as a store", () => {
  const realTime = {
    get now() {
      return Date.now();
    },
    sleep: async () => {},
  };
  storeContract(() => Object.assign(new StrictKv(realTime), { quotas: {} }).store());
});

test("enforces the rules that Miniflare skips", async () => {
  const time = new FakeTime();
  const kv = Object.assign(new StrictKv(time), { lag: () => MINUTE });
  const store = kv.store();
  await time.finish(store.put("key", "value", DAY));
  await expect(time.finish(store.put("key", "again", DAY))).rejects.toThrow("429");
  expect(await time.finish(Promise.all([store.getMany(["key"]), store.list("")]))).toEqual([[null], []]);
  await time.advance(MINUTE);
  expect(await time.finish(Promise.all([store.getMany(["key"]), store.list("")]))).toEqual([
    ["value"],
    ["key"],
  ]);

  const many = (call) => Promise.all(Array.from({ length: 1001 }, (_, index) => call(`key${index}`)));
  const reads = time.invoke({ isGone: () => false }, () => many((key) => store.getMany([key])));
  await expect(time.finish(reads)).rejects.toThrow("Too many API requests");
  await expect(time.finish(many((key) => store.put(key, "", DAY)))).rejects.toThrow(
    "limit exceeded for the day",
  );
});
