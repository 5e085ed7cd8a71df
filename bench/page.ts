import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { launchBrowser, sitesOf } from "../test/support/browser.ts";
import { startNode } from "../test/support/runtimes.ts";
import { heading, median, ms, row } from "./report.ts";

const ROUNDS = 5;

/** The time from putting `text` in a field until `result` has been drawn with `expected` in it. */
function timeInput(
  tab: Page,
  field: string,
  text: string,
  result: string,
  expected: string,
): Promise<number> {
  return tab.evaluate(
    async (given) => {
      const frame = (): Promise<unknown> =>
        new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      const input = document.getElementById(given.field) as HTMLInputElement;
      const enter = (value: string): void => {
        input.value = value;
        input.dispatchEvent(new InputEvent("input", { inputType: "insertFromPaste" }));
      };
      enter("");
      await frame();
      // The browser's own work to lay out a long text is not the page's.
      input.value = given.text;
      await frame();
      const began = performance.now();
      enter(given.text);
      while (!document.getElementById(given.result)?.textContent.includes(given.expected)) {
        if (performance.now() - began > 30_000) throw new Error(`the page never showed "${given.expected}"`);
        await new Promise((done) => setTimeout(done));
      }
      await frame();
      return performance.now() - began;
    },
    { field, text, result, expected },
  );
}

async function timesFor(browser: Browser, size: number, folder: string): Promise<Record<string, string>> {
  const file = join(folder, `map-${size}.csv`);
  writeFileSync(file, sitesOf(size, size / 40));
  const server = await startNode({}, { args: ["--map", file] });
  const tab = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const find = (text: string, expected: string) => () => timeInput(tab, "query", text, "found", expected);
  const paste = (count: number) => () => {
    const hosts = Array.from({ length: count }, (_, index) => `dn${index}.example.com:9866`).join("\n");
    return timeInput(tab, "hosts", hosts, "verdicts", `${count.toLocaleString("en")} machines on`);
  };
  const timers: Record<string, () => Promise<number>> = {
    "Loading, until the racks are drawn": async () => {
      await tab.goto(server.url);
      await tab.waitForSelector(".tile");
      return tab.evaluate(() => performance.now());
    },
    "A search for one name": find("dn4321.", "10.0.16.225"),
    "A search that every host matches": find("dn", `${size.toLocaleString("en")} results`),
    "A search for a /24": find("10.0.4.0/24", "256 results"),
    "A search for a /12 that holds every host": find("10.0.0.0/12", `${size.toLocaleString("en")} results`),
    "Verdicts for 5 hosts": paste(5),
    "Verdicts for a tenth of the hosts": paste(size / 10),
  };
  const times: Record<string, string> = {};
  try {
    for (const [work, timer] of Object.entries(timers)) {
      const rounds: number[] = [];
      while (rounds.length < ROUNDS) rounds.push(await timer());
      times[work] = ms(median(rounds));
    }
  } finally {
    await Promise.all([tab.close(), server.close()]);
  }
  return times;
}

/** Needs Chromium. */
export async function page(folder: string): Promise<void> {
  const browser = await launchBrowser();
  try {
    const [usual, large] = [
      await timesFor(browser, 10_000, folder),
      await timesFor(browser, 100_000, folder),
    ];
    heading("The page, in Chromium", "10,000 machines", "100,000 machines");
    for (const [work, time] of Object.entries(usual)) row(work, time, large[work] as string);
  } finally {
    await browser.close();
  }
}
