import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, globSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const NETBOX_VERSION = "4.7.3";
const CACHE_HOME = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
/** Holds what takes minutes to make. It is safe to delete. */
export const CACHE = join(CACHE_HOME, "rackmap-tests", `netbox-${NETBOX_VERSION}`);
export const IS_ROOT = process.getuid() === 0;

/** NetBox needs Python 3.12, and pip compiles its PostgreSQL driver against Python's headers. */
const PYTHON_CHECK = `
import ensurepip, os, sys, sysconfig
sys.exit(sys.version_info < (3, 12) or not os.path.exists(sysconfig.get_path("include") + "/Python.h"))`;

/** Installs what is missing, and gives the folders of PostgreSQL's and NetBox's programs. */
export function install() {
  const postgresBin = () =>
    globSync("/usr/lib/postgresql/*/bin").findLast((bin) => existsSync(`${bin}/initdb`));
  installDebianPackages({ postgresql: postgresBin(), "redis-server": works("redis-server", "--version") });
  return { postgresBin: postgresBin(), netboxBin: installNetbox() };
}

function installNetbox() {
  const venv = join(CACHE, "venv");
  const finished = join(venv, "installed");
  if (!existsSync(finished) || !works(join(venv, "bin/python"), "--version")) {
    console.log(`Installing NetBox ${NETBOX_VERSION} in ${CACHE}, which takes about a minute`);
    rmSync(venv, { recursive: true, force: true });
    mkdirSync(CACHE, { recursive: true });
    installDebianPackages({
      "build-essential": works("gcc", "--version"),
      "libpq-dev": existsSync("/usr/include/postgresql/libpq-fe.h"),
    });
    run(findPython() ?? installPython(), "-m", "venv", venv);
    run(join(venv, "bin/pip"), "install", "--quiet", `netbox==${NETBOX_VERSION}`);
    writeFileSync(finished, "");
  }
  return join(venv, "bin");
}

function findPython() {
  const candidates = [
    ...["python3", "python3.12", "python3.13", "python3.14"],
    ...globSync(join(homedir(), ".pyenv/versions/3.1[2-4].*/bin/python")).sort(),
    join(CACHE, "python/bin/python"),
  ];
  return candidates.find((python) => works(python, "-c", PYTHON_CHECK));
}

/** Debian 12's own Python is too old; Debian 13's and Ubuntu 24.04's will do. */
function installPython() {
  if (works("micromamba", "--version")) {
    run("micromamba", "create", "-qy", "-p", join(CACHE, "python"), "-c", "conda-forge", "python=3.12");
  } else {
    installDebianPackages({ "python3-venv": false, "python3-dev": false });
  }
  const python = findPython();
  if (!python)
    throw new Error("NetBox needs Python 3.12 or later: install it, or micromamba, which fetches it");
  return python;
}

function installDebianPackages(isPresent) {
  const missing = Object.keys(isPresent).filter((name) => !isPresent[name]);
  if (missing.length === 0) return;
  if (!IS_ROOT && !works("sudo", "-n", "true")) {
    throw new Error(`NetBox needs more packages. Run: sudo apt-get install ${missing.join(" ")}`);
  }
  console.log(`Installing ${missing.join(", ")} with apt-get`);
  const aptGet = [...(IS_ROOT ? [] : ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"];
  run(...aptGet, "update");
  run(...aptGet, "install", "-y", "--no-install-recommends", ...missing);
}

function works(command, ...args) {
  return spawnSync(command, args).status === 0;
}

function run(command, ...args) {
  execFileSync(command, args, { stdio: "inherit" });
}
