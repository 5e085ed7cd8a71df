import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readMap } from "../src/formats/read-map.ts";
import { EXPORT_FORMATS, writeMap } from "../src/formats/write-map.ts";
import { COMMAND } from "../test/support/cli.ts";
import { NODE, timeProcess } from "./commands.ts";
import { inventory, ipv4Of } from "./inventory.ts";
import { heading, median, ms, row } from "./report.ts";

const SIZES = [10_000, 100_000];
const HOST_ID = "0b5f2c1e-7a41-4c0d-9e55-3d1c9a7b6f01";

/** The commands that work on maps, from start to exit. */
export async function formats(folder: string): Promise<void> {
  const times = new Map<string, number[]>();
  for (const size of SIZES) {
    for (const [work, args] of Object.entries(await commandsFor(size, folder))) {
      const time = median([1, 2, 3].map(() => timeProcess(NODE, [COMMAND, ...args])));
      times.set(work, [...(times.get(work) ?? []), time]);
    }
  }
  heading("Work", ...SIZES.map((size) => `${size.toLocaleString("en")} hosts`), "Growth");
  for (const [work, [small = 0, large = 0]] of times)
    row(work, ms(small), ms(large), `${(large / small).toFixed(1)}x`);
}

async function commandsFor(size: number, folder: string): Promise<Record<string, string[]>> {
  const file = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const hosts = inventory(size).map(([name, path], index) => {
    const [, site, rack] = path.split("/");
    return { name, address: ipv4Of(index), path, site, rack };
  });
  const lines = (lineOf: (host: (typeof hosts)[number]) => string, some = hosts): string =>
    some.map((host) => `${lineOf(host)}\n`).join("");
  const sheet = `Name,Site,Rack,IP Address\n${lines(({ name, site, rack, address }) => `${name},${site},${rack},${address}/24`)}`;
  const truth = file("sheet", sheet);
  const { map } = await readMap([Buffer.from(sheet)]);

  const hostvars = Object.fromEntries(hosts.map(({ name, site, rack }) => [name, { site, rack }]));
  const checked = {
    Slurm: (await writeMap(map, "slurm")).text,
    Ansible: JSON.stringify({ _meta: { hostvars }, workers: { hosts: Object.keys(hostvars) } }),
    "`dfsadmin -report`": `Live datanodes (${size}):\n${lines(
      ({ name, address, path }) =>
        `Name: ${address}:9866 (${name})\nHostname: ${name}\nRack: ${path}\nDecommission Status : Normal\n`,
    )}`,
    "`nodetool status`": [...Map.groupBy(hosts, ({ site }) => site)]
      .map(([site, some]) => {
        const nodes = lines(({ address, rack }) => `UN  ${address}  1 GiB  ${HOST_ID}  ${rack}`, some);
        return `Datacenter: ${site}\n--  Address  Load  Host ID  Rack\n${nodes}`;
      })
      .join(""),
    "Kafka's brokers": hosts
      .map(({ name, path }, id) => `${name}:9092 (id: ${id} rack: ${path}) -> (\n)\n`)
      .join(""),
  };
  return Object.fromEntries([
    ["`lint` of a sheet", ["lint", truth]],
    ...EXPORT_FORMATS.map((format) => [
      `\`export\` of a sheet as ${format}`,
      ["export", "--map", truth, "--format", format],
    ]),
    ...Object.entries(checked).map(([name, text], index) => [
      `\`diff\` of ${name} with a sheet`,
      ["diff", file(`checked${index}`, text), "--map", truth],
    ]),
  ]);
}
