import type { CommandEntry } from "./command.ts";

export const SERVICE_COMMANDS: readonly CommandEntry[] = [
  { usage: "reload HOST...", summary: "Drop cached answers", load: () => import("./commands/reload.ts") },
  { usage: "serve", summary: "Run the service", load: () => import("./commands/serve.ts") },
];
