// The most that workerd can do: read the body and return fixed bytes.
const REPLY = new TextEncoder().encode('{"racks":["/dc0/rack0"],"unknown":[],"stale":[]}');

export default {
  async fetch(request: Request): Promise<Response> {
    await request.arrayBuffer();
    return new Response(REPLY);
  },
};
