#!/usr/bin/env node
// Built into dist/cli/rackmap.cjs. A command loads some thirty small chunks, and `require` would spend a tenth
// of the command's start on resolving their paths. They all lie in this folder, so they are loaded directly.
import { readFileSync } from "node:fs";
import { compileFunction } from "node:vm";

const modules = new Map<string, { exports: object }>();

function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  let chunk = modules.get(name);
  if (!chunk) {
    chunk = { exports: {} };
    modules.set(name, chunk);
    const filename = __dirname + name.slice(1);
    const run = compileFunction(readFileSync(filename, "utf8"), ["require", "module", "exports"], {
      filename,
    });
    run(load, chunk, chunk.exports);
  }
  return chunk.exports;
}

load("./main.cjs");
