import { decode, encode, RECURSION_DESIRED } from "@dnsquery/dns-packet";
import { encodeBase64Url } from "hono/utils/encode";
import type { Dns } from "../mapping/contracts.ts";
import { hostKey } from "../topology/host-key.ts";
import { Upstream, UpstreamError, type UpstreamOptions } from "./upstream.ts";

type AddressType = "A" | "AAAA";

const ADDRESS_TYPES: readonly AddressType[] = ["A", "AAAA"];
const MAX_MESSAGE_BYTES = 65_535;

/** RFC 8484's binary form, which every DNS-over-HTTPS endpoint takes; the JSON form is no standard. */
export function dnsOverHttps(options: UpstreamOptions): Dns {
  const upstream = new Upstream(options);
  return {
    async addressesOf(name, { signal }) {
      const addresses = await Promise.all(ADDRESS_TYPES.map((type) => ask(upstream, name, type, signal)));
      return [...new Set(addresses.flat())];
    },
  };
}

function ask(upstream: Upstream, name: string, type: AddressType, signal: AbortSignal): Promise<string[]> {
  const query = encode({ type: "query", id: 0, flags: RECURSION_DESIRED, questions: [{ type, name }] });
  const url = new URL(upstream.url);
  url.searchParams.set("dns", encodeBase64Url(Uint8Array.from(query).buffer).replaceAll("=", ""));
  const call = { url: url.href, headers: { accept: "application/dns-message" }, signal };

  return upstream.call(call, async (response) => {
    upstream.expectOk(response);
    const body = await upstream.blob(response, MAX_MESSAGE_BYTES);
    const reply = decodeReply(new Uint8Array(await body.arrayBuffer()));
    const [question] = reply?.questions ?? [];
    const resolver = `the resolver at ${upstream.description}`;
    if (reply === undefined) throw new UpstreamError(`${resolver} gave no whole DNS message`);
    if (reply.rcode !== "NOERROR" && reply.rcode !== "NXDOMAIN") {
      throw new UpstreamError(`${resolver} answered ${reply.rcode}`);
    }
    if (question?.type !== type || hostKey(question.name) !== name) {
      throw new UpstreamError(`${resolver} answered another question`);
    }
    // The resolver follows aliases, so an address may come under another name.
    return (reply.answers ?? []).flatMap((answer) => (answer.type === type && hostKey(answer.data)) || []);
  });
}

function decodeReply(bytes: Uint8Array): ReturnType<typeof decode> | undefined {
  try {
    const reply = decode(bytes);
    // The decoder reads past the end of a message that was cut short, and notes on itself how far it got.
    const { bytes: read } = decode as typeof decode & { bytes: number };
    return reply.type === "response" && !reply.flag_tc && read <= bytes.length ? reply : undefined;
  } catch {
    return undefined;
  }
}
