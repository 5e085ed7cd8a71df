import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

const QUIET = [
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** The system's Chromium, or the one that CHROMIUM names. */
export function launchBrowser() {
  const executablePath =
    process.env.CHROMIUM ?? String(execSync("command -v chromium || command -v google-chrome")).trim();
  return chromium.launch({ executablePath, args: QUIET });
}

/** A CSV inventory of paired machines in unevenly filled racks. dn0 to dn(racks - 1) each have a rack of their own. */
export function sitesOf(machines, racks, sites = ["ams1", "fra2", "North 1"]) {
  const rows = Array.from({ length: machines }, (_, index) => {
    const rack =
      index < racks ? index : Math.floor(((index * 0.618) % 1) * racks * (index % 3 === 0 ? 0.6 : 1));
    const address = `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}`;
    const place = `${sites[rack % sites.length]},rack${Math.floor(rack / sites.length) + 1}`;
    return `dn${index}.example.com,${address},${place}\n`;
  });
  return `name,ip,site,rack\n${rows.join("")}`;
}
