import type { CommandEntry } from "./command.ts";

export const SERVICE_COMMANDS: readonly CommandEntry[] = [
  {
    usage: "status",
    summary: "Show the map's version and age, and any fault",
    load: () => import("./commands/status.ts"),
  },
  {
    usage: "reload HOST...",
    summary: "Reread the source, and drop cached answers",
    load: () => import("./commands/reload.ts"),
  },
  { usage: "serve", summary: "Run the service", load: () => import("./commands/serve.ts") },
];
