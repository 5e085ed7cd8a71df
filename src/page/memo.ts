/** Calls `work` again only when an argument is not the very same as last time. */
export function memo<Args extends unknown[], Result>(
  work: (...args: Args) => Result,
): (...args: Args) => Result {
  let last: { args: Args; result: Result } | undefined;
  return (...args) => {
    if (!last || last.args.some((arg, index) => arg !== args[index])) last = { args, result: work(...args) };
    return last.result;
  };
}
