import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { RackmapClient } from "../../src/client/index.ts";
import { createApp, createService, Publisher } from "../../src/index.ts";
import { folderRepository } from "../../src/node/folder-repository.ts";
import { RackMap } from "../../src/topology/rack-map.ts";
import { scratch } from "../support/cli.ts";
import { TOKENS } from "../support/service.ts";

beforeEach(() => {
  vi.spyOn(console, "warn").mockImplementation(() => {});
});

function emptyRepository() {
  const { path, remove } = scratch();
  onTestFinished(remove);
  return { path, repository: folderRepository(path) };
}

/** A new instance of the service, in this process. */
function instance(platform, settings) {
  const app = createApp(createService({ ...TOKENS, ...settings }, platform));
  const fetch = async (url, init) => app.request(url, init);
  const client = new RackmapClient({ url: "http://localhost", token: TOKENS.ADMIN_TOKEN, retries: 0, fetch });
  return Object.assign(client, { rackOf: async (host) => (await client.resolve([host])).racks[0] });
}

test("if the store cannot be told, the map is published and served, with a warning", async () => {
  const fail = () => Promise.reject(new Error("the store is down"));
  const store = { name: "broken", getMany: fail, put: fail, list: fail };
  const service = instance({ ...emptyRepository(), store });
  expect(await service.publish("dn1 /r1\n")).toMatchObject({
    changed: true,
    warning: expect.stringMatching(/store.*may serve the old map/),
  });
  expect(await service.rackOf("dn1")).toBe("/r1");
});

test("a write whose answer is lost counts as published", async () => {
  const { repository } = emptyRepository();
  const append = (...args) =>
    repository.append(...args).then(() => Promise.reject(new Error("connection lost")));
  const service = instance({ repository: { ...repository, append } });
  expect(await service.publish("dn1 /r1\n")).toMatchObject({ changed: true });
  expect(await service.rackOf("dn1")).toBe("/r1");
});

test("publishing the latest map again brings an instance that missed it up to date", async () => {
  const platform = emptyRepository();
  const [behind, other] = [instance(platform), instance(platform)];
  await behind.publish("dn1 /r1\n");
  await other.publish("dn1 /r2\n");
  expect(await behind.publish("dn1 /r2\n")).toMatchObject({ changed: false });
  expect(await behind.rackOf("dn1")).toBe("/r2");
});

test("a map that loses a race is judged again, beside the winner's", async () => {
  const { repository } = emptyRepository();
  async function append(...args) {
    await new Publisher(repository).publish(RackMap.of([[["dn1", "/dc/r1"]]]));
    return repository.append(...args);
  }
  await expect(
    instance({ repository: { ...repository, append } }).publish("dn1 /r1\n"),
  ).rejects.toMatchObject({
    kind: "risky-map",
    message: expect.stringContaining("depth"),
  });
});

test("a damaged stored map is never served, and a rollback replaces it", async () => {
  const { path, repository } = emptyRepository();
  const { version } = await instance({ repository }).publish("dn1 /r1\n");
  await instance({ repository }).publish("dn1 /r2\n");
  const file = join(path, "00000002/map.json.gz");
  const whole = readFileSync(file);
  for (let at = 10; at < whole.length; at += 7) {
    writeFileSync(file, whole.with(at, whole[at] ^ 0x10));
    await expect(instance({ repository }).rackOf("dn1")).rejects.toThrow(/stored map .* cannot be read/);
  }
  rmSync(file);
  const service = instance({ repository });
  await expect(service.publish("dn1 /r3\n")).rejects.toMatchObject({ kind: "unavailable" });
  await service.rollback(version);
  expect(await service.rackOf("dn1")).toBe("/r1");
});

test("the settings for reading files apply to an uploaded file, and not to a rollback", async () => {
  const service = instance(emptyRepository(), { MAP_FORMAT: "csv", RACK_PATH: "/{hall}/{rack}" });
  const { version } = await service.publish("name,hall,rack\ndn1,a,r1\n");
  await service.publish("name,hall,rack\ndn1,b,r1\n");
  await service.rollback(version);
  expect(await service.rackOf("dn1")).toBe("/a/r1");
});

test("a line that names no host needs accepting, though the version is the same", async () => {
  const service = instance(emptyRepository());
  await service.publish("dn1 /r1\ndn2 /r1\n");
  await expect(service.publish("dn1 /r1\ndn2 /r1\nü /r2\n")).rejects.toMatchObject({ kind: "risky-map" });
});

test("another source has its map but no history, and cannot be published to", async () => {
  const service = instance({ ...emptyRepository(), bundledMap: "dn1 /r1\n" }, { SOURCE: "bundled" });
  const { map } = await service.map();
  expect((await service.map({ version: map.version })).map.get("dn1")).toBe("/r1");
  await expect(service.map({ version: "other" })).rejects.toMatchObject({ problem: { status: 404 } });
  await expect(service.history()).rejects.toThrow("SOURCE=published");
  await expect(service.publish(map)).rejects.toThrow("SOURCE=published");
});

test("a source that is asked about hosts has no whole map", async () => {
  const resolve = async (keys) => ({ places: keys.map(() => "/r1") });
  const service = instance({ source: { description: "test", identity: "test", resolve } });
  await service.rackOf("dn1");
  await expect(service.map()).rejects.toMatchObject({ problem: { status: 404 } });
});

test("SOURCE=published with nowhere to keep maps names what to set", () => {
  expect(() => createService({ ...TOKENS, SOURCE: "published" })).toThrow(/STATE_DIR.*MAPS/);
});
