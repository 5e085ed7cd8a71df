import type { CommandEntry } from "./command.ts";

export const CHECK_COMMANDS: readonly CommandEntry[] = [
  {
    usage: "spread HOST...",
    summary: "Do these hosts span enough racks?",
    load: () => import("./commands/spread.ts"),
  },
  {
    usage: "audit FILE",
    summary: "Would the blocks in an fsck report outlive the loss of a rack?",
    load: () => import("./commands/audit.ts"),
  },
];
