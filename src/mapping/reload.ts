import { isAddress } from "../topology/host-key.ts";
import { isFault } from "../topology/rack-map.ts";
import { waitAtMostUntil } from "./clock.ts";
import { Inquiry, PATIENCE_MS } from "./inquiry.ts";
import { StoreError } from "./shared/store-client.ts";
import type { WaitUntil } from "./tier.ts";
import type { Tiers } from "./tiers.ts";
import { UnavailableError } from "./unavailable-error.ts";

const DNS_MS = 8000;

/** Drops the keys, or given none everything, first here and then, through the store, everywhere. */
export async function reload(
  tiers: Tiers,
  keys: readonly string[] | undefined,
  waitUntil: WaitUntil,
): Promise<void> {
  const { clock, cache, shared } = tiers;
  // A new instance has yet to learn the pairs.
  await shared?.reader.catchUp(clock.now(), waitUntil);
  const { addresses, cause } = await addressesOf(tiers, keys ?? [], waitUntil);
  const hosts = keys ? cache.map.withPairs([...keys, ...addresses]) : null;
  const record = { id: crypto.randomUUID(), at: clock.now(), hosts };
  if (shared) shared.log.learn(record);
  else tiers.drop(hosts);

  const reread = tiers.racks.loadNow(cache.isListed ? cache.allUnits() : []);
  waitUntil(reread.then(tiers.loadOptions(waitUntil).afterwards));
  try {
    await Promise.all([
      shared?.writer.publish(record),
      waitAtMostUntil(clock, clock.now() + PATIENCE_MS, reread),
    ]);
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    throw new UnavailableError(
      `the reload holds on this instance only, as the store failed: ${error.message}`,
    );
  }
  if (cause) throw new UnavailableError(`the names were reloaded, but perhaps not their addresses: ${cause}`);
}

/** The addresses that the names among `keys` had, and those that they have now. */
async function addressesOf(
  { dns, dnsCache, clock }: Tiers,
  keys: readonly string[],
  waitUntil: WaitUntil,
): Promise<{ addresses: string[]; cause?: string }> {
  if (!dns || !dnsCache) return { addresses: [] };
  const names = keys.filter((key) => !isAddress(key));
  const earlier = names.flatMap((name) => dnsCache.lastAddresses(name));
  const inquiry = new Inquiry(dns, clock, { waitUntil, fresh: true });
  for (const name of names) inquiry.ask(name, clock.now());
  await inquiry.wait(clock.now() + DNS_MS);
  const answers = names.map((name) => inquiry.ask(name, clock.now()));
  return {
    addresses: [...earlier, ...answers.flatMap((answer) => (isFault(answer) ? [] : (answer.value ?? [])))],
    cause: answers.find(isFault)?.fault,
  };
}
