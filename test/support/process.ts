import { spawn } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";

/** Starts a server in a process group of its own, and waits until it prints something that matches `ready`. */
export async function startProcess(command, args, { ready, ...options }) {
  const child = spawn(command, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const logs = [];
  const ended = once(child, "close");
  const match = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        logs.push(...stripVTControlCharacters(String(chunk)).trimEnd().split("\n"));
        const found = ready.exec(logs.slice(-50).join("\n"));
        if (found) resolve(found);
      });
    }
    ended.then(() => reject(new Error(`${command} ended early:\n${logs.join("\n")}`)), reject);
  });
  return {
    match,
    logs,
    pid: child.pid,
    async close() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGTERM");
      await ended;
    },
  };
}
