import { decodeText } from "../src/protocol/decoding.ts";
import { MEDIA_TYPES } from "../src/protocol/forms.ts";
import { encodeHosts } from "../src/protocol/hosts.ts";
import { decodeRacks } from "../src/protocol/racks.ts";
import { TOKENS } from "../test/support/service.ts";
import type { Call } from "./load.ts";

export type Entry = readonly [host: string, rack: string];

export const AUTHORIZATION = { authorization: `Bearer ${TOKENS.READ_TOKEN}` };

/** Forty hosts to a rack, in four sites. */
export function inventory(
  size: number,
  nameOf = (index: number) => `dn${index}.dc${index % 4}.example.com`,
): Entry[] {
  return Array.from({ length: size }, (_, index) => [
    nameOf(index),
    `/dc${index % 4}/rack${Math.floor(index / 160)}`,
  ]);
}

export function ipv4Of(index: number): string {
  return `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}`;
}

export function tableOf(entries: readonly Entry[]): string {
  return entries.map(([host, rack]) => `${host} ${rack}\n`).join("");
}

/** Different batches, each in an order of its own. */
export function batches(entries: readonly Entry[], size: number, count = 16): Entry[][] {
  return Array.from({ length: count }, () =>
    entries
      .map((entry) => ({ entry, order: Math.random() }))
      .sort((a, b) => a.order - b.order)
      .slice(0, size)
      .map(({ entry }) => entry),
  );
}

export function resolveCall(batch: readonly Entry[], form: "json" | "writable"): Call {
  return {
    path: "/v1/resolve",
    headers: { ...AUTHORIZATION, "content-type": MEDIA_TYPES[form], accept: MEDIA_TYPES[form] },
    body: encodeHosts(
      batch.map(([host]) => host),
      form,
    ),
    racks: batch.map(([, rack]) => rack),
    read: (body) => (form === "json" ? JSON.parse(decodeText(body)) : decodeRacks(body, form)).racks,
  };
}
