// Packs src/page into one document, with the content security policy that allows it and nothing else.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

function bundle(entry: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  return outputFiles.map((file) => file.text).join("");
}

function hashOf(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

const [style, script] = [bundle("src/page/page.css"), bundle("src/page/main.ts")];
const html = readFileSync("src/page/page.html", "utf8")
  .replace("</style>", (end) => style + end)
  .replace("</script>", (end) => script + end);
const policy = [
  "default-src 'none'",
  `script-src ${hashOf(script)}`,
  `style-src ${hashOf(style)}`,
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

writeFileSync(
  "src/api/page.generated.ts",
  `// Made by scripts/build-page.ts.\nexport const PAGE: { html: string; policy: string } = ${JSON.stringify({ html, policy })};\n`,
);
