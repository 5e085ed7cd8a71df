/** The source or the store could not do what was asked. It may on another try. */
export class UnavailableError extends Error {}
