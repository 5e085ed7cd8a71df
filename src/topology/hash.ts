// Stored indexes and map versions depend on these functions, so they cannot change without a new stored format.

/** A 32-bit hash of the bytes between `start` and `end`, read four at a time. */
export function hashBytes(view: DataView, start: number, end: number, seed: number): number {
  let state = seed + end - start;
  for (let at = start; at + 4 < end; at += 4) {
    state = Math.imul(state ^ view.getInt32(at, true), 0x9e3779b1);
    state ^= state >>> 15;
  }
  return mix(state ^ lastWord(view, start, end));
}

/** Spreads every bit of `word` over the result. No two words give the same one. */
export function mix(word: number): number {
  let state = Math.imul(word, 0x9e3779b1);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  return state ^ (state >>> 13);
}

/** The last one to four bytes, padded with zeros. */
export function lastWord(view: DataView, start: number, end: number): number {
  if (end - start >= 4) return (view.getInt32(end - 4, true) >>> (((start - end) & 3) * 8)) | 0;
  let word = 0;
  for (let at = end - 1; at >= start; at--) word = (word << 8) | view.getUint8(at);
  return word;
}
