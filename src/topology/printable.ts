const NOT_PLAIN_ASCII = /[^ -~]/;

/** Escapes what a terminal would obey or hide, in a way that is also good JSON. */
export function printable(text: string): string {
  if (!NOT_PLAIN_ASCII.test(text)) return text;
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (hidden) =>
    hidden.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}
