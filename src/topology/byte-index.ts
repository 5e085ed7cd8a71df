export const ABSENT = -1;

const decoder = new TextDecoder();

/**
 * Numbers byte strings from 0 in order of arrival. Unlike a Map it finds a key inside a request's bytes
 * without making a string of it, and holds a name in little more than its length.
 */
export class ByteIndex {
  #size = 0;
  #bytes = new Uint8Array(1024);
  #view = new DataView(this.#bytes.buffer);
  /** Key n lies between offsets n and n + 1. */
  #offsets = new Int32Array(33);
  /** Open addressing: each bucket holds a key's number, and at most half are in use. */
  #buckets = new Int32Array(64).fill(ABSENT);

  get size(): number {
    return this.#size;
  }

  get byteLength(): number {
    return this.#offsets[this.#size] as number;
  }

  /** The number of the key between `start` and `end`, or ABSENT. */
  find(view: DataView, start: number, end: number): number {
    return this.#buckets[this.#bucketOf(view, start, end)] as number;
  }

  /** The number of the key between `start` and `end`, which is added if it is new. */
  add(view: DataView, start: number, end: number): number {
    if (this.#size * 2 === this.#buckets.length) this.#growBuckets();
    const bucket = this.#bucketOf(view, start, end);
    if (this.#buckets[bucket] === ABSENT) {
      this.#append(view, start, end);
      this.#buckets[bucket] = this.#size++;
    }
    return this.#buckets[bucket] as number;
  }

  keyAt(index: number): string {
    return decoder.decode(this.#bytes.subarray(this.#offsets[index], this.#offsets[index + 1]));
  }

  /** Every key, if all are ASCII, in one call to the decoder. */
  asciiKeys(): string[] {
    const text = decoder.decode(this.#bytes.subarray(0, this.byteLength));
    return Array.from({ length: this.#size }, (_, index) =>
      text.slice(this.#offsets[index], this.#offsets[index + 1]),
    );
  }

  equals(other: ByteIndex): boolean {
    for (let index = 0; index <= this.#size; index++) {
      if (this.#offsets[index] !== other.#offsets[index]) return false;
    }
    return this.#size === other.#size && sameBytes(this.#view, 0, other.#view, 0, this.byteLength);
  }

  /** The bucket that holds the key, or the empty one where it belongs. */
  #bucketOf(view: DataView, start: number, end: number): number {
    const buckets = this.#buckets;
    const offsets = this.#offsets;
    const mask = buckets.length - 1;
    for (let bucket = hash(view, start, end) & mask; ; bucket = (bucket + 1) & mask) {
      const index = buckets[bucket] as number;
      if (index === ABSENT) return bucket;
      const offset = offsets[index] as number;
      const length = (offsets[index + 1] as number) - offset;
      if (length === end - start && sameBytes(this.#view, offset, view, start, length)) return bucket;
    }
  }

  #append(view: DataView, start: number, end: number): void {
    let offset = this.byteLength;
    const needed = offset + end - start;
    if (needed > this.#bytes.length) {
      const grown = new Uint8Array(Math.ceil(needed * 1.5));
      grown.set(this.#bytes);
      this.#bytes = grown;
      this.#view = new DataView(grown.buffer);
    }
    for (let at = start; at < end; at++) this.#bytes[offset++] = view.getUint8(at);
    this.#offsets[this.#size + 1] = offset;
  }

  #growBuckets(): void {
    const offsets = new Int32Array(this.#size * 2 + 1);
    offsets.set(this.#offsets);
    this.#offsets = offsets;
    this.#buckets = new Int32Array(this.#size * 4).fill(ABSENT);
    for (let index = 0; index < this.#size; index++) {
      this.#buckets[this.#bucketOf(this.#view, offsets[index] as number, offsets[index + 1] as number)] =
        index;
    }
  }
}

/** Mixes in four bytes a step; the shift carries high bits down to the ones that pick the bucket. */
function hash(view: DataView, start: number, end: number): number {
  let state = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    state = Math.imul(state ^ view.getInt32(at, true), 0x9e3779b1);
    state ^= state >>> 15;
  }
  for (; at < end; at++) state = Math.imul(state ^ view.getUint8(at), 0x01000193);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  return state ^ (state >>> 13);
}

function sameBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4) {
    if (a.getInt32(aStart + at, true) !== b.getInt32(bStart + at, true)) return false;
  }
  for (; at < length; at++) if (a.getUint8(aStart + at) !== b.getUint8(bStart + at)) return false;
  return true;
}
