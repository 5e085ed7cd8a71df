import type { Reader } from "./reader.ts";

/**
 * Every map format, by the name that MAP_FORMAT takes. The first that recognises a file reads it, so the loosest
 * comes last. Readers are loaded on demand, which keeps them out of every start-up.
 */
export const READERS = {
  rackmap: () => import("./readers/rackmap.ts"),
  cloudera: () => import("./readers/cloudera.ts"),
  kubernetes: () => import("./readers/kubernetes.ts"),
  ansible: () => import("./readers/ansible.ts"),
  json: () => import("./readers/json.ts"),
  kafka: () => import("./readers/kafka.ts"),
  nodetool: () => import("./readers/nodetool.ts"),
  slurm: () => import("./readers/slurm.ts"),
  dfsadminReport: () => import("./readers/dfsadmin-report.ts"),
  printTopology: () => import("./readers/print-topology.ts"),
  csv: () => import("./readers/csv.ts"),
  cassandra: () => import("./readers/cassandra.ts"),
  ambari: () => import("./readers/ambari.ts"),
  table: () => import("./readers/table.ts"),
} satisfies Record<string, () => Promise<{ reader: Reader }>>;

export type FormatName = keyof typeof READERS;
export const FORMAT_NAMES = Object.keys(READERS) as FormatName[];

/** The format that a user means by `text`, in any letter case. */
export function formatNamed(text: string): FormatName | undefined {
  return FORMAT_NAMES.find((name) => name.toLowerCase() === text.trim().toLowerCase());
}

/** The headings in a HOST_COLUMNS setting, or undefined if it has none. */
export function headingsIn(text: string): string[] | undefined {
  const headings = text.split(",").flatMap((heading) => heading.trim() || []);
  return headings.length > 0 ? headings : undefined;
}
