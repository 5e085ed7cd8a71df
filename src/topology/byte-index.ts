export const ABSENT = -1;

/** A record is the key's length, its number, and its bytes padded to whole words of four. */
const HEADER_BYTES = 8;
/** A bucket holds a record's offset in words above a few bits of its hash, which spare most comparisons. */
const TAG_BITS = 6;
const TAG_MASK = (1 << TAG_BITS) - 1;
const EMPTY = 0;
const MAX_GROWTH_BYTES = 2 * 1024 * 1024;
const codes = new Int32Array(256);
const decoder = new TextDecoder();

/**
 * Numbers byte strings from 0 in order of arrival. Unlike a Map it finds a key inside a request's bytes
 * without making a string of it, and holds a name in little more than its length.
 */
export class ByteIndex {
  #records = new DataView(new ArrayBuffer(1024));
  /** Not 0, so that no bucket in use is EMPTY. */
  #end = 4;
  readonly #offsets: number[] = [];
  /** Open addressing, at most half full. */
  #buckets = new Int32Array(64);

  get size(): number {
    return this.#offsets.length;
  }

  get byteLength(): number {
    return this.#end;
  }

  /** The number of the key between `start` and `end`, or ABSENT. */
  find(view: DataView, start: number, end: number): number {
    return this.#numberIn(this.#bucketOf(hash(view, start, end), view, start, end));
  }

  /** `find` for each pair of start and end. In passes, so that waits for memory overlap and do not add up. */
  findAll(view: DataView, spans: readonly number[]): number[] {
    const buckets = this.#buckets;
    const found = new Array<number>(spans.length / 2);
    for (let first = 0; first < found.length; first += codes.length) {
      const count = Math.min(codes.length, found.length - first);
      for (let i = 0, at = 2 * first; i < count; i++, at += 2) {
        codes[i] = hash(view, spans[at] as number, spans[at + 1] as number);
      }
      // Only to bring each likely record into the processor's cache.
      for (let i = 0; i < count; i++) {
        found[first + i] = this.#lengthAt(
          offsetOf(buckets[(codes[i] as number) & (buckets.length - 1)] as number),
        );
      }
      for (let i = 0, at = 2 * first; i < count; i++, at += 2) {
        found[first + i] = this.#numberIn(
          this.#bucketOf(codes[i] as number, view, spans[at] as number, spans[at + 1] as number),
        );
      }
    }
    return found;
  }

  /** The number of the key between `start` and `end`, which is added if it is new. */
  add(view: DataView, start: number, end: number): number {
    if (this.size * 2 === this.#buckets.length) this.#growBuckets();
    const code = hash(view, start, end);
    const bucket = this.#bucketOf(code, view, start, end);
    if (this.#buckets[bucket] === EMPTY)
      this.#buckets[bucket] = entryOf(this.#append(view, start, end), code);
    return this.#numberIn(bucket);
  }

  keyAt(index: number): string {
    const offset = this.#offsets[index] as number;
    return decoder.decode(
      new Uint8Array(this.#records.buffer, offset + HEADER_BYTES, this.#lengthAt(offset)),
    );
  }

  /** Every key, if all are ASCII, in one call to the decoder. */
  asciiKeys(): string[] {
    const copy = new DataView(this.#records.buffer.slice(0, this.#end));
    // Headers are blanked, so that each byte is one character.
    for (const offset of this.#offsets) copy.setFloat64(offset, 0);
    const text = decoder.decode(copy);
    return this.#offsets.map((offset) =>
      text.slice(offset + HEADER_BYTES, offset + HEADER_BYTES + this.#lengthAt(offset)),
    );
  }

  equals(other: ByteIndex): boolean {
    return this.#end === other.#end && holds(this.#records, 0, other.#records, 0, this.#end);
  }

  #numberIn(bucket: number): number {
    const entry = this.#buckets[bucket] as number;
    return entry === EMPTY ? ABSENT : this.#records.getInt32(offsetOf(entry) + 4, true);
  }

  #lengthAt(offset: number): number {
    return this.#records.getInt32(offset, true);
  }

  /** The bucket that holds the key, or the empty one where it belongs. */
  #bucketOf(code: number, view: DataView, start: number, end: number): number {
    const buckets = this.#buckets;
    const mask = buckets.length - 1;
    for (let bucket = code & mask; ; bucket = (bucket + 1) & mask) {
      const entry = buckets[bucket] as number;
      if (entry === EMPTY) return bucket;
      if ((entry & TAG_MASK) !== tagOf(code)) continue;
      const offset = offsetOf(entry);
      if (
        this.#lengthAt(offset) === end - start &&
        holds(this.#records, offset + HEADER_BYTES, view, start, end)
      ) {
        return bucket;
      }
    }
  }

  #append(view: DataView, start: number, end: number): number {
    const offset = this.#end;
    // Even an empty key has a last word.
    this.#end += HEADER_BYTES + Math.max(4, (end - start + 3) & ~3);
    if (this.#end > this.#records.byteLength) {
      // In smaller steps when large: a reread holds the old map, the new one and this copy at once.
      const grown = new Uint8Array(this.#end + Math.min(this.#end, MAX_GROWTH_BYTES));
      grown.set(new Uint8Array(this.#records.buffer));
      this.#records = new DataView(grown.buffer);
    }
    const records = this.#records;
    records.setInt32(offset, end - start, true);
    records.setInt32(offset + 4, this.#offsets.push(offset) - 1, true);
    let to = offset + HEADER_BYTES;
    for (let at = start; at + 4 < end; at += 4, to += 4) records.setInt32(to, view.getInt32(at, true), true);
    records.setInt32(to, lastWord(view, start, end), true);
    return offset;
  }

  #growBuckets(): void {
    this.#buckets = new Int32Array(this.#buckets.length * 4);
    for (const offset of this.#offsets) {
      const start = offset + HEADER_BYTES;
      const end = start + this.#lengthAt(offset);
      const code = hash(this.#records, start, end);
      this.#buckets[this.#bucketOf(code, this.#records, start, end)] = entryOf(offset, code);
    }
  }
}

function tagOf(code: number): number {
  return code >>> (32 - TAG_BITS);
}

function entryOf(offset: number, code: number): number {
  return ((offset >>> 2) << TAG_BITS) | tagOf(code);
}

function offsetOf(entry: number): number {
  return (entry >>> TAG_BITS) << 2;
}

/** The last one to four bytes, padded with zeros. */
function lastWord(view: DataView, start: number, end: number): number {
  if (end - start >= 4) return (view.getInt32(end - 4, true) >>> (((start - end) & 3) * 8)) | 0;
  let word = 0;
  for (let at = end - 1; at >= start; at--) word = (word << 8) | view.getUint8(at);
  return word;
}

/** Each shift carries high bits down to the ones that pick the bucket. */
function hash(view: DataView, start: number, end: number): number {
  let state = end - start;
  for (let at = start; at + 4 < end; at += 4) {
    state = Math.imul(state ^ view.getInt32(at, true), 0x9e3779b1);
    state ^= state >>> 15;
  }
  state = Math.imul(state ^ lastWord(view, start, end), 0x9e3779b1);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  return state ^ (state >>> 13);
}

/** Whether the words at `offset` are the bytes between `start` and `end`. It does not branch on them. */
function holds(words: DataView, offset: number, view: DataView, start: number, end: number): boolean {
  let difference = 0;
  let from = offset;
  for (let at = start; at + 4 < end; at += 4, from += 4) {
    difference |= words.getInt32(from, true) ^ view.getInt32(at, true);
  }
  return (difference | (words.getInt32(from, true) ^ lastWord(view, start, end))) === 0;
}
