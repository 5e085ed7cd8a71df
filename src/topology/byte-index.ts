import { hashBytes, lastWord } from "./hash.ts";
import { bytesOf, withRoom, wordsOf } from "./typed-arrays.ts";

export const ABSENT = -1;

/** A record is one word that holds the key's number above its length, then the key, padded to whole words. */
const HEADER_BYTES = 4;
const LENGTH_BITS = 10;
export const MAX_KEY_BYTES = (1 << LENGTH_BITS) - 1;
/** Records start here and not at 0, so that no bucket in use is EMPTY. */
const FIRST_OFFSET = 4;
/** A bucket holds a record's offset in words above a few bits of its hash, which spare most comparisons. */
const TAG_BITS = 6;
const TAG_MASK = (1 << TAG_BITS) - 1;
const EMPTY = 0;
const MAX_LOAD = 2 / 3;
const hashes = new Int32Array(256);
const decoder = new TextDecoder();

/**
 * A hash table that numbers byte strings from 0 in order of arrival. Unlike a Map it finds a key inside a
 * request's bytes without making a string, and it is two flat arrays, which can be stored and probed as they are.
 */
export class ByteIndex {
  #size = 0;
  #records: DataView = new DataView(new ArrayBuffer(256));
  #end = FIRST_OFFSET;
  /** Open addressing with linear probing. */
  #buckets: Int32Array = new Int32Array(16);
  /** Each number's record. Only listing keys needs it, so an index that was opened works it out on demand. */
  #offsets: number[] | undefined = [];

  /** Opens what `sections` gave, without copying or reading it. */
  static open(size: number, records: Uint8Array, buckets: Uint8Array): ByteIndex {
    const index = new ByteIndex();
    index.#size = size;
    index.#records = new DataView(records.buffer, records.byteOffset, records.length);
    index.#end = records.length;
    index.#buckets = wordsOf(buckets);
    index.#offsets = undefined;
    return index;
  }

  sections(): [records: Uint8Array, buckets: Uint8Array] {
    return [bytesOf(this.#records).subarray(0, this.#end), bytesOf(this.#buckets)];
  }

  get size(): number {
    return this.#size;
  }

  get byteLength(): number {
    return this.#end;
  }

  /** The number of the key between `start` and `end`, or ABSENT. */
  find(view: DataView, start: number, end: number): number {
    const [records, buckets] = [this.#records, this.#buckets];
    const bucket = probe(records, buckets, hashBytes(view, start, end, 0), view, start, end);
    return numberIn(records, buckets[bucket] as number);
  }

  /** `find` for each pair of start and end. */
  findAll(view: DataView, spans: ArrayLike<number>): Int32Array {
    const found = new Int32Array(spans.length / 2);
    for (let first = 0; first < found.length; first += hashes.length) {
      findSome(this.#records, this.#buckets, view, spans, found, first);
    }
    return found;
  }

  /** The number of the key between `start` and `end`, which is added if it is new. At most MAX_KEY_BYTES. */
  add(view: DataView, start: number, end: number): number {
    if (this.#size >= this.#buckets.length * MAX_LOAD) this.#growBuckets();
    const buckets = this.#buckets;
    const hash = hashBytes(view, start, end, 0);
    const bucket = probe(this.#records, buckets, hash, view, start, end);
    if (buckets[bucket] === EMPTY) buckets[bucket] = entryOf(this.#append(view, start, end), hash);
    return numberIn(this.#records, buckets[bucket] as number);
  }

  keyAt(number: number): string {
    const offset = this.#allOffsets()[number] as number;
    const { buffer, byteOffset } = this.#records;
    return decoder.decode(
      new Uint8Array(buffer, byteOffset + offset + HEADER_BYTES, lengthAt(this.#records, offset)),
    );
  }

  /** Every key, if all are ASCII. They are decoded many at a time, which is far quicker than `keyAt`. */
  *asciiKeys(): Generator<string> {
    const offsets = this.#allOffsets();
    for (let first = 0; first < offsets.length; first += hashes.length) {
      const some = offsets.slice(first, first + hashes.length);
      const base = some[0] as number;
      const copy = bytesOf(this.#records).slice(base, offsets[first + some.length] ?? this.#end);
      // Headers are blanked, so that each byte is one character.
      for (const offset of some) copy.fill(0, offset - base, offset - base + HEADER_BYTES);
      const text = decoder.decode(copy);
      for (const offset of some) {
        const start = offset - base + HEADER_BYTES;
        yield text.slice(start, start + lengthAt(this.#records, offset));
      }
    }
  }

  hashAt(number: number, seed: number): number {
    const offset = this.#allOffsets()[number] as number;
    const start = offset + HEADER_BYTES;
    return hashBytes(this.#records, start, start + lengthAt(this.#records, offset), seed);
  }

  #allOffsets(): number[] {
    if (this.#offsets) return this.#offsets;
    const offsets: number[] = [];
    for (let at = FIRST_OFFSET; at < this.#end; at += recordBytes(lengthAt(this.#records, at)))
      offsets.push(at);
    this.#offsets = offsets;
    return offsets;
  }

  #append(view: DataView, start: number, end: number): number {
    const offset = this.#end;
    this.#allOffsets().push(offset);
    this.#end += recordBytes(end - start);
    if (this.#end > this.#records.byteLength) {
      this.#records = new DataView(withRoom(bytesOf(this.#records), this.#end).buffer);
    }
    const records = this.#records;
    records.setInt32(offset, (this.#size++ << LENGTH_BITS) | (end - start), true);
    let to = offset + HEADER_BYTES;
    for (let at = start; at + 4 < end; at += 4, to += 4) records.setInt32(to, view.getInt32(at, true), true);
    records.setInt32(to, lastWord(view, start, end), true);
    return offset;
  }

  #growBuckets(): void {
    const buckets = new Int32Array(this.#buckets.length * 2);
    const mask = buckets.length - 1;
    this.#allOffsets().forEach((offset, number) => {
      const hash = this.hashAt(number, 0);
      let bucket = hash & mask;
      while (buckets[bucket] !== EMPTY) bucket = (bucket + 1) & mask;
      buckets[bucket] = entryOf(offset, hash);
    });
    this.#buckets = buckets;
  }
}

/** Fills a stretch of `found`. It works in passes, so that the waits for memory overlap and do not add up. */
function findSome(
  records: DataView,
  buckets: Int32Array,
  view: DataView,
  spans: ArrayLike<number>,
  found: Int32Array,
  first: number,
): void {
  const count = Math.min(hashes.length, found.length - first);
  const mask = buckets.length - 1;
  for (let i = 0, at = 2 * first; i < count; i++, at += 2) {
    hashes[i] = hashBytes(view, spans[at] as number, spans[at + 1] as number, 0);
  }
  // This pass only brings each likely record into the processor's cache.
  for (let i = 0; i < count; i++) {
    found[first + i] = records.getInt32(offsetOf(buckets[(hashes[i] as number) & mask] as number), true);
  }
  for (let i = 0, at = 2 * first; i < count; i++, at += 2) {
    const bucket = probe(
      records,
      buckets,
      hashes[i] as number,
      view,
      spans[at] as number,
      spans[at + 1] as number,
    );
    found[first + i] = numberIn(records, buckets[bucket] as number);
  }
}

/** The bucket that holds the key, or the empty one where it belongs. */
function probe(
  records: DataView,
  buckets: Int32Array,
  hash: number,
  view: DataView,
  start: number,
  end: number,
): number {
  const mask = buckets.length - 1;
  for (let bucket = hash & mask; ; bucket = (bucket + 1) & mask) {
    const entry = buckets[bucket] as number;
    if (entry === EMPTY) return bucket;
    if ((entry & TAG_MASK) === tagOf(hash) && holds(records, offsetOf(entry), view, start, end))
      return bucket;
  }
}

/** Whether the record at `offset` is for the bytes between `start` and `end`. */
function holds(records: DataView, offset: number, view: DataView, start: number, end: number): boolean {
  if (lengthAt(records, offset) !== end - start) return false;
  let difference = 0;
  let from = offset + HEADER_BYTES;
  for (let at = start; at + 4 < end; at += 4, from += 4) {
    difference |= records.getInt32(from, true) ^ view.getInt32(at, true);
  }
  return (difference | (records.getInt32(from, true) ^ lastWord(view, start, end))) === 0;
}

/** Even an empty key has a last word. */
function recordBytes(keyBytes: number): number {
  return HEADER_BYTES + Math.max(4, (keyBytes + 3) & ~3);
}

function lengthAt(records: DataView, offset: number): number {
  return records.getInt32(offset, true) & MAX_KEY_BYTES;
}

function numberIn(records: DataView, entry: number): number {
  return entry === EMPTY ? ABSENT : records.getInt32(offsetOf(entry), true) >>> LENGTH_BITS;
}

function tagOf(hash: number): number {
  return hash >>> (32 - TAG_BITS);
}

function entryOf(offset: number, hash: number): number {
  return ((offset >>> 2) << TAG_BITS) | tagOf(hash);
}

function offsetOf(entry: number): number {
  return (entry >>> TAG_BITS) << 2;
}
