import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { buildWorker, ROOT } from "../support/bundle.ts";
import { COMMAND, run, scratch } from "../support/cli.ts";
import { freePort } from "../support/loopback.ts";
import { codeBlocks } from "../support/markdown.ts";
import { startProcess } from "../support/process.ts";

/** Without its pre-script, which would rebuild the page under other tests. */
async function npmStart(args, cwd = ROOT, env = {}) {
  const port = await freePort();
  const command = ["start", "--ignore-scripts", "--prefix", ROOT, "--", "--port", String(port), ...args];
  const server = await startProcess("npm", command, {
    cwd,
    env: { ...process.env, ...env },
    ready: /Ready on/,
  });
  onTestFinished(server.close);
  return `127.0.0.1:${port}`;
}

test("npm start answers the manual's command lines as the manual says", async () => {
  const address = await npmStart([]);
  const examples = ["README.md", "docs/api.md"]
    .flatMap((page) => codeBlocks(page, "console"))
    .join("")
    .split(/^\$ /m)
    .slice(1);
  expect(examples.length).toBeGreaterThan(3);
  for (const example of examples) {
    const [command, ...output] = example.trimEnd().split("\n");
    const script = `rackmap() { "$NODE" "$COMMAND" "$@"; }; ${command.replace("127.0.0.1:8787", address)}`;
    const { stdout } = await run("sh", ["-c", script], {
      cwd: ROOT,
      env: { NODE: process.execPath, COMMAND },
    });
    expect(stdout.trimEnd()).toBe(output.join("\n"));
  }
});

test("npm start serves a file of the user's own, and its edits", async () => {
  const folder = scratch();
  onTestFinished(folder.remove);
  folder.file("my racks.csv", "Host;Rack\r\nmine;A 1\r\n");
  const address = await npmStart(["my racks.csv"], folder.path, { RACK_PATH: "/dc/{rack}" });
  const rack = async () => (await fetch(`http://${address}/v1/resolve?host=mine&format=text`)).text();
  expect(await rack()).toBe("/dc/A%201\n");
  folder.file("my racks.csv", "mine /r2\n");
  await vi.waitFor(async () => expect(await rack()).toBe("/dc/r2\n"), 5000);
});

test("what opens the local server is not deployed", () => {
  const deployed = Object.values(buildWorker()).join() + readFileSync(join(ROOT, "wrangler.toml"), "utf8");
  expect(deployed).not.toMatch(/local-admin|zk1\.example\.com|\[vars\]|keep_vars/);
  expect(deployed).toContain("preview_urls = false");
});

test("every link in the manual leads to a file and a heading", () => {
  // As GitHub makes them.
  const anchorsIn = (path) =>
    (readFileSync(path, "utf8").match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const leadsSomewhere = (page, file, anchor) => {
    const target = join(ROOT, file ? join(dirname(page), file) : page);
    return existsSync(target) && (!anchor || anchorsIn(target).includes(anchor));
  };
  const broken = globSync(["*.md", "docs/*.md"], { cwd: ROOT }).flatMap((page) =>
    [...readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, file, anchor]) => !leadsSomewhere(page, file, anchor))
      .map(([link]) => `${page} ${link}`),
  );
  expect(broken).toEqual([]);
});
