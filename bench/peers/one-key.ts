// The least that a new instance can do: read one KV key for the host.
interface Env {
  readonly CACHE: { get(key: string): Promise<string | null> };
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const { hosts } = await request.json();
    return Response.json({ racks: [await env.CACHE.get(hosts[0])] });
  },
};
