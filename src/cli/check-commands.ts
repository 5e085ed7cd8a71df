import type { CommandEntry } from "./command.ts";

export const CHECK_COMMANDS: readonly CommandEntry[] = [
  {
    usage: "hosts [DOMAIN]",
    summary: "List the machines in a rack or site",
    load: () => import("./commands/hosts.ts"),
  },
  {
    usage: "check RULES",
    summary: "Would every cluster outlive the loss of a rack? May these be powered down?",
    load: () => import("./commands/check.ts"),
  },
  {
    usage: "waves RULES",
    summary: "Which racks may be restarted together?",
    load: () => import("./commands/waves.ts"),
  },
  {
    usage: "spread HOST...",
    summary: "Do these hosts span enough racks?",
    load: () => import("./commands/spread.ts"),
  },
  {
    usage: "audit FILE",
    summary: "Would HDFS's blocks, or Kafka's partitions, outlive the loss of a rack?",
    load: () => import("./commands/audit.ts"),
  },
];
