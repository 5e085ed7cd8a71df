/** What the page's address holds. It is all in the fragment, which a browser never sends to a server. */
export interface Link {
  readonly query: string;
  /** The rack that was opened, or empty for the one that the search leads to. */
  readonly rack: string;
  readonly down: readonly string[];
}

export function readLink(fragment: string): Link {
  const fields = new URLSearchParams(fragment.slice(1));
  return { query: fields.get("q") ?? "", rack: fields.get("rack") ?? "", down: fields.getAll("down") };
}

export function fragmentOf({ query, rack, down }: Link): string {
  const fields = [["q", query], ["rack", rack], ...down.map((path) => ["down", path])];
  const text = String(new URLSearchParams(fields.filter(([, value]) => value !== "")));
  return text && `#${text.replaceAll("%2F", "/")}`;
}
