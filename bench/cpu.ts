import { readdirSync, readFileSync } from "node:fs";

function childIds(): string[] {
  const lists = readdirSync("/proc/self/task").map((task) =>
    readFileSync(`/proc/self/task/${task}/children`, "utf8"),
  );
  return lists.join(" ").match(/\d+/g) ?? [];
}

/** Runs `start`, which must spawn one workerd process, and adds a reader of the CPU time of all its threads. Linux only. */
export async function withCpuClock<T extends object>(
  start: () => Promise<T>,
): Promise<T & { cpuMs(): number }> {
  const earlier = childIds();
  const started = await start();
  const pid = childIds().findLast(
    (id) => !earlier.includes(id) && readFileSync(`/proc/${id}/comm`, "utf8") === "workerd\n",
  );
  const nanoseconds = (task: string): number =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"), 10);
  const cpuMs = (): number =>
    readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanoseconds(task) / 1e6, 0);
  return { ...started, cpuMs };
}
