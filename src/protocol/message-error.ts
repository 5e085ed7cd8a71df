/** A message is malformed, or cannot be written in the form asked for. The text names the cause. */
export class MessageError extends Error {}

/** A message is past a stated limit. */
export class TooLargeError extends MessageError {}
