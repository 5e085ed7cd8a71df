import type { BlockVerdict } from "../../protocol/placement.ts";
import { EXIT, type ExitCode, parse, wholeNumber } from "../command.ts";
import { hostsFrom } from "../input.ts";
import { count, print, printJson, tellOfDoubts } from "../output.ts";
import { PROVIDER_HELP, PROVIDER_OPTIONS, racksProvider } from "../racks-provider.ts";

export const help = `Examples:
  rackmap spread --quorum zk1:2181,zk2:2181,zk3:2181
  rackmap spread --min-racks 3 < brokers

Usage: rackmap spread HOST...
Do these hosts span enough racks? Names and addresses of one machine count once, and an unknown host fails.

  --min-racks N    How many racks (default: 2)
  --quorum         A majority must also outlive the loss of any one rack
${PROVIDER_HELP}`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parse(args, {
    ...PROVIDER_OPTIONS,
    "min-racks": { type: "string", default: "2" },
    quorum: { type: "boolean" },
  });
  const required = wholeNumber("min-racks", values["min-racks"], 1);
  const provider = await racksProvider(values);
  const { blocks, stale } = await provider.placement({
    blocks: [{ name: "hosts", hosts: await hostsFrom(positionals) }],
  });
  const { racks, copies, unknown } = blocks[0] as BlockVerdict;

  const placed = copies.reduce((sum, hosts) => sum + hosts, 0);
  const hosts = placed + unknown.length;
  const majority = Math.floor(hosts / 2) + 1;
  const quorumLostWith = racks.filter((_, index) => placed - (copies[index] as number) < majority);
  const faults = [
    racks.length < required && `${count(required, "rack")} required`,
    values.quorum &&
      quorumLostWith.length > 0 &&
      `losing ${quorumLostWith.join(" or ")} leaves no majority of ${majority}`,
    unknown.length > 0 && `${unknown.length} unknown`,
  ].filter((fault) => typeof fault === "string");
  const ok = faults.length === 0;

  if (values.json) {
    printJson({ ok, hosts, racks, copies, required, quorumLostWith, unknown, stale });
  } else {
    const summary = [`${count(hosts, "host")} on ${count(racks.length, "rack")}`, ...faults].join("; ");
    print([
      ...racks.map((rack, index) => [rack, String(copies[index])]),
      `${ok ? "OK" : "FAILED"}: ${summary}`,
    ]);
  }
  tellOfDoubts({ unknown, stale });
  return ok ? EXIT.fine : EXIT.checkFailed;
}
