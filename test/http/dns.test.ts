import { decode, encode } from "@dnsquery/dns-packet";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listen } from "../support/loopback.ts";
import { callsTo, startMapServer } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";

const SERVFAIL = 2;

let addressOf;
let servers;
let api;
beforeAll(async () => {
  const resolver = await listen(async (request, response) => {
    const { questions } = decode(Buffer.from(request.url.split("dns=")[1], "base64url"));
    const [{ name, type }] = questions;
    const data = type === "A" && (await addressOf(name));
    const reply = name.startsWith("broken")
      ? { flags: SERVFAIL }
      : { answers: data ? [{ type, name, data }] : [] };
    response.end(encode({ type: "response", questions, ...reply }));
  });
  const source = await startMapServer("10.0.0.1 /r1\n10.0.0.2 /r2\n");
  const worker = await startWorker({ ...source.settings, DNS_URL: resolver.url });
  servers = [worker, resolver, source];
  api = callsTo(worker);
});
afterAll(() => Promise.all(servers.map((server) => server.close())));

test.each([{ all: true }, { hosts: ["moving1"] }])(
  "an answer in flight does not survive the reload %j",
  async (request) => {
    const name = request.hosts?.[0] ?? "moving0";
    const [asked, oldAnswer] = [Promise.withResolvers(), Promise.withResolvers()];
    addressOf = () => {
      asked.resolve();
      return oldAnswer.promise;
    };
    const racing = api.resolve([name]);
    await asked.promise;
    addressOf = () => "10.0.0.2";
    expect((await api.reload(request)).status).toBe(200);
    oldAnswer.resolve("10.0.0.1");
    expect((await racing).racks).toEqual(["/r2"]);
    expect((await api.resolve([name])).racks).toEqual(["/r2"]);
  },
);

test("one SERVFAIL does not pause other names", async () => {
  addressOf = () => "10.0.0.1";
  expect(await api.resolve(["broken"])).toMatchObject({
    status: 503,
    detail: expect.stringMatching(/SERVFAIL/),
  });
  expect((await api.resolve(["sound"])).racks).toEqual(["/r1"]);
});

test("six SERVFAILs among 1,000 names fail only those six", async () => {
  addressOf = () => "10.0.0.1";
  const names = Array.from(
    { length: 1000 },
    (_, index) => `${index < 300 && index % 50 === 0 ? "broken" : "dn"}${index}`,
  );
  const { racks } = await api.resolve(names);
  expect(racks).toEqual(names.map((name) => (name.startsWith("broken") ? null : "/r1")));
});
