import type { CommandEntry } from "./command.ts";

export const MAP_COMMANDS: readonly CommandEntry[] = [
  {
    usage: "lint FILE",
    summary: "Would this map load, and work in Hadoop?",
    load: () => import("./commands/lint.ts"),
  },
  {
    usage: "diff FILE",
    summary: "Which hosts of a map, or of a running cluster, have another true rack?",
    load: () => import("./commands/diff.ts"),
  },
  { usage: "export", summary: "Write the whole map", load: () => import("./commands/export.ts") },
];
