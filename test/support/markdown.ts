import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./bundle.ts";

/** The fenced blocks of one language in a page of the manual. */
export function codeBlocks(page, language) {
  const fenced = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms");
  return Array.from(readFileSync(join(ROOT, page), "utf8").matchAll(fenced), (match) => match[1]);
}
