const MAX_WAIT_SECONDS = 25;
const WAIT = /(?:^|,)\s*wait\s*=\s*"?(\d+(?:\.\d+)?)"?\s*(?:[,;]|$)/i;

export const PREFER_HEADER = {
  prefer: `\`wait=N\` sets how many seconds to wait for the source, up to ${MAX_WAIT_SECONDS}.`,
} as const;

/** The wait that the request prefers. As RFC 7240 says, a preference that is not understood is ignored. */
export function preferredWaitMs(request: Request): number | undefined {
  const seconds = WAIT.exec(request.headers.get("prefer") ?? "")?.[1];
  return seconds === undefined ? undefined : Math.min(Number(seconds), MAX_WAIT_SECONDS) * 1000;
}
