import { MAX_TREE_MAP_BYTES } from "../../topology/limits.ts";
import { MapError } from "../../topology/map-error.ts";
import type { Place } from "../../topology/place.ts";
import { placeOf } from "../entry.ts";
import { startsAsJson, visitJson } from "../json-text.ts";
import type { Reader } from "../reader.ts";
import { type Candidate, resemblesMap, SAMPLE_SIZE } from "../resemblance.ts";

/** Stands for an object or an array where a rack belongs. */
const NESTED = Symbol("nested");
/** `/v1/switch-map` wraps its map in this key. */
const WRAPPER = /^\s*\{\s*"hosts"\s*:\s*\{/;

/** A JSON object of host to rack. */
export const reader: Reader = {
  recognises: startsAsJson,

  async read(text, builder) {
    const source = await text.whole(MAX_TREE_MAP_BYTES);
    const sample: Candidate[] = [];
    const checkSample = (): void => {
      if (!resemblesMap(sample)) throw new MapError(whyNoMap(sample));
    };
    await forEachMember(source, (host, value, line) => {
      if (sample.length < SAMPLE_SIZE) {
        sample.push([host, value === null || typeof value === "string" ? value : ""]);
        if (sample.length === SAMPLE_SIZE) checkSample();
      }
      builder.addWritten(host, placeOfValue(value), line);
    });
    checkSample();
  },
};

function forEachMember(
  source: string,
  read: (key: string, value: unknown, line: number) => void,
): Promise<void> {
  const mapDepth = WRAPPER.test(source) ? 2 : 1;
  let depth = 0;
  let member: { key: string; line: number } | undefined;
  const onValue = (value: unknown): void => {
    if (member) read(member.key, value, member.line);
    member = undefined;
  };
  const open = (): void => {
    onValue(NESTED);
    depth++;
  };
  let isPastMap = false;
  const close = (): void => {
    isPastMap ||= depth-- === mapDepth;
  };
  return visitJson(source, {
    onObjectBegin: open,
    onArrayBegin: open,
    onObjectEnd: close,
    onArrayEnd: close,
    onLiteralValue: onValue,
    onObjectProperty(key, _offset, _length, line) {
      if (depth === mapDepth && !isPastMap) member = { key, line: line + 1 };
    },
  });
}

function placeOfValue(value: unknown): Place {
  if (value === null) return null;
  return typeof value === "string" ? placeOf(value) : { fault: "the rack is not a string or null" };
}

function whyNoMap(sample: readonly Candidate[]): string {
  const keys = sample.map(([key]) => key);
  return keys.includes("count") && keys.includes("results")
    ? "the file is one page of NetBox's API; set SOURCE=netbox to read every page"
    : 'the file is JSON, but neither an object of host to rack, such as {"dn1": "/rack1"}, nor a list of Kubernetes nodes';
}
