import { MapError } from "../../topology/map-error.ts";
import { placeOfValue } from "../entry.ts";
import { jsonSource, startsAsJson, visitJson } from "../json-text.ts";
import type { Reader } from "../reader.ts";
import { type Candidate, resemblesJsonMap, SAMPLE_SIZE } from "../resemblance.ts";

type Member = [host: string, value: unknown, line: number];

/** Stands for an object or an array where a rack belongs. */
const NESTED = Symbol("nested");
/** `/v1/switch-map` wraps its map in this key. */
const WRAPPER = /^\s*\{\s*"hosts"\s*:\s*\{/;

/** A JSON object of host to rack. */
export const reader: Reader = {
  recognises: startsAsJson,

  async read(text, builder, { isNamed }) {
    const source = await jsonSource(text);
    const isWrapped = WRAPPER.test(source);
    // The first entries are judged before they are added, so that no message quotes a file that is not a map.
    let waiting: Member[] | undefined = isNamed ? undefined : [];
    const add = ([host, value, line]: Member): unknown => builder.addWritten(host, placeOfValue(value), line);
    const addWaiting = (members: readonly Member[]): void => {
      refuseIfNoMap(members, isWrapped);
      members.forEach(add);
      waiting = undefined;
    };
    await forEachMember(source, isWrapped ? 2 : 1, (...member) => {
      if (!waiting) add(member);
      else if (waiting.push(member) === SAMPLE_SIZE) addWaiting(waiting);
    });
    if (waiting) addWaiting(waiting);
  },
};

function forEachMember(source: string, mapDepth: number, read: (...member: Member) => void): Promise<void> {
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

function refuseIfNoMap(members: readonly Member[], isWrapped: boolean): void {
  const sample = members.map(
    ([host, value]): Candidate => [host, value === null || typeof value === "string" ? value : undefined],
  );
  if (
    resemblesJsonMap(sample) ||
    (isWrapped && sample.every(([, rack]) => rack === null || rack?.startsWith("/")))
  )
    return;
  const keys = sample.map(([key]) => key);
  throw new MapError(
    keys.includes("count") && keys.includes("results")
      ? "the file is one page of NetBox's API; set SOURCE=netbox to read every page"
      : 'the file is JSON, but neither an object of host to rack, such as {"dn1": "/rack1"}, nor a list of Kubernetes nodes, ' +
          "nor an Ansible inventory; if it is a map, name its format with MAP_FORMAT or --map-format",
  );
}
