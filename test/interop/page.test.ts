import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../support/bundle.ts";
import { listen } from "../support/loopback.ts";
import { manyHosts, startMapServer, TOKENS } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";

const EXAMPLE = readFileSync(join(ROOT, "examples/topology.data"), "utf8");
const QUIET = [
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

let browser;
beforeAll(async () => {
  const executablePath =
    process.env.CHROMIUM ?? String(execSync("command -v chromium || command -v google-chrome")).trim();
  browser = await chromium.launch({ executablePath, args: QUIET });
});
afterAll(() => browser.close());

/** Opens the page over a map. Pictures go to the folder SCREENSHOTS, if that is set. */
async function open(map, settings = { PUBLIC_READ: "true" }, view = {}) {
  const source = await startMapServer(map);
  const worker = await startWorker({ ...source.settings, ...settings });
  const page = await browser.newPage({ viewport: { width: 1100, height: 760 }, ...view });
  const [urls, errors] = [[], []];
  page.on("request", (request) => urls.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "console",
    (message) => /Content Security|TrustedHTML/.test(message.text()) && errors.push(message.text()),
  );
  onTestFinished(async () => {
    await Promise.all([page.close(), worker.close(), source.close()]);
    expect(errors).toEqual([]);
    expect(urls.filter((url) => !url.startsWith(worker.url) || url.includes("secret"))).toEqual([]);
  });
  const response = await page.goto(worker.url);
  return {
    page,
    source,
    response,
    shows: (selector, text) => expect.poll(() => page.innerText(selector), { timeout: 15_000 }).toMatch(text),
    picture: (name) =>
      process.env.SCREENSHOTS &&
      page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true }),
  };
}

test("by keyboard alone: the token, a search, a spread and a rack's hosts", async () => {
  const { page, shows, picture, response } = await open(EXAMPLE, {});
  const { keyboard } = page;
  expect(response.headers()["content-security-policy"]).toMatch(/^default-src 'none'(?!.*unsafe)/);
  await shows("main", /needs its read token/);
  await keyboard.type("wrong-secret\n");
  await shows("#notices", /not valid/);
  await picture("token");
  await keyboard.press("ControlOrMeta+A");
  await keyboard.type(`${TOKENS.READ_TOKEN}\n`);
  await shows("#summary", /9 hosts on 4 racks/);
  await shows("#topology", /dc1 3 racks, 6 hosts\s+r1 3 hosts\s+r2 3 hosts\s+r3 1 subnet\s+dc2/);

  await keyboard.type("10.1.3.7\n");
  await shows("#found", /10.1.3.7\s+\/dc1\/r3/);
  await keyboard.press("ControlOrMeta+A");
  await keyboard.type("ZK");
  await shows("#found", /zk1.example.com\s+\/dc1\/r1\s+zk2/);

  for (const _ of ["button", "list"]) await keyboard.press("Tab");
  await keyboard.type("dn1.example.com, 10.1.1.11, dn2.example.com\ndn3.example.com dn9.example.com");
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await shows(
    "#spread-result",
    /3 hosts on 2 racks\s+\/dc1\/r1\s+2\s+\/dc1\/r2\s+1\s+1 unknown host, on no rack\s+dn9/,
  );
  await picture("page");

  for (const _ of ["dc1", "r1"]) await keyboard.press("Tab");
  await keyboard.press("Enter");
  await shows("#topology", /dn2.example.com/);
  expect(
    await page.evaluate(() => localStorage.length + sessionStorage.length + document.cookie.length),
  ).toBe(0);
});

test("on a dark phone: names stay text, and problems, stale and failed hosts are plain", async () => {
  const map = `a /<img/src=x>\nb /dc/<script>alert(1)<\\script>\nc /dc//r1\n${"long".repeat(15)} /dc/${"r".repeat(90)}\n`;
  const view = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };
  const { page, source, shows, picture } = await open(
    map,
    { PUBLIC_READ: "true", TTL_SECONDS: "1", UNKNOWN_TTL_SECONDS: "1" },
    view,
  );
  await shows("#topology", /<script>alert/);
  await shows("#notices", /error, line 3/);
  await page.fill("#hosts", "a <b>x</b>");
  await page.click("#spread button");
  await shows("#spread-result", /\/<img\/src=x>.*<b>x<\/b>/s);
  expect(await page.locator("main :is(img, b, script)").count()).toBe(0);

  source.text = "";
  await sleep(1100);
  await page.fill("#host", "a");
  await page.press("#host", "Enter");
  await shows("#found", /1 stale host/);
  await page.fill("#hosts", "a d");
  await page.click("#spread button");
  await shows("#spread-result", /Failed: no answer for "d"/);
  await picture("phone");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(20, 23, 28)");

  await page.reload();
  await shows("#notices", /This map is stale/);
});

test("100,000 hosts are drawn a page at a time, and any can be found", async () => {
  const hosts = manyHosts(100_000).map(([host], index) => [host, `/site${index % 20}/r${index % 2500}`]);
  const { page, shows, picture } = await open(hosts.map((entry) => entry.join(" ")).join("\n"));
  await shows("#summary", /100,000 hosts on 2,500 racks/);
  await page.fill("#host", "dn99999.");
  await shows("#found", /\/site19\/r2499/);
  await page.fill("#host", "dn");
  await page.fill(
    "#hosts",
    hosts
      .slice(0, 5000)
      .map(([host]) => host)
      .join(" "),
  );
  await page.click("#spread button");
  await shows("#spread-result", /5,000 hosts on 2,500 racks/);
  await picture("large");
  expect(await page.locator("*").count()).toBeLessThan(3000);
  await page.click("#found button");
  expect(await page.locator("#found .pair").count()).toBe(16);
});

test("a source that has never answered is named on the page", async () => {
  const { shows } = await open("<html>Sign in</html>");
  await shows("#notices", /could not be read/);
});

test("a chosen page can use the client, in Writable bytes, and another page cannot", async () => {
  const bundled = buildSync({
    entryPoints: [join(ROOT, "src/client/index.ts")],
    bundle: true,
    globalName: "rackmap",
    write: false,
  });
  const serve = (_, response) =>
    response.setHeader("content-type", "text/html").end(`<script>${bundled.outputFiles[0].text}</script>`);
  const [chosen, other, source] = [await listen(serve), await listen(serve), await startMapServer("a /é\n")];
  const worker = await startWorker({ ...source.settings, CORS_ORIGINS: chosen.url });
  const page = await browser.newPage();
  onTestFinished(() => Promise.all([page, chosen, other, source, worker].map((thing) => thing.close())));

  const askFrom = async ({ url }) => {
    await page.goto(url);
    const options = { url: worker.url, token: TOKENS.READ_TOKEN, format: "writable", retries: 0 };
    return page.evaluate(
      (given) => new rackmap.RackmapClient(given).resolve(["a", "x"]).catch((error) => error.kind),
      options,
    );
  };
  expect(await askFrom(chosen)).toMatchObject({ racks: ["/é", "/default-rack"], unknown: ["x"] });
  expect(await askFrom(other)).toBe("unavailable");
});
