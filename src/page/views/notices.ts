import { isFault } from "../../topology/place.ts";
import { type Child, element, lines, notice, scrolling, type Tone } from "../dom.ts";
import type { Inventory, Row } from "../model/inventory.ts";
import { isPerHost, type Status } from "../model/watcher.ts";
import { count, dateAndTime, duration, number } from "../words.ts";
import { countsText } from "./history.ts";

const LINES_PER_PAGE = 100;

/** `answeredAt` is 0 if the service has never answered. */
export function serviceGone(cause: string, answeredAt: number): HTMLElement {
  const asOf =
    answeredAt > 0 ? `What is shown is from ${dateAndTime(answeredAt)}, and may be out of date. ` : "";
  return notice(
    "bad",
    "The service is not answering",
    element("p", "cause", cause),
    element("p", "", `${asOf}The page keeps trying.`),
  );
}

/** The most urgent first. */
export function mapNotices(status: Status, { rows }: Inventory): Child[] {
  const { store } = status;
  const [faulty, unassigned] = [
    rows.filter((row) => isFault(row.place)),
    rows.filter((row) => row.place === null),
  ];
  return [
    ...sourceNotices(status),
    problems(status),
    faulty.length > 0 &&
      folded("bad", `Lookups fail for ${count(faulty.length, "faulty host")}`, faulty.map(keysText)),
    unassigned.length > 0 &&
      folded("warn", `${count(unassigned.length, "host")} listed with no rack`, unassigned.map(keysText)),
    store.problem !== undefined &&
      notice("warn", "The store is not in use", element("p", "cause", store.problem)),
    isPerHost(status) &&
      notice(
        "info",
        "This source has no whole map",
        element(
          "p",
          "",
          "The racks show only the hosts that the service has cached, as it last saw them. Press Enter in the search, or paste a list, to look up any host.",
        ),
      ),
  ];
}

function sourceNotices(status: Status): Child[] {
  const { held, error, stale } = status.map;
  // While a map is held, the last error is usually the hold itself.
  const cause = held && error?.includes(held.version) ? undefined : error;
  const effect = (): HTMLElement => element("p", "", effectOf(status));
  return [
    cause !== undefined && notice("bad", "The source cannot be read", element("p", "cause", cause), effect()),
    held &&
      notice(
        "warn",
        "A new map is held, and is not in service",
        element("p", "cause", `${held.reason} (${countsText(held)})`),
        element(
          "p",
          "",
          "If the change is meant, run ",
          element("code", "", `rackmap reload --accept ${held.version}`),
        ),
        cause === undefined && effect(),
      ),
    stale && !held && cause === undefined && notice("warn", "The source has not answered in time", effect()),
  ];
}

/** What a source's trouble means for lookups. */
function effectOf(status: Status): string {
  const { entries, stale, maxStaleSeconds } = status.map;
  if (isPerHost(status)) return "Lookups fail for hosts that are not cached.";
  if (entries === 0) return "There is no map in service, so lookups fail.";
  const limit = `until it is ${duration(maxStaleSeconds)} old`;
  return `Lookups and this page use the last good map${stale ? ", which is stale," : ""} ${limit}.`;
}

function problems({ problems, problemCount, map }: Status): Child {
  if (problemCount === 0) return undefined;
  const isOfOldMap = map.error !== undefined || map.held !== undefined;
  const hasErrors = problems.some(({ severity }) => severity === "error");
  const shown = problems.length < problemCount ? `; the first ${number(problems.length)} are shown` : "";
  const node = folded(
    hasErrors ? "bad" : "warn",
    `${count(problemCount, "problem")} in the ${isOfOldMap ? "last good map" : "map"}${shown}`,
    problems.map(({ severity, message, line }) => `${severity}${line ? `, line ${line}` : ""}: ${message}`),
  );
  node.open = hasErrors && !isOfOldMap;
  return node;
}

function folded(tone: Tone, title: string, texts: readonly string[]): HTMLDetailsElement {
  const list = scrolling(lines(texts, LINES_PER_PAGE));
  return element("details", `notice ${tone}`, element("summary", "", element("strong", "", title)), list);
}

function keysText({ keys }: Row): string {
  return keys.join(" ");
}
