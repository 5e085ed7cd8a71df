// Builds the package: the library as modules with types, and the command as a bundle, which starts faster.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
  stdio: "inherit",
});

const { metafile } = await build({
  entryPoints: { rackmap: "src/cli/main.ts" },
  outdir: "dist/cli",
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  platform: "node",
  // The main entry of jsonc-parser cannot be bundled.
  mainFields: ["module", "main"],
  target: "node20",
  metafile: true,
  // For the CommonJS packages in the bundle.
  banner: {
    js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);',
  },
});

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
);
const notices = [...new Set(packages)].map((folder) => {
  const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const texts = globSync(`${folder}/[Ll][Ii][Cc][Ee][Nn]*`).map((path) => readFileSync(path, "utf8"));
  return [`${name} (${license})`, ...texts].join("\n\n");
});
writeFileSync("dist/cli/THIRD-PARTY-LICENSES.txt", notices.join("\n\n---\n\n"));
