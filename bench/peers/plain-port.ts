// Hadoop's class ported as it stands: a Map in front of one KV key for each host.
import { Hono } from "hono";

interface Kv {
  get(keys: string[]): Promise<Map<string, string | null>>;
  put(key: string, value: string): Promise<void>;
}

const cache = new Map<string, string>();

export default new Hono<{ Bindings: { CACHE: Kv; SOURCE_URL: string } }>().post("/v1/resolve", async (c) => {
  const { hosts } = (await c.req.json()) as { hosts: string[] };
  const uncached = (): string[] => hosts.filter((host) => !cache.has(host));
  // In bulk, a hundred keys a call, which is KV's quickest way.
  const wanted = uncached();
  const reads = Array.from({ length: Math.ceil(wanted.length / 100) }, (_, index) =>
    c.env.CACHE.get(wanted.slice(index * 100, index * 100 + 100)),
  );
  for (const found of await Promise.all(reads))
    for (const [host, rack] of found) if (rack) cache.set(host, rack);
  const missing = uncached();
  if (missing.length > 0) {
    const response = await fetch(c.env.SOURCE_URL, {
      method: "POST",
      body: JSON.stringify({ hosts: missing }),
    });
    const { racks } = (await response.json()) as { racks: string[] };
    for (const [index, host] of missing.entries()) {
      cache.set(host, racks[index] as string);
      await c.env.CACHE.put(host, racks[index] as string);
    }
  }
  return c.json({ racks: hosts.map((host) => cache.get(host)) });
});
