import { execFile } from "node:child_process";
import { chmodSync, globSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  batchService,
  installScript,
  OUTAGES,
  READ_TOKEN,
  server,
  tableService,
  tempFolder,
} from "./fixtures.ts";

/** From another folder, with a bare environment. */
function run({ script }, hosts, env = {}) {
  return new Promise((resolve) => {
    execFile(script, hosts, { cwd: "/", env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, racks: stdout.split("\n").slice(0, -1), stderr }),
    );
  });
}

const answers = (...racks) => ({ status: 0, racks });
const fails = (cause, status = 3) => ({ status, racks: [], stderr: expect.stringContaining(cause) });
const oneRack = (_request, response) => response.end('{"racks":["/r1"],"unknown":[],"stale":[]}');

test("gives a rack for each host, in order, however it is spelt", async () => {
  const service = await tableService('10.0.0.1 /dc/r1\ndn2 /dc/"a\\b",null]%s\n2001:db8::1 /dc/机架\n');
  const installed = installScript(service.url);
  const hosts = ["10.0.0.1", "DN2:9866", "[2001:db8::1]", "nowhere", " 10.0.0.1 "];
  expect(await run(installed, hosts)).toEqual({
    ...answers("/dc/r1", '/dc/"a\\b",null]%s', "/dc/机架", "/default/default-rack", "/dc/r1"),
    stderr: "",
  });
  expect(await run(installed, [])).toMatchObject(answers());

  const many = Array.from({ length: 20_000 }, (_, i) => `10.0.${i >> 8}.${i & 255}`);
  expect((await run(installed, many)).racks).toHaveLength(many.length);
});

test("what cannot be a host is unknown, and spoils nothing", async () => {
  const installed = installScript((await tableService("dn1 /r1\n")).url);
  const junk = [
    "",
    "a b",
    "a,dn1",
    'x"],"',
    "$(id)",
    "*",
    "../paused",
    "..",
    "-K",
    "a=b",
    "a\nb",
    "é",
    "a".repeat(300),
  ];
  expect(await run(installed, [...junk, "dn1"])).toEqual({
    ...answers(...junk.map(() => "/default-rack"), "/r1"),
    stderr: "",
  });
  expect(readdirSync(join(installed.state, "hosts"))).toEqual(["dn1"]);
});

test("the last good copy holds found hosts only, even on a rack that equals the fallback", async () => {
  const service = await tableService("kept /spare\nmoved /r1\nremoved /r1\n", { DEFAULT_RACK: "/spare" });
  const installed = installScript(service.url);
  const hosts = ["kept", "moved", "removed", "never"];
  await run(installed, hosts);
  await service.setTable("kept /spare\nmoved /r2\n");
  expect(await run(installed, hosts)).toMatchObject(answers("/spare", "/r2", "/spare", "/spare"));

  await service.stop();
  expect(await run(installed, ["moved", "kept"])).toMatchObject(answers("/r2", "/spare"));
  expect(await run(installed, ["kept", "removed"])).toMatchObject(fails("no rack for removed"));
  expect(await run(installed, ["never"])).toMatchObject(fails("no rack for never"));

  writeFileSync(join(installed.state, "hosts/moved"), "/r");
  expect(await run(installed, ["moved"]), "a write that was cut short").toMatchObject(
    fails("no rack for moved"),
  );
});

test.for(Object.keys(OUTAGES))(
  "after %s it answers from its copy, and leaves the service alone",
  async (outage) => {
    const service = await server(oneRack);
    const installed = installScript(service.url);
    await run(installed, ["known"]);
    service.handle = OUTAGES[outage];
    expect(await run(installed, ["new"])).toMatchObject(fails("no rack for new"));
    expect(await run(installed, ["known"])).toMatchObject(answers("/r1"));
    expect(service.requests).toHaveLength(2);
  },
);

test("asks again once the pause is over, or the clock has gone back", async () => {
  const service = await server(oneRack);
  const installed = installScript(service.url);
  await run(installed, ["known"]);
  for (const [age, status] of [
    [25, 3],
    [31, 0],
    [-3600, 0],
  ]) {
    writeFileSync(join(installed.state, "paused"), `${Math.floor(Date.now() / 1000) - age} an outage\n`);
    expect((await run(installed, [`new${age}`])).status).toBe(status);
  }
});

test("a guessed fallback or a failed host is no answer, and holds up no other host", async () => {
  const installed = installScript((await batchService({ good: "/dc/r1", later: "/dc/r2", bad: "/a b" })).url);
  expect(await run(installed, ["nowhere"])).toMatchObject(fails("guess"));
  expect(await run(installed, ["good", "bad", "nowhere"])).toMatchObject(fails("no rack for bad"));
  expect(readdirSync(join(installed.state, "hosts"))).toEqual(["good"]);
  expect(await run(installed, ["later"])).toMatchObject(answers("/dc/r2"));
});

test("the token is in no process's arguments", async () => {
  const commandLines = [];
  const service = await server((request, response) => {
    // Only the script's own processes: they are this one's descendants.
    const visit = (pid) => {
      commandLines.push(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
      for (const list of globSync(`/proc/${pid}/task/*/children`))
        readFileSync(list, "utf8").match(/\d+/g)?.forEach(visit);
    };
    visit(process.pid);
    oneRack(request, response);
  });
  await run(installScript(service.url), ["dn1"]);
  expect(service.requests[0].headers.authorization).toBe(`Bearer ${READ_TOKEN}`);
  expect(commandLines.join()).toContain("curl");
  expect(commandLines.join()).not.toContain(READ_TOKEN);
});

test("names a bad setting, and the environment wins over the file", async () => {
  const { url } = await tableService("dn1 /r1\n");
  const installed = installScript(url, "wrong");
  expect(await run(installed, ["dn1"], { RACKMAP_TOKEN: READ_TOKEN })).toMatchObject(answers("/r1"));
  expect(await run(installed, ["dn2"])).toMatchObject(fails("HTTP 401"));
  writeFileSync(installed.settings, "RACKMAP_ULR=typo\n");
  expect(await run(installed, ["dn1"])).toMatchObject(fails("may only set", 2));
  writeFileSync(installed.settings, `RACKMAP_URL=${url} # production\n`);
  expect(await run(installed, ["dn1"])).toMatchObject(fails("nor a comment", 2));
  writeFileSync(installed.settings, `RACKMAP_URL=${url}\nRACKMAP_STATE_DIR=$HOME/state\n`);
  expect(await run(installed, ["dn1"])).toMatchObject(fails("not expanded", 2));
  rmSync(installed.settings);
  expect(await run(installed, ["dn1"])).toMatchObject(fails("set RACKMAP_URL", 2));
});

test("keeps its copy in a private temporary folder by default, and trusts no other", async () => {
  const service = await server(oneRack);
  const installed = installScript(service.url);
  rmSync(installed.settings);
  const env = { RACKMAP_URL: service.url, TMPDIR: tempFolder() };
  await run(installed, ["dn1"], env);
  service.handle = OUTAGES["a 500"];
  expect(await run(installed, ["dn1"], env)).toMatchObject(answers("/r1"));

  chmodSync(join(env.TMPDIR, `rackmap-${process.getuid()}`), 0o777);
  expect(await run(installed, ["dn1"], env)).toMatchObject(fails("not this user's alone"));
});

test("still answers when it can keep no copy", async () => {
  const installed = installScript((await server(oneRack)).url);
  writeFileSync(installed.state, "a file in the folder's place");
  expect(await run(installed, ["dn1"])).toEqual({
    ...answers("/r1"),
    stderr: expect.stringContaining("cannot write"),
  });
});
