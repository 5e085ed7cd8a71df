import { expect, test } from "vitest";

/** What the mapping relies on in any store. */
export function storeContract(open) {
  test("gives values back as they were put, in order, with null for a miss", async () => {
    const store = open();
    const values = ["12", "null", '{"a":1}', "OK", "é\ufeff架😀\n\0"];
    const keys = values.map((_, index) => `exact/${index}`);
    for (const [index, key] of keys.entries()) await store.put(key, values[index], 60);
    expect(await store.getMany(["exact/none", ...keys, keys[0]])).toEqual([null, ...values, values[0]]);
    expect(await store.getMany([])).toEqual([]);
  });

  test("the last write wins", async () => {
    const store = open();
    await store.put("twice", "old", 60);
    await new Promise((resolve) => setTimeout(resolve, 1050));
    await store.put("twice", "new", 60);
    expect(await store.getMany(["twice"])).toEqual(["new"]);
  });

  test("lists and reads more keys than fit one page", async () => {
    const store = open();
    const keys = Array.from({ length: 1050 }, (_, index) => `many/${index}`);
    for (const key of [...keys, "manyother"]) await store.put(key, key, 600);
    expect((await store.list("many/")).sort()).toEqual(keys.toSorted());
    expect(await store.getMany(keys)).toEqual(keys);
    expect(await store.list("none/")).toEqual([]);
  });

  test("holds a value as large as it says it can, and reads it with another", async () => {
    const store = open();
    const value = `${"x".repeat(19)}"`.repeat(Math.floor(store.maxValueBytes / 20));
    await store.put("large", value, 60);
    expect((await store.getMany(["none", "large"]))[1] === value).toBe(true);
  });
}
