import { createApp } from "../api/app.ts";
import { CachedDNSToSwitchMapping } from "../mapping/cached-mapping.ts";
import type { Clock } from "../mapping/clock.ts";
import { MEDIA_TYPES } from "../protocol/forms.ts";
import { type KvBinding, kvStore } from "../stores/kv.ts";
import { checksumOf } from "../topology/hash.ts";
import { RackMap } from "../topology/rack-map.ts";

/** Timers cannot be set at start-up, and nothing here waits. */
const STOPPED_CLOCK: Clock = { now: () => 0, after: () => () => {} };

/**
 * Takes a made-up map through a store and a lookup. V8 compiles each function on its first call, which would
 * cost a first request several times its real work. Start-up has a far larger allowance of CPU time.
 */
export async function warmUp(): Promise<void> {
  const values = new Map<string, Uint8Array>();
  const kv = {
    get: async (key: string | string[]) =>
      Array.isArray(key) ? new Map() : (values.get(key)?.buffer ?? null),
    put: async (key: string, value: Uint8Array) => void values.set(key, value),
  };
  const map = RackMap.of([[["dn1.example.com", "/dc1/r1"]], [["10.0.0.0/8", "/dc1/r2"]]]);
  const source = { description: "", identity: "", list: async () => ({ map }) };
  const instance = (): CachedDNSToSwitchMapping =>
    new CachedDNSToSwitchMapping({
      source,
      store: kvStore(kv as unknown as KvBinding),
      clock: STOPPED_CLOCK,
    });

  await instance().refresh();
  const app = createApp({ mapping: instance(), readToken: "token" });
  // At start-up a Response cannot have a body, so each lookup fails in its very last step.
  app.onError(() => new Response(null));
  const body = new TextEncoder().encode('{"hosts":["dn1.example.com","10.0.0.1","DN2:9866"]}');
  for (const type of Object.values(MEDIA_TYPES)) {
    const headers = { authorization: "Bearer token", accept: type, "content-length": `${body.length}` };
    const request = new Request("http://localhost/v1/resolve", { method: "POST", headers });
    await app.fetch(Object.assign(request, { arrayBuffer: async () => body.buffer }));
    await app.request("/v1/resolve?host=dn1.example.com", { headers });
  }
  // Enough for V8 to optimise the loop that a large map spends its time in.
  const words = new Int32Array(4096);
  for (let round = 0; round < 100; round++) checksumOf(words);
}
