import { chmodSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  installScript,
  OUTAGES,
  READ_TOKEN,
  runScript as run,
  server,
  tableService,
  tempFolder,
} from "./fixtures.ts";

const answers = (...racks) => ({ status: 0, racks });
const fails = (cause, status = 3) => ({ status, racks: [], stderr: expect.stringContaining(cause) });
const oneRack = (_request, response) => response.end('{"racks":["/r1"],"unknown":[],"stale":[]}');

test("prints only racks, or only the cause", async () => {
  const service = await tableService("dn1 /r1\n");
  const installed = installScript(service.url);
  expect(await run(installed, ["dn1", " dn1 ", "a b", "a\nb"])).toEqual({
    ...answers("/r1", "/r1", "/default-rack", "/default-rack"),
    stderr: "",
  });
  expect(await run(installed, [])).toMatchObject(answers());
  await service.stop();
  expect(await run(installed, ["dn1", "dn2"])).toMatchObject(fails("no rack for dn2"));
});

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
  expect(await run(installed, ["dn1"], env)).toMatchObject(fails("not private to this user"));
});
