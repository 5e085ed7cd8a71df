import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ROOT, TOOL_CACHE } from "./bundle.ts";

/** The command as it is packaged. The test scripts build it first. */
export const COMMAND = join(ROOT, "dist/cli/rackmap.cjs");

export async function run(command, args, { input = "", env, cwd } = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, XDG_CACHE_HOME: TOOL_CACHE, ...env } });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr };
}

export function rackmap(args, options) {
  return run(process.execPath, [COMMAND, ...args], options);
}

/** A new folder. `file(name, content)` writes into it and gives the path. */
export function scratch() {
  const path = mkdtempSync(join(tmpdir(), "rackmap-test-"));
  const file = (name, content) => {
    writeFileSync(join(path, name), content);
    return join(path, name);
  };
  return { path, file, remove: () => rmSync(path, { recursive: true }) };
}
