import { expect, test } from "vitest";
import stored from "../fixtures/stored-v1.json" with { type: "json" };
import { HOUR, MINUTE } from "./fake-time.ts";
import { rig } from "./rig.ts";

// For each kind of source the fixture holds a snapshot, and a later reload of "b".
test.each([
  ["listed", { subnet: "/dc/r9", machine: "a" }],
  ["batch", { subnet: null, machine: "10.0.0.1" }],
])("what format v1 stored for a %s source opens whole", async (kind, { subnet, machine }) => {
  const { time, inventory, backend, instance } = rig(kind, {});
  for (const [key, value] of Object.entries(stored)) backend.write(key, value, 86_400);
  inventory.fault = "down";
  await time.advance(MINUTE);
  const service = instance();
  expect(await service.resolve("a", "b", "c", "10.9.1.1", "faulty", "no host")).toMatchObject({
    racks: ["/dc/r1", null, "/dc/é", subnet, null, "/default/default-rack"],
    stale: [],
  });
  expect(service.mapping.machineOf("10.0.0.1")).toBe(machine);
  await time.advance(HOUR);
  expect((await service.resolve("a", "c")).stale).toEqual(["a", "c"]);
});
