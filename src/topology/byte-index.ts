import { hashBytes, lastWord } from "./hash.ts";
import { bytesOf, withRoom, wordsOf } from "./typed-arrays.ts";

export const ABSENT = -1;

export const MAX_KEY_BYTES = 1023;
/** Records start at this word and not at 0, so that a bucket of 0 is an empty one. */
const FIRST_OFFSET = 1;
const MAX_LOAD = 0.5;
/** How many keys are worked on at a time. */
const BATCH = 256;
const batchHashes = new Int32Array(BATCH);
const decoder = new TextDecoder();

/**
 * A hash table that numbers byte strings from 0 in order of arrival. Unlike a Map it finds a key inside a
 * request's bytes without making a string, and it is two flat arrays, which can be stored and probed as they are.
 */
export class ByteIndex {
  #size = 0;
  #records: Int32Array = new Int32Array(64);
  #end = FIRST_OFFSET;
  /** Open addressing with linear probing. */
  #buckets: Int32Array = new Int32Array(16);
  /** Each number's record. Only listing keys needs it, so an index that was opened works it out on demand. */
  #offsets: number[] | undefined = [];
  #recordBytes: DataView | undefined;

  /** Opens what `sections` gave, without copying or reading it. */
  static open(size: number, records: Uint8Array, buckets: Uint8Array): ByteIndex {
    const index = new ByteIndex();
    index.#size = size;
    index.#records = wordsOf(records);
    index.#end = index.#records.length;
    index.#buckets = wordsOf(buckets);
    index.#offsets = undefined;
    return index;
  }

  sections(): [records: Uint8Array, buckets: Uint8Array] {
    return [bytesOf(this.#records.subarray(0, this.#end)), bytesOf(this.#buckets)];
  }

  get size(): number {
    return this.#size;
  }

  get byteLength(): number {
    return 4 * this.#end;
  }

  /** The number of the key between `start` and `end`, or ABSENT. */
  find(view: DataView, start: number, end: number): number {
    const records = this.#records;
    const buckets = this.#buckets;
    const bucket = probe(records, buckets, hashBytes(view, start, end, 0), view, start, end);
    return numberIn(records, buckets[bucket] as number);
  }

  /** `find` for each pair of start and end. */
  findAll(view: DataView, spans: readonly number[]): Int32Array {
    const found = new Int32Array(spans.length / 2);
    for (let first = 0; first < found.length; first += BATCH) {
      // In passes, so that the waits for memory overlap and do not add up.
      const count = Math.min(BATCH, found.length - first);
      hashBatch(batchHashes, view, spans, first, count);
      touchBatch(batchHashes, this.#records, this.#buckets, found, first, count);
      probeBatch(batchHashes, this.#records, this.#buckets, view, spans, found, first, count);
    }
    return found;
  }

  /** The number of the key between `start` and `end`, which is added if it is new. At most MAX_KEY_BYTES. */
  add(view: DataView, start: number, end: number): number {
    if (this.#size >= this.#buckets.length * MAX_LOAD) this.#growBuckets();
    const buckets = this.#buckets;
    const hash = hashBytes(view, start, end, 0);
    const bucket = probe(this.#records, buckets, hash, view, start, end);
    if (buckets[bucket] === 0) buckets[bucket] = entryOf(this.#append(view, start, end), hash);
    return numberIn(this.#records, buckets[bucket] as number);
  }

  keyAt(number: number): string {
    const offset = this.#allOffsets()[number] as number;
    const { buffer, byteOffset } = this.#records;
    return decoder.decode(
      new Uint8Array(buffer, byteOffset + 4 * (offset + 1), lengthAt(this.#records, offset)),
    );
  }

  /** Every key, if all are ASCII. They are decoded many at a time, which is far quicker than `keyAt`. */
  *asciiKeys(): Generator<string> {
    const offsets = this.#allOffsets();
    for (let first = 0; first < offsets.length; first += BATCH) {
      const some = offsets.slice(first, first + BATCH);
      const base = some[0] as number;
      const copy = this.#records.slice(base, offsets[first + some.length] ?? this.#end);
      // Headers are blanked, so that each byte is one character.
      for (const offset of some) copy[offset - base] = 0;
      const text = decoder.decode(copy);
      for (const offset of some) {
        const start = 4 * (offset - base + 1);
        yield text.slice(start, start + lengthAt(this.#records, offset));
      }
    }
  }

  hashAt(number: number, seed: number): number {
    const records = this.#records;
    const offset = this.#allOffsets()[number] as number;
    const start = 4 * (offset + 1);
    this.#recordBytes ??= new DataView(records.buffer, records.byteOffset, records.byteLength);
    return hashBytes(this.#recordBytes, start, start + lengthAt(records, offset), seed);
  }

  #allOffsets(): number[] {
    if (this.#offsets) return this.#offsets;
    const offsets: number[] = [];
    for (let at = FIRST_OFFSET; at < this.#end; at += recordWords(lengthAt(this.#records, at)))
      offsets.push(at);
    this.#offsets = offsets;
    return offsets;
  }

  #append(view: DataView, start: number, end: number): number {
    const offset = this.#end;
    this.#allOffsets().push(offset);
    this.#end += recordWords(end - start);
    if (this.#end > this.#records.length) {
      this.#records = withRoom(this.#records, this.#end);
      this.#recordBytes = undefined;
    }
    const records = this.#records;
    records[offset] = headerOf(this.#size++, end - start);
    let to = offset + 1;
    for (let at = start; at + 4 < end; at += 4) records[to++] = view.getInt32(at, true);
    records[to] = lastWord(view, start, end);
    return offset;
  }

  #growBuckets(): void {
    const buckets = new Int32Array(this.#buckets.length * 2);
    const mask = buckets.length - 1;
    this.#allOffsets().forEach((offset, number) => {
      const hash = this.hashAt(number, 0);
      let bucket = hash & mask;
      while (buckets[bucket] !== 0) bucket = (bucket + 1) & mask;
      buckets[bucket] = entryOf(offset, hash);
    });
    this.#buckets = buckets;
  }
}

function hashBatch(
  hashes: Int32Array,
  view: DataView,
  spans: readonly number[],
  first: number,
  count: number,
): void {
  for (let i = 0, at = 2 * first; i < count; i++, at += 2) {
    hashes[i] = hashBytes(view, spans[at] as number, spans[at + 1] as number, 0);
  }
}

/** Brings each likely record into the processor's cache. What it writes to `found` is of no use. */
function touchBatch(
  hashes: Int32Array,
  records: Int32Array,
  buckets: Int32Array,
  found: Int32Array,
  first: number,
  count: number,
): void {
  const mask = buckets.length - 1;
  for (let i = 0; i < count; i++) found[first + i] = buckets[(hashes[i] as number) & mask] as number;
  for (let i = first; i < first + count; i++) {
    const offset = offsetOf(found[i] as number);
    // A record of the usual seven words may straddle two cache lines.
    found[i] = (records[offset] as number) ^ (records[Math.min(offset + 6, records.length - 1)] as number);
  }
}

function probeBatch(
  hashes: Int32Array,
  records: Int32Array,
  buckets: Int32Array,
  view: DataView,
  spans: readonly number[],
  found: Int32Array,
  first: number,
  count: number,
): void {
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
  records: Int32Array,
  buckets: Int32Array,
  hash: number,
  view: DataView,
  start: number,
  end: number,
): number {
  const mask = buckets.length - 1;
  for (let bucket = hash & mask; ; bucket = (bucket + 1) & mask) {
    const entry = buckets[bucket] as number;
    if (entry === 0) return bucket;
    if (hasTag(entry, hash) && holds(records, offsetOf(entry), view, start, end)) return bucket;
  }
}

/** Whether the record at `offset` is for the bytes between `start` and `end`. */
function holds(records: Int32Array, offset: number, view: DataView, start: number, end: number): boolean {
  if (lengthAt(records, offset) !== end - start) return false;
  let difference = 0;
  let from = offset + 1;
  for (let at = start; at + 4 < end; at += 4)
    difference |= (records[from++] as number) ^ view.getInt32(at, true);
  return (difference | ((records[from] as number) ^ lastWord(view, start, end))) === 0;
}

// The layout. A record is a header of 22 bits of number and 10 of length, then the key padded to whole words.
// A bucket's entry is 26 bits of a record's offset and 6 of its hash, a tag that spares most comparisons.
// The widths are written out, since a bundler turns named constants into variables, which slows each probe.

/** Even an empty key has a last word. */
function recordWords(keyBytes: number): number {
  return 1 + Math.max(1, (keyBytes + 3) >> 2);
}

function headerOf(number: number, length: number): number {
  return (number << 10) | length;
}

function lengthAt(records: Int32Array, offset: number): number {
  return (records[offset] as number) & 0x3ff;
}

function numberIn(records: Int32Array, entry: number): number {
  return entry === 0 ? ABSENT : (records[offsetOf(entry)] as number) >>> 10;
}

function entryOf(offset: number, hash: number): number {
  return (offset << 6) | (hash >>> 26);
}

function offsetOf(entry: number): number {
  return entry >>> 6;
}

function hasTag(entry: number, hash: number): boolean {
  return (entry & 0x3f) === hash >>> 26;
}
