import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { api, find, load, readModels } from "./rig/client.ts";
import { differences, expectedAnswers } from "./rig/expected.ts";

const ADDRESSES = "ipam/ip-addresses";

/** A `fetch` that asks for at most `size` rows, which is what a lower MAX_PAGE_SIZE does, after `before(url)`. */
function withPagesOf(size, before = () => {}) {
  return async (text, init) => {
    const url = new URL(text);
    url.searchParams.set("limit", Math.min(size, Number(url.searchParams.get("limit"))));
    await before(url);
    return fetch(url, init);
  };
}

function deleteAfterTest(list, query) {
  onTestFinished(async () => api("DELETE", `${list}/`, await find(list, `${query}&fields=id`)));
}

function addDevices(names) {
  const alike = {
    site: { slug: "fra1" },
    rack: 1,
    role: { slug: "worker" },
    device_type: { slug: "server" },
  };
  return api(
    "POST",
    "dcim/devices/",
    names.map((name) => ({ name, ...alike })),
  );
}

test("50 loads in a row, while devices and addresses are appended, all succeed and are right", async () => {
  const expected = expectedAnswers(await readModels());
  const [{ id: interfaceId }] = await find("dcim/interfaces", "device=dn0001&name=bond0");
  const [addresses, devices] = [[], []];
  deleteAfterTest(ADDRESSES, "parent=10.99.0.0/16");
  deleteAfterTest("dcim/devices", "name__isw=appended");
  let isDone = false;
  const appending = (async () => {
    for (let n = 1; !isDone && n <= 1000; n++) {
      const assignment = { assigned_object_type: "dcim.interface", assigned_object_id: interfaceId };
      addresses.push(
        await api("POST", `${ADDRESSES}/`, { address: `10.99.${n >> 8}.${n & 255}/16`, ...assignment }),
      );
      if (n % 4 === 0) devices.push(...(await addDevices([`appended${n}`])));
      await sleep(1000);
    }
  })();

  const began = performance.now();
  try {
    for (let round = 0; round < 50; round++) {
      const before = addresses.map(({ address }) => address.split("/")[0]);
      const map = await load();
      expect(differences(map, expected).filter(([key]) => !/^(?:10\.99\.|appended)/.test(key))).toEqual([]);
      expect(before.filter((address) => map.placeOf(address) !== map.placeOf("dn0001"))).toEqual([]);
    }
  } finally {
    isDone = true;
    await appending;
  }
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log(`50 loads in ${seconds} s, while ${addresses.length + devices.length} rows were appended`);
  expect(addresses.length).toBeGreaterThan(20);
}, 1_000_000);

test.each([1, 2, 7])("every row is read where pages hold %i", async (size) => {
  const path = "/?name__isw=blade&name__isw=lb";
  const [whole, paged] = [
    await load({ path }),
    await load({ path, rackPath: "/{site}/{location}/{rack}", fetch: withPagesOf(size) }),
  ];
  expect([paged.version, paged.placeOf("lb3.example.com")]).toEqual([whole.version, "/FRA1/Hall%201/R01"]);
});

test.each([
  ["deleted", "shifting", (row) => api("DELETE", `dcim/devices/${row.id}/`)],
  [
    "renamed into the filter",
    "outside",
    (row) => api("PATCH", `dcim/devices/${row.id}/`, { name: `shifting${row.id}` }),
  ],
])("no row is lost when earlier ones are %s between pages", async (_, prefix, edit) => {
  const early = await addDevices([1, 2, 3, 4, 5, 6].map((n) => `${prefix}-${n}`));
  const steady = await addDevices(Array.from({ length: 16 }, (_, n) => `shifting-steady${n}`));
  deleteAfterTest("dcim/devices", "name__isw=shifting&name__isw=outside");
  const unedited = [...early];
  const editThree = async ({ pathname, searchParams }) => {
    if (!pathname.endsWith("/devices/") || searchParams.get("offset") === "0") return;
    for (const row of unedited.splice(0, 3)) await edit(row);
  };
  const options = { path: "/?name__isw=shifting", rackPath: "/{rack}", fetch: withPagesOf(7, editThree) };
  const map = await load(options);
  expect(unedited.length).toBe(0);
  expect(steady.map(({ name }) => map.placeOf(name))).toEqual(steady.map(() => "/R01"));
});
