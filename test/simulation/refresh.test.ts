import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "./fake-time.ts";
import { rig } from "./rig.ts";

describe.each(["listed", "batch"])("with a slow %s source, on Workers", (kind) => {
  /** The second of two refreshes waits for the first, and is cut off before its own read ends. */
  async function afterCutOffRefresh() {
    const { time, inventory, instance } = rig(kind, { a: "/r1", b: "/r2" });
    const [hooked, follower] = [instance(), instance()];
    for (const asked of [hooked, follower]) await asked.resolve("a", "b");
    inventory.delay = () => 9 * SECOND;
    const moveAndRefresh = (rack) => {
      inventory.move("a", rack);
      const cutOffAt = time.now + 30 * SECOND;
      time.invoke({ isGone: () => time.now >= cutOffAt }, () => hooked.mapping.refreshSoon());
    };
    moveAndRefresh("/first");
    await time.advance(2 * SECOND);
    moveAndRefresh("/second");
    await time.advance(10 * SECOND);
    moveAndRefresh("/third");
    await time.advance(2 * MINUTE);
    return { time, hooked, follower, moveAndRefresh };
  }

  test("a refresh that was cut off does not hold up the next", async () => {
    const { time, follower, moveAndRefresh } = await afterCutOffRefresh();
    moveAndRefresh("/fourth");
    await time.advance(MINUTE);
    expect((await follower.resolve("a")).racks).toEqual(["/fourth"]);
  });

  test("a refresh that was cut off is taken up by a later lookup, once", async () => {
    const { time, hooked, follower } = await afterCutOffRefresh();
    const { sourceCalls } = hooked.mapping.counters;
    for (const _ of [1, 2, 3]) {
      await hooked.resolve("b");
      await time.advance(2 * MINUTE);
    }
    expect((await follower.resolve("a")).racks).toEqual(["/third"]);
    expect(hooked.mapping.counters.sourceCalls).toBe(sourceCalls + 1);
  });
});
