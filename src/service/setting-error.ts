/** A setting is bad or missing. The message names it, and never quotes it. */
export class SettingError extends Error {}
