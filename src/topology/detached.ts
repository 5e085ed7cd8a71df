/** A copy of plain data. A string cut from a larger text keeps all of that text in memory; its copy does not. */
export function detached<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}
