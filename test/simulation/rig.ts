import { CachedDNSToSwitchMapping } from "../../src/mapping/cached-mapping.ts";
import { DAY, FakeTime, MINUTE, SECOND } from "./fake-time.ts";
import { Inventory } from "./stand-in-sources.ts";
import { StrictKv } from "./stand-in-stores.ts";

/** An inventory and a store on fake time, and instances over them. */
export function rig(kind, racks, Backend = StrictKv) {
  const time = new FakeTime();
  const inventory = new Inventory(time, racks);
  const backend = new Backend(time);
  const instance = ({ skew, ...options } = {}) => {
    const parts = { source: inventory.source(kind), store: backend.store(), clock: time.clock(skew) };
    const mapping = new CachedDNSToSwitchMapping({ ...parts, ...options });
    return {
      mapping,
      /** Also says how long it took. */
      async resolve(...hosts) {
        const began = time.now;
        return { ...(await time.finish(mapping.resolve(hosts.flat()))), took: time.now - began };
      },
      reload: (hosts, options) => time.finish(mapping.reloadCachedMappings(hosts, options)),
    };
  };
  return { time, inventory, backend, instance };
}

/**
 * A day on five instances that are never idle for 10 s: each lookup has 20 hosts and a stranger, an instance
 * is replaced every 30 minutes, cron runs, and every 5 hours a host is moved and reloaded.
 */
export async function steadyDay(kind, hostCount, Backend) {
  const names = Array.from({ length: hostCount }, (_, index) => `dn${index}.dc1.example.com`);
  const setting = rig(
    kind,
    Object.fromEntries(names.map((name, index) => [name, `/dc1/r${index >> 5}`])),
    Backend,
  );
  const { time, inventory, backend, instance } = setting;
  backend.lag = () => 30 * SECOND;
  const instances = Array.from({ length: 5 }, () => instance());
  await instances[0].resolve(names);
  let failed = 0;
  for (let second = 0; second < DAY / SECOND; second++) {
    const every = (ms) => second % (ms / SECOND) === ms / SECOND - 1;
    if (every(30 * MINUTE)) instances[Math.floor(second / 1800) % 5] = instance();
    if (every(20 * MINUTE)) instance().mapping.refresh();
    const { mapping } = instances[second % 5];
    if (every(300 * MINUTE)) {
      inventory.move(names[0], `/dc1/moved${second}`);
      mapping.reloadCachedMappings([names[0]]);
    }
    const hosts = Array.from({ length: 20 }, (_, index) => names[(second * 20 + index) % hostCount]);
    mapping.resolve([...hosts, `client${second}`]).then((answer) => {
      failed += answer.failed.length;
    });
    await time.advance(SECOND);
  }
  return { ...setting, failed };
}
