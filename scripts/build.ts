// Builds the package: the library as modules with types, and the command as a bundle, which starts faster.
import { execFileSync } from "node:child_process";
import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build, transform } from "esbuild";

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
  stdio: "inherit",
});

const { metafile, outputFiles } = await build({
  entryPoints: { rackmap: "src/cli/main.ts" },
  outdir: "dist/cli",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  platform: "node",
  // The main entry of jsonc-parser cannot be bundled.
  mainFields: ["module", "main"],
  target: "node20",
  metafile: true,
  write: false,
});
// Node starts CommonJS in half the time, but esbuild splits only ES modules. So each piece is converted.
mkdirSync("dist/cli");
for (const { path, text } of outputFiles) {
  const { code } = await transform(text, {
    format: "cjs",
    minify: true,
    supported: { "dynamic-import": false },
  });
  writeFileSync(path, code, { mode: 0o755 });
}

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
);
const notices = [...new Set(packages)].map((folder) => {
  const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const texts = globSync(`${folder}/[Ll][Ii][Cc][Ee][Nn]*`).map((path) => readFileSync(path, "utf8"));
  return [`${name} (${license})`, ...texts].join("\n\n");
});
writeFileSync("dist/cli/THIRD-PARTY-LICENSES.txt", notices.join("\n\n---\n\n"));
