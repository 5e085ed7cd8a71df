import { watchFile } from "node:fs";

const POLL_MS = 250;
/** Longer than a poll, so that a file that is still being written is not read. */
const QUIET_MS = 400;

/** Calls `onEdit` once a change to the file has settled. Polling also sees a file replaced, or a link moved. */
export function watchEdits(path: string, onEdit: () => void): void {
  let timer: NodeJS.Timeout | undefined;
  watchFile(path, { interval: POLL_MS, persistent: false }, () => {
    clearTimeout(timer);
    timer = setTimeout(onEdit, QUIET_MS);
  });
}
