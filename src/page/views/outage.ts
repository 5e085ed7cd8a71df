import { action, type Child, element, lines, notice } from "../dom.ts";
import { type Inventory, machineCount } from "../model/inventory.ts";
import type { Marks } from "../model/marks.ts";
import { count, number, readable } from "../words.ts";
import { pathText } from "./parts.ts";

/** What is marked as down, and how much of the map is left. */
export function outagePanel({ racks, noun }: Inventory, { paths, racksLeft, unmatched }: Marks): Child[] {
  if (paths.length === 0) return [];
  const machines = `${number(machineCount(racksLeft))} of ${count(machineCount(racks), noun)}`;
  const chips = paths.map((path) =>
    Object.assign(action("mark", path, "small bad", pathText(path), " ×"), {
      ariaLabel: `Bring back ${readable(path)}`,
    }),
  );
  return [
    element(
      "div",
      "chips",
      element("strong", "", "What if these are down?"),
      ...chips,
      paths.length > 1 && action("mark", "", "small", "Bring all back"),
    ),
    element("p", "", `Left: ${machines}, on ${number(racksLeft.length)} of ${count(racks.length, "rack")}.`),
    unmatched.length > 0 && notice("warn", "These match nothing in the map", lines(unmatched.map(readable))),
  ];
}
