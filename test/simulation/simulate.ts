import { CachedDNSToSwitchMapping } from "../../src/mapping/cached-mapping.ts";
import { UnavailableError } from "../../src/mapping/errors.ts";
import { DAY, FakeTime, HOUR, MINUTE, SECOND } from "./fake-time.ts";
import { Model } from "./model.ts";
import { Inventory } from "./stand-in-sources.ts";
import { FakeUpstash, StrictKv } from "./stand-in-stores.ts";

const INSTANCES = 5;
const MACHINES = 8;
const REQUEST_DEADLINE = 30 * SECOND;

/** Runs one seed, and throws at the first broken promise. Returns a tally of what happened. */
export async function simulate(seed, steps) {
  const [{ fetch }, { randomUUID }] = [globalThis, crypto];
  try {
    return await new World(seed).run(steps);
  } finally {
    globalThis.fetch = fetch;
    crypto.randomUUID = randomUUID;
  }
}

/** Five instances over one store and one source, all of which misbehave. */
class World {
  time = new FakeTime();
  tally = { found: 0, unknown: 0, stale: 0, failed: 0, reloads: 0, unstoredReloads: 0, vanished: 0 };
  open = new Set();
  violation = undefined;

  constructor(seed) {
    this.seed = seed;
    this.state = seed;
    crypto.randomUUID = () => this.below(2 ** 32).toString(16);
    this.kind = this.pick(["listed", "batch"]);
    this.skew = this.pick([0, 0, 6 * SECOND, 20 * MINUTE, 6 * DAY]);
    this.lifetimes = {
      found: this.pick([MINUTE, HOUR]),
      unknown: 30 * SECOND,
      stale: this.pick([2 * HOUR, 7 * DAY]),
    };
    this.inventory = new Inventory(this.time);
    this.backend = this.below(3) === 0 ? new FakeUpstash(this.time) : new StrictKv(this.time);
    const lag = this.backend instanceof StrictKv ? this.pick([0, MINUTE, MINUTE]) : 0;
    this.backend.lag = () => this.below(lag + 1);
    if (this.below(10) === 0) this.backend.quotas = { reads: 300, writes: 40, lists: 30 };
    this.model = new Model({ lifetimes: this.lifetimes, skew: this.skew, lag });
    this.mendSource();
    this.mendStore();
    this.inventory.move("anchor", "/dc/anchor");
    for (let machine = 0; machine < MACHINES; machine++) this.move(machine);
    this.instances = Array.from({ length: INSTANCES }, () => this.newInstance());
  }

  async run(steps) {
    const actions = Object.entries({
      lookUp: 120,
      moveSome: 12,
      moveAndReload: 10,
      reload: 3,
      restart: 5,
      vanish: 2,
      cron: 1,
      breakSource: 2,
      mendSource: 7,
      breakStore: 1,
      mendStore: 7,
      corrupt: 1,
    }).flatMap(([action, weight]) => Array(weight).fill(action));
    for (let step = 0; step <= steps; step++) {
      this[this.pick(actions)]();
      await this.time.advance(step === steps ? MINUTE : this.gap());
      const hung = [...this.open].find(
        (call) => !call.isGone() && call.began < this.time.now - REQUEST_DEADLINE,
      );
      if (hung) this.violation ??= "hung request";
      if (this.violation) throw new Error(`seed ${this.seed}, step ${step}: ${this.violation}`);
    }
    return this.tally;
  }

  gap() {
    const roll = this.below(1000);
    return this.below(
      roll < 450
        ? 60
        : roll < 750
          ? 2 * SECOND
          : roll < 950
            ? 20 * SECOND
            : roll < 997
              ? 5 * MINUTE
              : 9 * DAY,
    );
  }

  newInstance() {
    const mapping = new CachedDNSToSwitchMapping({
      source: this.inventory.source(this.kind),
      store: this.backend.store(),
      clock: this.time.clock(this.below(this.skew + 1) - this.skew / 2),
      ttlSeconds: this.lifetimes.found / SECOND,
      maxStaleSeconds: this.lifetimes.stale / SECOND,
    });
    return { mapping, isDead: false, lostWorkAt: -Infinity };
  }

  /** As on Workers, what a request began is cut off 30 s after its reply. */
  request(instance, work) {
    const call = { instance, began: this.time.now, cutOffAt: Infinity };
    call.isGone = () => instance.isDead || this.time.now >= call.cutOffAt;
    call.onWorkLost = () => Object.assign(instance, { lostWorkAt: this.time.now });
    this.open.add(call);
    this.time
      .invoke(call, () => work(call))
      .catch((error) => {
        this.violation ??= `threw ${error.stack}`;
      })
      .finally(() => {
        call.cutOffAt = Math.min(call.cutOffAt, this.time.now + 30 * SECOND);
        this.open.delete(call);
      });
    return call;
  }

  lookUp(instance = this.pick(this.instances)) {
    const machines = Array.from({ length: 1 + this.below(4) }, () => this.below(MACHINES));
    const hosts = machines.map((machine) => this.pick(this.namesOf(machine)));
    const fresh = this.below(40) === 0;
    return this.request(instance, async (call) => {
      const { racks, unknown, stale, isGuessed } = await instance.mapping.resolve(hosts, { fresh });
      if (call.isGone()) return;
      if (this.backend.fault || this.backend.isSlow || this.backend.refusals > 0)
        this.model.storeTroubled = this.time.now;
      if (this.inventory.fault || this.inventory.isSlow) this.model.sourceTroubled = this.time.now;
      for (const [index, host] of hosts.entries()) {
        const isUnknown = unknown.includes(host);
        const rack = isUnknown ? null : (racks[index] ?? undefined);
        const isStale = stale.includes(host);
        this.tally[isUnknown ? "unknown" : rack === undefined ? "failed" : isStale ? "stale" : "found"]++;
        const answer = {
          instance,
          machine: machines[index],
          began: call.began,
          ended: this.time.now,
          fresh,
          rack,
          isStale,
        };
        const broken = this.model.check(answer);
        if (broken) this.violation ??= `${broken} (${host}, ${rack})`;
        if (isUnknown && !isGuessed && racks[index] !== "/default/default-rack")
          this.violation ??= "wrong fallback";
      }
    });
  }

  reload(machines = this.below(4) === 0 ? undefined : [this.below(MACHINES)]) {
    const instance = this.pick(this.instances);
    const reload = { instance, machines, began: this.time.now, ended: Infinity, isStored: false };
    this.model.reloads.push(reload);
    this.request(instance, async () => {
      try {
        await instance.mapping.reloadCachedMappings(
          machines?.map((machine) => this.pick(this.namesOf(machine))),
        );
        reload.isStored = true;
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
      }
      reload.ended = this.time.now;
      this.tally[reload.isStored ? "reloads" : "unstoredReloads"]++;
    });
  }

  /** Where the map lists them, a machine is a name and its address, or an address in a subnet of its own. */
  namesOf(machine) {
    if (this.kind === "batch") return [`dn${machine}`, `DN${machine}:9866`];
    return machine % 4 === 0 ? [`10.1.${machine}.1`] : [`dn${machine}`, `10.0.0.${machine}`];
  }

  move(machine) {
    const rack = this.below(5) === 0 ? null : `/dc/m${machine}-${this.below(2 ** 32)}`;
    const listedKeys = machine % 4 === 0 ? [`10.1.${machine}.0/24`] : this.namesOf(machine);
    const keys = this.kind === "batch" ? [`dn${machine}`] : listedKeys;
    // A machine with no rack stays listed, as in NetBox, and so stays paired.
    for (const key of keys) this.inventory.move(key, rack);
    if (keys.length === 2) {
      for (const key of keys) this.inventory.racks.set(key, rack);
      this.inventory.pairs = [...this.inventory.pairs.filter(([name]) => name !== keys[0]), keys];
    }
    this.model.moved(machine, rack, this.time.now);
  }

  moveSome() {
    this.move(this.below(MACHINES));
  }

  /** Sometimes several at once, so that reloads race on different instances. */
  moveAndReload() {
    const machines = Array.from({ length: this.pick([1, 1, 2, 3]) }, () => this.below(MACHINES));
    for (const machine of machines) this.move(machine);
    this.time.after(1, () => {
      for (const machine of machines) this.reload([machine]);
    });
  }

  restart() {
    const index = this.below(INSTANCES);
    this.instances[index].isDead = true;
    this.instances[index] = this.newInstance();
  }

  vanish() {
    const call = this.lookUp();
    call.cutOffAt = this.time.now + this.below(100);
    call.instance.lostWorkAt = call.cutOffAt;
    this.tally.vanished++;
  }

  cron() {
    const instance = this.pick(this.instances);
    this.open.delete(this.request(instance, () => instance.mapping.refresh()));
  }

  breakSource() {
    const fault = this.pick(["down", "down", "hung", "short", "garbled", undefined, undefined]);
    Object.assign(this.inventory, {
      fault,
      isSlow: !fault,
      delay: () => this.below(fault ? 200 : 8 * SECOND),
    });
  }

  mendSource() {
    if (this.inventory.fault || this.inventory.isSlow) this.model.sourceTroubled = this.time.now;
    Object.assign(this.inventory, { fault: undefined, isSlow: false, delay: () => this.below(200) });
  }

  breakStore() {
    const fault = this.pick(["down", "hung", "lossy", undefined]);
    Object.assign(this.backend, { fault, isSlow: !fault, delay: () => this.below(fault ? 100 : 3 * SECOND) });
  }

  mendStore() {
    if (this.backend.fault || this.backend.isSlow) this.model.storeTroubled = this.time.now;
    Object.assign(this.backend, { fault: undefined, isSlow: false, delay: () => this.below(100) });
  }

  corrupt() {
    const keys = [...this.backend.history.keys()];
    const key = this.pick([...keys.filter((name) => !name.includes("/reload/")), this.pick(keys)]);
    const damages = [
      () => "",
      () => "<html>",
      (text) => text.slice(0, -9),
      (text) => text.replace(/m\d-/, "m9-"),
    ];
    if (key) this.backend.corrupt(key, this.pick(damages));
    this.model.storeTroubled = this.time.now;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** A Weyl sequence through MurmurHash3's finaliser. */
  below(limit) {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return Math.floor((((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32) * limit);
  }
}
