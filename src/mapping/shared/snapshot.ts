import CRC32 from "crc-32";
import type { PackedMap } from "./packed-map.ts";
import type { Reload } from "./reload-log.ts";

/** Part of every stored key. Any change to the shapes in this file, or those they hold, needs a new one. */
export const FORMAT_VERSION = "v1";

export interface StoredCache {
  readonly map: PackedMap;
  readonly depth?: number;
  /** When loads began: one time for a listed map, else one for each entry, as steps from the one before. */
  readonly loadedAt: readonly number[];
  readonly etag?: string;
  /** Hosts reloaded since a listed map was read. */
  readonly dropped?: readonly string[];
}

/** All that an instance knows, as one value: a key per host would exceed KV's limit on operations. */
export interface Snapshot {
  readonly cache: StoredCache;
  /** The reloads that have been applied to `cache`. */
  readonly reloads: readonly Reload[];
  /** A head such that no reload before it is missing from `reloads`. */
  readonly settledHead?: string;
}

/** The newest reload's id, with copies of recent reloads so that followers need not wait for a list. */
export interface Head {
  readonly id: string;
  readonly reloads: readonly Reload[];
}

interface Kinds {
  snapshot: Snapshot;
  head: Head;
  reload: Reload;
}

const CHECKSUM_LENGTH = 8;

/** JSON behind a checksum, since damage that still parses would be a wrong rack. */
export function seal<Kind extends keyof Kinds>(kind: Kind, value: Kinds[Kind]): string {
  const json = JSON.stringify(value);
  return checksum(kind, json) + json;
}

/** Undefined if the text is corrupt, or is a value of another kind. */
export function unseal<Kind extends keyof Kinds>(kind: Kind, text: string): Kinds[Kind] | undefined {
  const json = text.slice(CHECKSUM_LENGTH);
  return text.startsWith(checksum(kind, json)) ? JSON.parse(json) : undefined;
}

/** Tells one sealed value from another without reading either. */
export function fingerprint(text: string): string {
  return `${text.slice(0, CHECKSUM_LENGTH)}+${text.length}`;
}

function checksum(kind: string, json: string): string {
  return (CRC32.str(json, CRC32.str(kind)) >>> 0).toString(16).padStart(CHECKSUM_LENGTH, "0");
}
