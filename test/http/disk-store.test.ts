import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { diskStore } from "../../src/node/disk-store.ts";
import { run, scratch } from "../support/cli.ts";
import { storeContract } from "../support/store-contract.ts";

const root = scratch();
const newFolder = () => join(root.path, crypto.randomUUID(), "cache");
afterAll(root.remove);
afterEach(() => vi.useRealTimers());

storeContract(() => diskStore(newFolder()));

test("any key stays inside the folder, which only its owner can read", async () => {
  const folder = newFolder();
  const keys = ["..", "../outside", "/a/b", "a%2Fb", "a/b", "é *"];
  for (const key of keys) await diskStore(folder).put(key, key, 60);
  expect(await diskStore(folder).getMany(keys)).toEqual(keys);
  expect((await diskStore(folder).list("")).sort()).toEqual(keys.toSorted());
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual(
    keys.map(() => 0o600),
  );
});

test("expired entries are misses, and the next day's first write removes them and a crash's leavings", async () => {
  const folder = newFolder();
  const store = diskStore(folder);
  await store.put("brief", "1", 60);
  await store.put("lasting", "2", 3 * 86_400);
  for (const name of ["crashed.tmp", "notes.txt"]) writeFileSync(join(folder, name), "");
  vi.setSystemTime(Date.now() + 2 * 86_400_000);
  writeFileSync(join(folder, "being-written.tmp"), "");
  utimesSync(join(folder, "being-written.tmp"), new Date(), new Date());
  expect([await store.getMany(["brief", "lasting"]), await store.list("")]).toEqual([
    [null, "2"],
    ["lasting"],
  ]);
  await store.put("new", "3", 60);
  expect(readdirSync(folder).sort()).toEqual([
    "being-written.tmp",
    "lasting.entry",
    "new.entry",
    "notes.txt",
  ]);
});

test("a reader sees whole values while others write", async () => {
  const folder = newFolder();
  const values = ["a", "b", "c"].map((letter) => letter.repeat(1_000_000));
  await diskStore(folder).put("key", values[0], 60);
  const writing = Promise.all(values.map((value) => diskStore(folder).put("key", value, 60)));
  for (let read = 0; read < 20; read++)
    expect(values.includes((await diskStore(folder).getMany(["key"]))[0])).toBe(true);
  await writing;
});

test("a write that runs out of room leaves the last value, and no other file", async () => {
  const folder = newFolder();
  await diskStore(folder).put("key", "old", 60);
  const script = `import { diskStore } from "${import.meta.resolve("../../src/node/disk-store.ts")}";
    await diskStore(process.argv[1]).put("key", "x".repeat(1e6), 60).catch((error) => console.log(error.code));`;
  const limited = ["-c", 'ulimit -f 100 && exec "$0" "$@"', process.execPath, "-e", script, folder];
  expect((await run("sh", limited)).stdout).toBe("EFBIG\n");
  expect([await diskStore(folder).getMany(["key"]), readdirSync(folder)]).toEqual([["old"], ["key.entry"]]);
});

test("format v2 is a line with the expiry, then the value; a damaged file is not a miss", async () => {
  const folder = newFolder();
  vi.setSystemTime(1_800_000_000_000);
  await diskStore(folder).put("a/b", "value", 60);
  expect(readFileSync(join(folder, "a%2Fb.entry"), "utf8")).toBe("rackmap v2 00000001800000060000\nvalue");
  writeFileSync(join(folder, "a%2Fb.entry"), "rackm");
  expect(await diskStore(folder).getMany(["a/b"])).toEqual(["rackm"]);
});
