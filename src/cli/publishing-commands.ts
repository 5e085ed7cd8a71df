import type { CommandEntry } from "./command.ts";

export const PUBLISHING_COMMANDS: readonly CommandEntry[] = [
  {
    usage: "plan FILE",
    summary: "What would publishing this map change?",
    load: () => import("./commands/plan.ts"),
  },
  { usage: "publish FILE", summary: "Put this map in service", load: () => import("./commands/publish.ts") },
  { usage: "history", summary: "List the published maps", load: () => import("./commands/history.ts") },
  {
    usage: "rollback VERSION",
    summary: "Put an earlier map back in service",
    load: () => import("./commands/rollback.ts"),
  },
];
