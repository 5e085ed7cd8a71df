import type { ChangeCounts } from "../protocol/change-counts.ts";
import type { PublishReply } from "../protocol/publish.ts";
import { tell } from "./output.ts";

export function countsText({ added, moved, removed, failed }: ChangeCounts): string {
  return `${added} added, ${moved} moved, ${removed} removed${failed > 0 ? `, ${failed} faulty` : ""}`;
}

export function tellPublished({ version, counts, changed, warning }: PublishReply): void {
  tell(changed ? `published ${version}: ${countsText(counts)}` : `${version} is in service already`);
  if (warning) tell(`warning: ${warning}`);
}
