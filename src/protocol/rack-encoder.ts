import { MIB } from "../topology/limits.ts";
import type { RackList } from "../topology/rack-list.ts";
import { bytesOf, withRoom } from "../topology/typed-arrays.ts";
import { checkReplyBytes } from "./reply-size.ts";

/** Past this, as for a map with a rack for every host, the racks are forgotten and encoded again. */
const MAX_KEPT_WORDS = MIB / 2;
const UNENCODED = 0;

/** One map's racks in one form. Each is encoded once, and copied into replies by its number. */
export class RackEncoder {
  readonly #encode: (rack: string) => Uint8Array;
  /** For each rack, its length in bytes and then its bytes, padded to whole words. */
  #words: Int32Array = new Int32Array(16);
  #end = 1;
  /** By rack number: where it is in `#words`. */
  #offsets: Int32Array = new Int32Array(0);

  constructor(encode: (rack: string) => Uint8Array) {
    this.#encode = encode;
  }

  /** The racks of a list that has no gaps, with room for `before` and `after` bytes around them. */
  encode(racks: RackList, before: number, after: number): Uint8Array<ArrayBuffer> {
    const { numbers, mapRackCount, otherRacks } = racks;
    const rackCount = mapRackCount + otherRacks.length;
    if (this.#end > MAX_KEPT_WORDS) [this.#offsets, this.#end] = [new Int32Array(0), 1];
    this.#offsets = withRoom(this.#offsets, rackCount);
    // The numbers past the map's own mean something else in each list.
    const forgetOthers = (): unknown =>
      rackCount > mapRackCount && this.#offsets.fill(UNENCODED, mapRackCount, rackCount);
    forgetOthers();
    try {
      const length =
        before + (totalLength(numbers, this.#offsets, this.#words) ?? this.#encodeMissing(racks)) + after;
      checkReplyBytes(length);
      // Copying by words can run three bytes past the end.
      const buffer = new ArrayBuffer(length + 3);
      copyAll(numbers, this.#offsets, this.#words, new DataView(buffer), before);
      return new Uint8Array(buffer, 0, length);
    } finally {
      forgetOthers();
    }
  }

  /** Returns the list's length in bytes. */
  #encodeMissing(racks: RackList): number {
    racks.numbers.forEach((number, index) => {
      if (this.#offsets[number] !== UNENCODED) return;
      const [bytes, offset] = [this.#encode(racks.at(index) as string), this.#end];
      this.#end += 1 + Math.ceil(bytes.length / 4);
      this.#words = withRoom(this.#words, this.#end);
      this.#words[offset] = bytes.length;
      bytesOf(this.#words).set(bytes, 4 * (offset + 1));
      this.#offsets[number] = offset;
    });
    return totalLength(racks.numbers, this.#offsets, this.#words) as number;
  }
}

/** Undefined if some rack has not been encoded. */
function totalLength(numbers: Int32Array, offsets: Int32Array, words: Int32Array): number | undefined {
  let total = 0;
  for (let index = 0; index < numbers.length; index++) {
    const offset = offsets[numbers[index] as number] as number;
    if (offset === UNENCODED) return undefined;
    total += words[offset] as number;
  }
  return total;
}

function copyAll(
  numbers: Int32Array,
  offsets: Int32Array,
  words: Int32Array,
  view: DataView,
  start: number,
): void {
  let at = start;
  for (let index = 0; index < numbers.length; index++) {
    let from = offsets[numbers[index] as number] as number;
    const end = at + (words[from] as number);
    for (; at < end; at += 4) view.setInt32(at, words[++from] as number, true);
    at = end;
  }
}
