import { get } from "node:http";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { COMMAND, rackmap, run, scratch } from "../support/cli.ts";
import { freePort, listen } from "../support/loopback.ts";
import { startProcess } from "../support/process.ts";
import { startMapServer, startResolver, TOKENS } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";

const MAP = "10.0.0.1 zk1 /dc/r1\nzk2 /dc/r1\nzk3 /dc/r2\nzk4 /dc/r3\n10.9.0.0/16 /dc/r9\n";
const folder = scratch();
const mapFile = folder.file("map", MAP);
let source;
let worker;
beforeAll(async () => {
  source = await startMapServer(MAP);
  worker = await startWorker(source.settings);
});
afterAll(() => Promise.all([worker.close(), source.close(), folder.remove()]));

const remote = (args, input, token = TOKENS.READ_TOKEN) =>
  rackmap(args, { input, env: { RACKMAP_URL: worker.url, RACKMAP_TOKEN: token } });
const local = (args, input) => rackmap([...args, "--map", mapFile], { input });

describe.each([
  ["a service", remote],
  ["a file", local],
])("with %s", (_, ask) => {
  test("resolve prints data and messages apart, and an unknown host exits 1", async () => {
    expect(await ask(["resolve", "zk1,ZK3", "-"], "\ufeff# zk2\r\n10.9.1.1 # new\r\n")).toEqual({
      code: 0,
      stdout: "zk1\t/dc/r1\nZK3\t/dc/r2\n10.9.1.1\t/dc/r9\n",
      stderr: "",
    });
    expect(await ask(["resolve", "--json"], "x")).toEqual({
      code: 1,
      stdout: '{"racks":["/default/default-rack"],"unknown":["x"],"stale":[]}\n',
      stderr: "rackmap: unknown: x\n",
    });
  });

  test("what a terminal would obey is escaped", async () => {
    const { stdout, stderr } = await ask(["resolve", "\u001b[2J\u009b"]);
    expect(stdout + stderr).toBe(
      "\\u001b[2J\\u009b\t/default/default-rack\nrackmap: unknown: \\u001b[2J\\u009b\n",
    );
  });

  test.each([
    ["zk1,zk2,zk3", 0],
    ["zk1,zk2,zk3 --quorum", 1],
    ["zk1:2181,zk3:2181,zk4:2181", 0],
    ["zk1:2181,zk3:2181,zk4:2181 --quorum", 0],
    ["zk1 10.0.0.1 zk3 zk4 --quorum", 0],
    ["zk1 zk3 --quorum", 1],
    ["zk1 zk2", 1],
    ["zk1 zk3 --min-racks 3", 1],
    ["zk1 zk3 stranger", 1],
    ["x y --min-racks 1", 1],
    [", ,", 2],
    ["zk1 --min-racks 0", 2],
  ])("spread %s exits %i", async (args, code) => {
    expect((await ask(["spread", ...args.split(" ")])).code).toBe(code);
  });

  test("diff lists a difference in depth first, and knows a machine by any of its names", async () => {
    const listed =
      "Rack: /dc/r7\n   10.5.0.2:9866 (zk2)\nRack: /r2\n   10.5.0.3:9866 (zk3)\nRack: /dc/r1\n   10.0.0.1:9866 (other)\n";
    expect(await ask(["diff", "-"], listed)).toMatchObject({
      code: 1,
      stdout: "zk3\t/r2\t/dc/r2\t(another depth)\nzk2\t/dc/r7\t/dc/r1\n",
    });
    expect(JSON.parse((await ask(["diff", "-", "--json"], "x /dc/r1\n")).stdout)).toMatchObject({
      ok: false,
      unknown: ["x"],
    });
    expect(await ask(["diff", mapFile])).toMatchObject({ code: 0, stdout: "" });
  });

  test.each(["table", "csv", "json"])("export --format %s reads back to the same racks", async (format) => {
    const exported = await ask(["export", "--format", format]);
    const { stdout } = await rackmap(["resolve", "--map", "-", "10.0.0.1", "zk4", "10.9.0.7"], {
      input: exported.stdout,
    });
    expect(stdout).toBe("10.0.0.1\t/dc/r1\nzk4\t/dc/r3\n10.9.0.7\t/dc/r9\n");
  });
});

test.each([
  ["a good map", "a /r1\n", [], 0, /^OK: table/],
  ["a line that TableMapping drops", "a /r1 # new\n", [], 0, /:1: warning: .*trailing comment/],
  ["the same, strictly", "a /r1 # new\n", ["--strict"], 1, /FAILED/],
  ["mixed depths", "a /r1\nb /dc/r1\n", [], 1, /error: the racks have depths 1 and 2/],
  ["a name in two racks", "host,rack\na,r1\na,r2\n", ["--json"], 1, /"ok":false.*"line":3/],
  ["no map", "<html>", [], 1, /would not load/],
])("lint of %s", async (_, input, args, code, stdout) => {
  expect(await rackmap(["lint", "-", ...args], { input })).toMatchObject({
    code,
    stdout: expect.stringMatching(stdout),
  });
});

test("RACK_PATH applies to both sides of a diff, and lint checks DEFAULT_RACK's depth", async () => {
  const sheet = folder.file("sheet", "Name,Site,Location,Rack\na,ams,hall,1\n");
  expect(
    (await rackmap(["diff", sheet, "--map", sheet], { env: { RACK_PATH: "/{site}/{rack}" } })).code,
  ).toBe(0);
  expect((await rackmap(["lint", sheet], { env: { DEFAULT_RACK: "/default-rack" } })).code).toBe(1);
});

test("reload needs the admin token", async () => {
  expect(await remote(["reload", "--all"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("admin token"),
  });
  expect(await remote(["reload", "*"], "", TOKENS.ADMIN_TOKEN)).toMatchObject({ code: 2 });
  source.text = `${MAP}new /dc/r5\n`;
  onTestFinished(() => Object.assign(source, { text: MAP }));
  expect(await remote(["reload", "new", "--json"], "", TOKENS.ADMIN_TOKEN)).toMatchObject({
    code: 0,
    stdout: '{"reloaded":1}\n',
  });
  expect((await remote(["resolve", "new"])).stdout).toBe("new\t/dc/r5\n");
});

test.each([
  ["", /Examples/],
  ["nothing", /no command nothing/],
  ["resolve a", /--url or RACKMAP_URL/],
  ["resolve a --urk x", /Unknown option '--urk'/],
  ["resolve a --url localhost:1", /must start with http/],
  ["resolve a --map missing", /cannot read missing/],
  ["resolve --map -", /no entries/],
  ["reload --all a", /not both/],
  ["lint", /name one file/],
  ["audit x --policy best", /--policy must be one of/],
  ["serve --map missing", /cannot read missing/],
  ["serve", /SOURCE_URL/],
])("rackmap %s is bad usage", async (args, cause) => {
  expect(await rackmap(args.split(" ").filter(Boolean))).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(cause),
  });
});

test.each(["resolve", "spread", "audit", "diff", "lint", "export", "reload", "serve"])(
  "%s --help leads with examples",
  async (name) => {
    expect(await rackmap([name, "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(new RegExp(`^Examples:\n.*rackmap ${name}`)),
    });
  },
);

test("no answer exits 3 and prints no rack", async () => {
  const resolver = await startResolver({ a: "/r1" });
  const partial = await startWorker(resolver.settings);
  onTestFinished(() => Promise.all([partial.close(), resolver.close()]));
  const faulty = folder.file("faulty", "a /r1\nb /r//2\n");
  for (const [args, cause] of [
    [["resolve", "a", "--url", `http://127.0.0.1:${await freePort()}`], /could not be reached/],
    [["resolve", "a", "b", "--map", faulty], /line 2/],
    [["export", "--map", faulty], /incomplete/],
    [
      ["export", "--map", folder.file("mistyped", "a /r1\nb /r1\n10.1.3/24 /r2\n")],
      /has errors.*incomplete/s,
    ],
    [["export", "--url", partial.url], /incomplete/],
  ]) {
    expect(await remote(args)).toEqual({ code: 3, stdout: "", stderr: expect.stringMatching(cause) });
  }
});

test("export refuses failed hosts, though a source of the user's own lists no problem for them", async () => {
  const topology = await (
    await fetch(`${worker.url}/v1/topology`, { headers: { authorization: `Bearer ${TOKENS.READ_TOKEN}` } })
  ).json();
  const service = await listen((_, response) => response.end(JSON.stringify({ ...topology, failed: ["b"] })));
  onTestFinished(service.close);
  expect(await rackmap(["export", "--url", service.url])).toMatchObject({ code: 3, stdout: "" });
});

test("a reader that leaves early gets no stack trace", async () => {
  const script = `yes zk1 | head -100000 | "${process.execPath}" "${COMMAND}" resolve --map "${mapFile}" | head -1`;
  expect(await run("sh", ["-c", script])).toMatchObject({ stdout: "zk1\t/dc/r1\n", stderr: "" });
});

describe("serve", () => {
  async function serve(args, env) {
    const server = await startProcess(process.execPath, [COMMAND, "serve", "--port", "0", ...args], {
      ready: /http:\S+/,
      env,
    });
    onTestFinished(server.close);
    return server.match[0];
  }

  test("on loopback reads are open, a foreign Host is refused, and a reload rereads the file", async () => {
    const file = folder.file("served", "a /r1\n127.0.0.0/8 /loop\n");
    const url = await serve(["--map", file], { ADMIN_TOKEN: "admin", DNS_URL: "system" });
    expect((await rackmap(["resolve", "--url", url, "a", "localhost"])).stdout).toBe(
      "a\t/r1\nlocalhost\t/loop\n",
    );
    for (const host of ["rebound.example.com", "127.0.0.1.example.com"]) {
      const response = await new Promise((resolve) =>
        get(`${url}/v1/topology`, { headers: { host } }, resolve),
      );
      expect(response.resume().statusCode).toBe(403);
    }
    folder.file("served", "a /r2\n");
    await rackmap(["reload", "--all", "--url", url], { env: { RACKMAP_TOKEN: "admin" } });
    expect((await rackmap(["export", "--url", url])).stdout).toBe("a\t/r2\n");
  });

  test("a read token, once set, is needed", async () => {
    expect((await fetch(`${await serve(["--map", mapFile], TOKENS)}/v1/status`)).status).toBe(401);
  });

  test("beyond loopback it does not start without a token", async () => {
    const refused = await rackmap(["serve", "--map", mapFile, "--host", "0.0.0.0", "--port", "0"]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("READ_TOKEN") });
  });
});
