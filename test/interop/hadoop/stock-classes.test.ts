import { expect, test } from "vitest";
import { peer, READ_TOKEN, tableService } from "./fixtures.ts";

const LONG_RACK = `/${"r".repeat(300)}`;

test.for([
  [2, "2.6.3"],
  [3, "3.4.2"],
])("Hadoop %i's own classes write requests and read replies", async ([hadoop, version]) => {
  const service = await tableService(`dn1 /r1\ndn2 /机架😀\n10.0.0.3 ${LONG_RACK}\n`);
  const client = peer("StockClientPeer", [service.url, READ_TOKEN], { hadoop });
  expect(await client.ask("version")).toBe(version);
  expect(await client.ask("resolve dn2 DN1:9866 é 10.0.0.3 é")).toBe(
    `/机架😀 /r1 /default-rack ${LONG_RACK} /default-rack | é | `,
  );
  expect(await client.ask("resolve")).toBe(" |  | ");
  expect(await client.ask(`resolve${" dn1".repeat(10_000)}`)).toBe(`${"/r1 ".repeat(10_000)}|  | `);
  expect(await client.ask("switch-map")).toBe(`10.0.0.3=${LONG_RACK} dn1=/r1 dn2=/机架😀`);
  expect(JSON.parse(await client.ask("resolve-strings dn1 dn2"))).toMatchObject({
    status: 400,
    detail: expect.stringContaining("ArrayWritable(String[])"),
  });
});
