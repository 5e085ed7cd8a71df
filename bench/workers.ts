import { join } from "node:path";
import { buildSync } from "esbuild";

/** A file of this folder as the modules of a Worker. */
export function bundled(file: string): Record<string, string> {
  const entryPoints = [join(import.meta.dirname, file)];
  const { outputFiles } = buildSync({ entryPoints, bundle: true, minify: true, format: "esm", write: false });
  return { "worker.js": outputFiles.map(({ text }) => text).join("") };
}
