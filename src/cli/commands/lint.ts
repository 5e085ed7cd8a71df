import { readMap } from "../../formats/read-map.ts";
import { readSettings } from "../../service/settings.ts";
import { MapError } from "../../topology/map-error.ts";
import { rackDepth } from "../../topology/rack.ts";
import { isFault, type MapProblem } from "../../topology/rack-map.ts";
import { EXIT, type ExitCode, oneFile, parse } from "../command.ts";
import { nameOf, open } from "../input.ts";
import { readOptions } from "../map-file.ts";
import { count, print, printJson } from "../output.ts";

export const help = `Examples:
  rackmap lint topology.data
  RACK_PATH='/{site}/{rack}' rackmap lint devices.csv

Usage: rackmap lint FILE
Would this map load, and work in Hadoop? It fails on faulty entries and on racks of different depths.

  --strict         Fail on warnings too, such as lines that Hadoop's own TableMapping would drop
  --json           Print JSON`;

interface Findings {
  readonly format?: string;
  readonly entries: number;
  readonly racks: number;
  readonly problems: readonly MapProblem[];
  readonly problemCount: number;
}

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, { strict: { type: "boolean" }, json: { type: "boolean" } });
  const file = oneFile(positionals);
  const findings = await examine(file);
  const { format, entries, racks, problems, problemCount } = findings;
  const ok = !problems.some(({ severity }) => values.strict || severity === "error");
  if (values.json) {
    printJson({ ok, ...findings });
  } else {
    const place = (line?: number): string => (line === undefined ? nameOf(file) : `${nameOf(file)}:${line}`);
    const summary = `${format}, ${count(entries, "key")}, ${count(racks, "rack")}, ${count(problemCount, "problem")}`;
    print([
      ...problems.map(({ severity, message, line }) => `${place(line)}: ${severity}: ${message}`),
      `${ok ? "OK" : "FAILED"}: ${format ? summary : "the map would not load"}`,
    ]);
  }
  return ok ? EXIT.fine : EXIT.checkFailed;
}

async function examine(file: string): Promise<Findings> {
  const { DEFAULT_RACK: fallback } = readSettings({ DEFAULT_RACK: process.env.DEFAULT_RACK });
  const read = await readMap(open(file), readOptions()).catch((error) => {
    if (error instanceof MapError) return error;
    throw error;
  });
  if (read instanceof MapError)
    return { entries: 0, racks: 0, problems: [error(read.message)], problemCount: 1 };

  const { map, format, notes } = read;
  const racks = new Set<string>();
  for (const [, place] of map.entries()) if (place !== null && !isFault(place)) racks.add(place);
  const depths = [...new Set([...racks, ...(fallback ? [fallback] : [])].map(rackDepth))].sort(
    (a, b) => a - b,
  );
  const mixed =
    depths.length > 1
      ? [
          error(
            `the racks${fallback ? " and DEFAULT_RACK" : ""} have depths ${depths.join(" and ")}; Hadoop takes only one`,
          ),
        ]
      : [];
  const problemCount = map.problemCount + mixed.length + notes.length;
  return {
    format,
    entries: map.size,
    racks: racks.size,
    problems: [...map.problems, ...mixed, ...notes],
    problemCount,
  };
}

function error(message: string): MapProblem {
  return { severity: "error", message };
}
