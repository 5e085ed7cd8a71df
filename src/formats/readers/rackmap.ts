import { MAX_MAP_ENTRIES } from "../../topology/limits.ts";
import { MapBuilder, tooManyEntries } from "../../topology/map-builder.ts";
import { MapError } from "../../topology/map-error.ts";
import type { Entry, Fault, Place } from "../../topology/place.ts";
import { rackPath } from "../../topology/rack.ts";
import type { RackMap } from "../../topology/rack-map.ts";
import { entryKey } from "../../topology/subnets.ts";
import { type Chunks, MapText } from "../map-text.ts";
import type { Reader } from "../reader.ts";
import { FORMAT_VERSION, MAX_WHOLE_MAP_BYTES } from "../writers/rackmap.ts";

/** A parser that is fed tokens. Each `yield` takes the next one, so a map is never held as text or as a tree. */
type Parser<T = void> = Generator<void, T, string>;

/** `hasErrors` comes first if a tool has sorted the fields. That is refused, but with its cause. */
const START = /^\s*\{\s*(?:"rackmap"\s*:\s*\d|"hasErrors"\s*:\s*[tf])/;
/** More than the longest rack takes, even with each of its characters escaped. */
const MAX_TOKEN_LENGTH = 8192;
/** In place of a line number, which an operator would look for in the file that the map was made from. */
const ORIGIN = "the original map";
const FAULTY: Fault = { fault: "faulty entry" };

/** rackmap's own format, as `GET /v1/map` sends it. */
export const reader: Reader = {
  recognises: (head) => START.test(`${head[0]?.text}${head[1]?.text}`),

  async read(text, builder) {
    const parser = parseMap(builder);
    let isDone = parser.next().done;
    const take = (token: string): void => {
      if (isDone) throw damaged("the end of the file");
      isDone = parser.next(token).done;
    };
    let rest = "";
    for await (const piece of text.pieces(MAX_WHOLE_MAP_BYTES)) rest = tokenize(rest + piece, take);
    tokenize(`${rest}\n`, take);
    if (!isDone) throw new MapError("the map is cut off");
  },
};

/** Reads this format alone, without loading the others. Throws a MapError if the map is refused. */
export async function readWholeMap(chunks: Chunks): Promise<RackMap> {
  const builder = new MapBuilder();
  await reader.read(new MapText(chunks), builder, {});
  return builder.finish();
}

/** Returns what is left over. Text that stops in mid-line may stop in mid-token, so its end waits for more. */
function tokenize(text: string, take: (token: string) => void): string {
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|\w+|\S/g;
  const end = text.endsWith("\n") ? text.length : text.length - MAX_TOKEN_LENGTH;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token.index >= end) return text.slice(token.index);
    take(token[0]);
  }
  return "";
}

function* parseMap(builder: MapBuilder): Parser {
  yield* expect("{");
  if ((yield) !== '"rackmap"')
    throw new MapError('the first field is not "rackmap"; the fields must keep their order');
  yield* expect(":");
  if ((yield) !== String(FORMAT_VERSION)) {
    throw new MapError(`the map is not in version ${FORMAT_VERSION} of rackmap's format; upgrade rackmap`);
  }
  // The written version is skipped: a map's version is always computed from its content.
  yield* expect(",", '"version"', ":");
  stringIn(yield, "a version");
  yield* expect(",", '"hasErrors"', ":");
  const hasErrors = yield;
  if (hasErrors !== "true" && hasErrors !== "false") throw damaged("true or false");

  const racks: string[] = [];
  yield* expect(",", '"racks"', ":", "[");
  for (let token = yield; token !== "]"; token = yield* nextItem()) addWithinLimit(racks, rackIn(token));

  let hasFaults = false;
  yield* expect(",", '"machines"', ":", "[");
  for (let token = yield; token !== "]"; token = yield* nextItem()) {
    if (token !== "[") throw damaged("a machine");
    const machine = yield* parseMachine(racks);
    hasFaults ||= machine.some(([, place]) => place === FAULTY);
    addMachine(builder, machine);
  }
  yield* expect("}");
  if (hasErrors === "true" && !hasFaults)
    builder.problems.error("part of the original map could not be read");
}

function* parseMachine(racks: readonly string[]): Parser<Entry[]> {
  const machine: Entry[] = [];
  let place = placeIn(yield, racks);
  for (let token = yield* nextItem(); token !== "]"; token = yield* nextItem()) {
    if (token.startsWith('"')) addWithinLimit(machine, [keyIn(token), place]);
    else place = placeIn(token, racks);
  }
  if (machine.length === 0) throw damaged("a host or subnet");
  return machine;
}

function addMachine(builder: MapBuilder, machine: readonly Entry[]): void {
  const [first] = machine[0] as Entry;
  for (const [key, place] of machine) {
    builder.add(key, place, ORIGIN);
    if (key !== first) builder.pair(first, key);
  }
}

/** After an item of an array: the first token of the next item, or the closing bracket. */
function* nextItem(): Parser<string> {
  const token = yield;
  if (token === ",") return yield;
  if (token !== "]") throw damaged(", or ]");
  return token;
}

function* expect(...tokens: string[]): Parser {
  for (const token of tokens) if ((yield) !== token) throw damaged(token);
}

function placeIn(token: string, racks: readonly string[]): Place {
  if (token === "null") return null;
  if (token === "false") return FAULTY;
  const rack = racks[Number(token)];
  if (rack === undefined) throw damaged("a rack's number, null or false");
  return rack;
}

function rackIn(token: string): string {
  const rack = stringIn(token, "a rack");
  // Without its slash, since the longest rack may have been written that way.
  if (rackPath(rack.slice(1)) !== rack) throw damaged("a rack");
  return rack;
}

function keyIn(token: string): string {
  const key = entryKey(stringIn(token, "a host or subnet"));
  if (key === undefined) throw damaged("a host or subnet");
  return key;
}

function stringIn(token: string, expected: string): string {
  try {
    if (token.startsWith('"')) return JSON.parse(token);
  } catch {
    // The parser's own message would quote the file.
  }
  throw damaged(expected);
}

function addWithinLimit<T>(items: T[], item: T): void {
  if (items.push(item) > MAX_MAP_ENTRIES) throw tooManyEntries();
}

function damaged(expected: string): MapError {
  return new MapError(`the map is damaged or cut off: expected ${expected}`);
}
