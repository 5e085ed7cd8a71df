/** A setting is bad or missing. The message names it, and never quotes it. */
export class SettingError extends Error {}

/** For a server that must start anyway, and answer each request with the error. */
export function orSettingError<T>(create: () => T): T | SettingError {
  try {
    return create();
  } catch (error) {
    if (error instanceof SettingError) return error;
    throw error;
  }
}
