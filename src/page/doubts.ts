import { RackmapError, type StatusReply, type TopologyReply } from "../client/index.ts";
import { count, notice } from "./dom.ts";

export function doubtsOf({ unknown, stale }: { unknown: string[]; stale: string[] }): HTMLElement[] {
  return [
    unknown.length > 0 && notice("bad", `${count(unknown.length, "unknown host")}, on no rack`, unknown),
    stale.length > 0 &&
      notice("warn", `${count(stale.length, "stale host")}, not confirmed by the source`, stale),
  ].filter((node) => node !== false);
}

export function mapNotices(
  { map, problems, problemCount, store }: StatusReply,
  topology?: TopologyReply,
): HTMLElement[] {
  const lines = problems.map(
    ({ severity, message, line }) => `${severity}${line ? `, line ${line}` : ""}: ${message}`,
  );
  const tone = problems.some(({ severity }) => severity === "error") ? "bad" : "warn";
  const unassigned = topology?.unassigned ?? [];
  return [
    map.error !== undefined && notice("bad", `The source's map could not be read: ${map.error}`),
    topology?.stale && notice("warn", "This map is stale: the source could not confirm it."),
    topology?.complete === false &&
      notice("warn", "This is not the whole map, only the hosts that are cached."),
    problemCount > 0 && notice(tone, `${count(problemCount, "problem")} in the map`, lines),
    unassigned.length > 0 &&
      notice("warn", `${count(unassigned.length, "host")} listed with no rack`, unassigned),
    store.problem !== undefined && notice("warn", `The store is not in use: ${store.problem}`),
  ].filter((node) => node instanceof HTMLElement);
}

export function failureOf(error: Error): HTMLElement[] {
  return [
    notice("bad", `Failed: ${error.message}`, error instanceof RackmapError ? error.problem?.failed : []),
  ];
}
