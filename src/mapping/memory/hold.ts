import { compareMaps, whyRisky } from "../../topology/changes.ts";
import type { HeldMap } from "../errors.ts";
import type { MapCopy } from "./map-copy.ts";

export type Verdict = { readonly taken: MapCopy } | { readonly held: HeldMap };

/** May `offered` replace the map in service? `accept` is the version of a risky map that may. */
export function judge(
  inService: MapCopy,
  offered: MapCopy,
  maxChangePercent: number,
  accept?: string,
): Verdict {
  const { version } = offered.map;
  if (version === inService.map.version) return { taken: { ...offered, change: inService.change } };
  const changes = compareMaps(inService.map, offered.map);
  const { counts } = changes;
  const isAccepted = version === accept || inService.accepted.includes(version);
  const reason = isAccepted ? undefined : whyRisky(changes, maxChangePercent);
  if (reason !== undefined) return { held: { version, reason, ...counts } };
  return { taken: { ...offered, change: { previous: inService.map.version, counts } } };
}
