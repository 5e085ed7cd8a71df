// One table of cases for the script and the plugin, which follow the same rules when they ask the service.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  addresses,
  batchService,
  eventually,
  installScript,
  OUTAGES,
  peer,
  pluginSettings,
  proxyTo,
  runScript,
  tableService,
  tempFolder,
} from "./fixtures.ts";

/** The state folders that version 0.1.0's script and plugin wrote, as the text of each file by its path. */
const COPIES_V1 = JSON.parse(readFileSync(join(import.meta.dirname, "copies-v1.json"), "utf8"));

// `resolve` takes and gives words, or "failed". `restart` ends the process and any pause, and keeps the copy.
const CLIENTS = {
  script(url) {
    const installed = installScript(url);
    let log = "";
    return {
      state: installed.state,
      copyFolder: join(installed.state, "hosts"),
      log: () => log,
      async resolve(hosts) {
        const { status, racks, stderr } = await runScript(installed, hosts.split(" "));
        log += stderr;
        return status === 0 ? racks.join(" ") : "failed";
      },
      restart: () => rmSync(join(installed.state, "paused"), { force: true }),
    };
  },
  plugin(url) {
    const state = join(tempFolder(), "state");
    const settings = pluginSettings(url, { state, refresh: "1h" });
    let process = peer("MappingPeer", settings);
    return {
      state,
      copyFolder: join(state, "names"),
      log: () => process.log(),
      async resolve(hosts) {
        // The script has no memory, so the plugin must not answer from its own.
        await process.ask("reload");
        return process.ask(`resolve ${hosts}`);
      },
      async restart() {
        await process.finish();
        process = peer("MappingPeer", settings);
      },
    };
  },
};

describe.for(Object.keys(CLIENTS))("the %s", (kind) => {
  const connect = CLIENTS[kind];

  test("gives a rack for each host, in order, however it is spelt", async () => {
    const proxy = await proxyTo(
      await tableService('10.0.0.1 /dc/r1\ndn2 /dc/"a\\b",null]%s\n2001:db8::1 /dc/机架\n'),
    );
    const client = connect(proxy.url);
    expect(await client.resolve("10.0.0.1 DN2:9866 [2001:db8::1] nowhere 10.0.0.1")).toBe(
      '/dc/r1 /dc/"a\\b",null]%s /dc/机架 /default/default-rack /dc/r1',
    );
    expect(proxy.requests[0].headers).toMatchObject({
      "user-agent": `rackmap-hadoop-${kind}`,
      prefer: "wait=2",
    });
    expect((await client.resolve(addresses(20_000).join(" "))).split(" ")).toHaveLength(20_000);
    expect(client.log()).toBe("");
  });

  test("calls what cannot be a host unknown, and still answers the rest", async () => {
    const client = connect((await tableService("dn1 /r1\n")).url);
    const junk = ["", "a,dn1", 'x"],"', "$(id)", "*", "../paused", "..", "-K", "a=b", "é", "a".repeat(300)];
    expect(await client.resolve([...junk, "dn1"].join(" "))).toBe(
      `${"/default-rack ".repeat(junk.length)}/r1`,
    );
    await client.restart();
    expect(readdirSync(client.copyFolder)).toEqual(["dn1"]);
  });

  test("keeps only found hosts in its copy, even one on the fallback rack", async () => {
    const service = await tableService("kept /spare\nmoved /r1\nremoved /r1\n", { DEFAULT_RACK: "/spare" });
    const client = connect(service.url);
    await client.resolve("kept moved removed never");
    await service.setTable("kept /spare\nmoved /r2\n");
    expect(await client.resolve("kept moved removed never")).toBe("/spare /r2 /spare /spare");

    await service.stop();
    for (const when of ["before a restart", "after a restart"]) {
      expect(await client.resolve("moved kept"), when).toBe("/r2 /spare");
      expect(await client.resolve("kept removed"), when).toBe("failed");
      expect(await client.resolve("never"), when).toBe("failed");
      await client.restart();
    }
    writeFileSync(join(client.copyFolder, "moved"), "/r");
    expect(await client.resolve("moved"), "a write that was cut short").toBe("failed");
  });

  test("reads the copy that version 0.1.0 wrote", async () => {
    const proxy = Object.assign(await proxyTo({}), { outage: OUTAGES["a 500"] });
    const client = connect(proxy.url);
    const { files, racks } = COPIES_V1[kind];
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(client.state, path)), { recursive: true });
      writeFileSync(join(client.state, path), text);
    }
    expect(await client.resolve(Object.keys(racks).join(" "))).toBe(Object.values(racks).join(" "));
    expect(await client.resolve("nowhere")).toBe("failed");
  });

  test("answers from its copy after each kind of outage, and stops asking", async () => {
    const proxy = await proxyTo(await tableService("known /r1\n"));
    const client = connect(proxy.url);
    await client.resolve("known");
    for (const [name, outage] of Object.entries(OUTAGES)) {
      await client.restart();
      Object.assign(proxy, { outage, requests: [] });
      expect(await client.resolve("new"), name).toBe("failed");
      expect(await client.resolve("known"), name).toBe("/r1");
      expect(proxy.requests, name).toHaveLength(1);
    }
  });

  test("uses the other answers when one host of a batch fails", async () => {
    const service = await tableService("moved /r1\nbroken /r1\nremoved /r1\n");
    const client = connect(service.url);
    await client.resolve("moved broken removed");
    await service.setTable("moved /r2\nbroken /\nadded /r3\nfaulty /\n");
    expect(await client.resolve("moved broken removed added")).toBe("/r2 /r1 /default-rack /r3");
    expect(await client.resolve("moved faulty")).toBe("failed");
    expect(client.log()).toContain('no answer for "faulty"');

    await service.stop();
    await client.restart();
    expect(await client.resolve("moved broken added")).toBe("/r2 /r1 /r3");
    expect(await client.resolve("removed")).toBe("failed");
  });

  test("does not give out a fallback rack that the service guessed, and goes on asking", async () => {
    const client = connect((await batchService({ good: "/dc/r1" })).url);
    expect(await client.resolve("nowhere")).toBe("failed");
    expect(client.log()).toContain("guess");
    expect(await client.resolve("good")).toBe("/dc/r1");
    expect(await client.resolve("nowhere")).toBe("/default/default-rack");
  });

  test("does not take a slow source for a service that is down", async () => {
    const service = await batchService({ "10.0.0.1": "/r1", "10.0.0.2": "/r2", "10.0.0.3": "/r3" });
    const [other, client] = [CLIENTS.script(service.url), connect(service.url)];
    // The service has these two, and the client's copy has neither.
    await other.resolve("10.0.0.1 10.0.0.2");
    service.source.delayMs = 3500;
    expect(await client.resolve("10.9.9.9")).toBe("failed");
    expect(await client.resolve("10.0.0.1")).toBe("/r1");
    expect(await client.resolve("10.0.0.3")).toBe("failed");
    expect(await client.resolve("10.0.0.2")).toBe("/r2");
    await eventually(async () => expect(await client.resolve("10.0.0.3 10.9.9.9")).toBe("/r3 /default-rack"));
  });

  test("keeps the racks in service while a new map is held", async () => {
    const hosts = addresses(50);
    const table = (rack) => hosts.map((host) => `${host} ${rack}\n`).join("");
    const service = await tableService(table("/r1"), { UNKNOWN_TTL_SECONDS: "1" });
    const client = connect(service.url);
    await client.resolve(hosts[0]);
    service.source.table = table("/r2");
    const held = await service.reload();
    expect(held.status).toBe(409);
    await eventually(async () => expect(await client.resolve("10.9.9.9")).toBe("failed"));
    expect(await client.resolve(`${hosts[0]} ${hosts[1]}`)).toBe("/r1 /r1");

    expect(await service.reload({ all: true, accept: held.version })).toMatchObject({ status: 200 });
    expect(await client.resolve(`${hosts[0]} 10.9.9.9`)).toBe("/r2 /default-rack");
  });

  test("still answers when it cannot write its copy", async () => {
    const client = connect((await tableService("dn1 /r1\n")).url);
    writeFileSync(client.state, "a file in the folder's place");
    expect(await client.resolve("dn1")).toBe("/r1");
    await eventually(() => expect(client.log()).toContain("last good copy"));
  });
});
