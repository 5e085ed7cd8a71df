import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, openSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { freePort } from "../../support/loopback.ts";
import { CACHE, IS_ROOT, install } from "./install.ts";

const PYTHON = join(import.meta.dirname, "../python");
const NOBODY = 65_534;
const START_WITHIN_MS = 240_000;

const exec = promisify(execFile);

/**
 * A real NetBox on free loopback ports, with its PostgreSQL, Redis and webhook worker. It has 240 servers for
 * each rack of a hall, and the odd cases in populate.py. `env` lets `python` reach it from another process.
 */
export async function startNetbox({ racksPerHall = 12 } = {}) {
  const { postgresBin, netboxBin } = install();
  const servers = new Servers();
  const [webPort, postgresPort, redisPort] = [await freePort(), await freePort(), await freePort()];
  const url = `http://127.0.0.1:${webPort}`;
  const env = {
    PATH: `${netboxBin}:${postgresBin}:${process.env.PATH}`,
    LANG: "C.UTF-8",
    NETBOX_ROOT: servers.folder,
    NETBOX_CONFIGURATION: "configuration",
    PYTHONPATH: PYTHON,
    PYTHONPYCACHEPREFIX: join(CACHE, "bytecode"),
    PGHOST: "127.0.0.1",
    PGPORT: `${postgresPort}`,
    PGUSER: "netbox",
    PGDATABASE: "postgres",
    REDIS_PORT: `${redisPort}`,
  };
  try {
    await startDatabases(servers, env);
    await migrate(env, join(CACHE, `migrated-postgresql-${basename(dirname(postgresBin))}.sql`));
    const tokens = await python(env, "populate", racksPerHall);
    servers.start("netbox", ["rqworker"], { env });
    // As in the gunicorn.py that NetBox ships, but for --preload, which only makes it start sooner.
    const shipped = ["--workers=5", "--threads=3", "--timeout=120", "--max-requests=5000"];
    const gunicorn = ["netbox.wsgi", `--bind=127.0.0.1:${webPort}`, "--preload", "--no-control-socket"];
    servers.start("gunicorn", [...gunicorn, ...shipped], { env });
    await servers.waitFor(() => fetch(`${url}/api/status/`));
    return { url, tokens, env, close: () => servers.stop() };
  } catch (error) {
    await servers.stop();
    throw error;
  }
}

/** Calls `main` of a module in the python folder, among NetBox's models, and gives its result. */
export async function python(env, module, ...args) {
  const code = `import json, ${module}; print(json.dumps(${module}.main(*${JSON.stringify(args)})))`;
  const { stdout } = await exec("netbox", ["shell", "-v0", "-c", code], { env, maxBuffer: 2 ** 28 });
  return JSON.parse(stdout.trimEnd().split("\n").at(-1));
}

async function startDatabases(servers, env) {
  // PostgreSQL refuses to run as root.
  const options = { env, cwd: servers.folder, ...(IS_ROOT && { uid: NOBODY, gid: NOBODY }) };
  if (IS_ROOT) chownSync(servers.folder, NOBODY, NOBODY);
  await exec("initdb", ["-D", "postgres", "-U", env.PGUSER, "-A", "trust", "--no-sync"], options);
  const settings = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"];
  servers.start("postgres", ["-D", "postgres", ...settings], options);
  servers.start("redis-server", ["--bind", "127.0.0.1", "--port", env.REDIS_PORT, "--save", ""], { env });
  await servers.waitFor(() => exec("pg_isready", { env }));
}

async function migrate(env, dump) {
  if (existsSync(dump)) {
    await exec("psql", ["--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file", dump], { env });
    return;
  }
  console.log("Migrating NetBox's database, which takes about four minutes the first time");
  await exec("netbox", ["migrate", "--no-input"], { env });
  await exec("pg_dump", ["--file", `${dump}.${process.pid}`], { env });
  renameSync(`${dump}.${process.pid}`, dump);
}

/** Processes that share a scratch folder and a log, and that end with this one even if it is killed. */
class Servers {
  folder = mkdtempSync(join(tmpdir(), "rackmap-netbox-"));
  #logPath = join(this.folder, "servers.log");
  #log = openSync(this.#logPath, "a");
  #running = [];

  constructor() {
    process.once("exit", () => rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 }));
    // By default a signal ends the process without an "exit" event.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  }

  start(command, args, options) {
    const stdio = ["ignore", this.#log, this.#log];
    const child = spawn("setpriv", ["--pdeathsig=INT", command, ...args], {
      cwd: this.folder,
      stdio,
      ...options,
    });
    this.#running.push({ child, ended: once(child, "exit") });
  }

  async waitFor(probe) {
    const deadline = Date.now() + START_WITHIN_MS;
    while (Date.now() < deadline && this.#running.every(({ child }) => child.exitCode === null)) {
      try {
        return await probe();
      } catch {
        await sleep(200);
      }
    }
    throw new Error(`NetBox's servers did not start:\n${readFileSync(this.#logPath, "utf8")}`);
  }

  async stop() {
    for (const { child, ended } of this.#running.toReversed()) {
      child.kill("SIGINT");
      await ended;
    }
  }
}
