import { decode, encode } from "@dnsquery/dns-packet";
import { expect, onTestFinished, test } from "vitest";
import { dnsOverHttps } from "../../src/sources/dns.ts";
import { listen } from "../support/loopback.ts";
import { startWorker } from "../support/worker.ts";

const RCODE = { SERVFAIL: 2, NXDOMAIN: 3, REFUSED: 5 };
const TRUNCATED = 512;

/** `reply(question)` gives the fields of the response; `send` may spoil its bytes. */
async function resolver(reply, send = (response, bytes) => response.end(bytes)) {
  const server = await listen((request, response) => {
    const query = new URL(request.url, server.url).searchParams.get("dns");
    const { questions } = decode(Buffer.from(query, "base64url"));
    send(response, encode({ type: "response", questions, ...reply(questions[0]) }));
  });
  onTestFinished(() => server.close());
  return server;
}

const ask = (server, name = "dn1.example.com") =>
  dnsOverHttps({ url: `${server.url}/dns-query`, timeoutMs: 500 }).addressesOf(name, {
    signal: new AbortController().signal,
  });
const aliased = ({ name, type }) => ({
  answers: [
    { type: "CNAME", name, data: "real.example.com" },
    { type, name: "real.example.com", data: type === "A" ? "10.0.0.1" : "2001:db8:0:0:0:0:0:1" },
  ],
});

test("gives both kinds of address as keys, through an alias", async () => {
  expect(await ask(await resolver(aliased))).toEqual(["10.0.0.1", "2001:db8::1"]);
});

test("asks as the example in RFC 8484 does", async () => {
  const server = await resolver(aliased);
  await ask(server, "www.example.com");
  expect(server.requests.map(({ method, url, headers }) => [method, url, headers.accept])).toContainEqual([
    "GET",
    "/dns-query?dns=AAABAAABAAAAAAAAA3d3dwdleGFtcGxlA2NvbQAAAQAB",
    "application/dns-message",
  ]);
});

test.each([{ flags: RCODE.NXDOMAIN }, {}])("a name with no address has none: %j", async (reply) => {
  expect(await ask(await resolver(() => reply))).toEqual([]);
});

test.each([
  ["SERVFAIL", () => ({ flags: RCODE.SERVFAIL })],
  ["REFUSED", (question) => (question.type === "A" ? aliased(question) : { flags: RCODE.REFUSED })],
  ["no whole DNS message", () => ({ flags: TRUNCATED })],
  ["another question", ({ type }) => ({ questions: [{ type, name: "other.example.com" }] })],
  ["answered 503", aliased, (response) => response.writeHead(503).end()],
  ["no whole DNS message", aliased, (response) => response.end("<html>Sign in to the network</html>")],
  ["no whole DNS message", aliased, (response) => response.end()],
  ["no whole DNS message", aliased, (response, bytes) => response.end(bytes.subarray(0, -1))],
  ["no whole answer within", aliased, () => {}],
])("fails with %s", async (cause, reply, send) => {
  await expect(ask(await resolver(reply, send))).rejects.toThrow(cause);
});

test("the Worker finds a name by its address, and keeps an outage apart from an unknown name", async () => {
  const flags = { "gone.example.com": RCODE.NXDOMAIN, "broken.example.com": RCODE.SERVFAIL };
  const dns = await resolver((question) =>
    flags[question.name] ? { flags: flags[question.name] } : aliased(question),
  );
  const file = await listen((_, response) => response.end("10.0.0.0/24 /r1\n"));
  const worker = await startWorker({ SOURCE_URL: file.url, DNS_URL: dns.url, PUBLIC_READ: "true" });
  onTestFinished(() => Promise.all([worker.close(), file.close()]));
  const resolve = async (hosts) => (await fetch(`${worker.url}/v1/resolve?host=${hosts}`)).json();
  expect(await resolve("dn1.example.com,gone.example.com")).toMatchObject({
    racks: ["/r1", "/default-rack"],
    unknown: ["gone.example.com"],
  });
  expect(await resolve("broken.example.com")).toMatchObject({ status: 503, failed: ["broken.example.com"] });
});
