import { WritableError } from "./error.ts";

/**
 * Java has three spellings of UTF-8. `standard` is Text's. `cesu` is UTF8's: each half of a surrogate pair
 * takes three bytes. `modified` is writeUTF's: as `cesu`, but NUL takes two bytes.
 */
export type Utf8Form = "standard" | "cesu" | "modified";

export const REPLACEMENT = "\ufffd";

/** Up to this many bytes, a loop is quicker than a call into the runtime. */
const SHORT = 64;
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });

/** Java writes half a surrogate pair as `?`. The `standard` form takes only strings that went through this. */
export function withoutLoneSurrogates(text: string): string {
  return text.isWellFormed() ? text : text.replace(/\p{Surrogate}/gu, "?");
}

function pointAt(text: string, index: number, form: Utf8Form): number {
  return form === "standard" ? (text.codePointAt(index) as number) : text.charCodeAt(index);
}

function widthOf(point: number, form: Utf8Form): number {
  if (point < 0x80) return point === 0 && form === "modified" ? 2 : 1;
  return point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
}

export function utf8Length(text: string, form: Utf8Form): number {
  let length = 0;
  for (let i = 0; i < text.length; i++) {
    const width = widthOf(pointAt(text, i, form), form);
    if (width === 4) i++;
    length += width;
  }
  return length;
}

/** Fills `target` from `offset`, which must leave room for `utf8Length` bytes. */
export function encodeUtf8(text: string, form: Utf8Form, target: Uint8Array, offset: number): void {
  let at = offset;
  for (let i = 0; i < text.length; i++) {
    const point = pointAt(text, i, form);
    const width = widthOf(point, form);
    if (width === 1) {
      target[at++] = point;
      continue;
    }
    if (width === 4) i++;
    target[at++] = (0xff00 >> width) | (point >> (6 * (width - 1)));
    for (let shift = 6 * (width - 2); shift >= 0; shift -= 6) target[at++] = 0x80 | ((point >> shift) & 0x3f);
  }
}

export function toUtf8(text: string, form: Utf8Form): Uint8Array {
  const bytes = new Uint8Array(utf8Length(text, form));
  encodeUtf8(text, form, bytes, 0);
  return bytes;
}

/** The bytes as a string if all of them are ASCII, so that byte offsets are also string offsets. */
export function decodeAscii(bytes: Uint8Array, start: number, end: number): string | undefined {
  if (end - start > SHORT) {
    const text = decoder.decode(bytes.subarray(start, end));
    return text.length === end - start && !text.includes(REPLACEMENT) ? text : undefined;
  }
  const units = new Array<number>(end - start);
  for (let i = start; i < end; i++) {
    const byte = bytes[i] as number;
    if (byte >= 0x80) return undefined;
    units[i - start] = byte;
  }
  return String.fromCharCode(...units);
}

/** Standard UTF-8. Bad sequences become U+FFFD, as many of them as Java gives. */
export function decodeUtf8(bytes: Uint8Array, start: number, end: number): string {
  const ascii = end - start <= SHORT ? decodeAscii(bytes, start, end) : undefined;
  if (ascii !== undefined) return ascii;
  const field = bytes.subarray(start, end);
  const text = decoder.decode(field);
  return text.includes(REPLACEMENT) ? decoder.decode(replaceEncodedSurrogates(field)) : text;
}

/** Java gives one U+FFFD for an encoded surrogate, where TextDecoder gives one for each of its bytes. */
function replaceEncodedSurrogates(field: Uint8Array): Uint8Array {
  const copy = new Uint8Array(field);
  for (let at = copy.indexOf(0xed); at >= 0; at = copy.indexOf(0xed, at + 1)) {
    if (((copy[at + 1] ?? 0) & 0xe0) !== 0xa0) continue;
    copy.set(isContinuation(copy[at + 2]) ? [0xef, 0xbf, 0xbd] : [0xef, 0xbf], at);
  }
  return copy;
}

function isContinuation(byte = 0): boolean {
  return (byte & 0xc0) === 0x80;
}

/** The two forms that keep lone surrogates, and refuse bad sequences. `cesu` also reads four-byte ones. */
export function decodeJavaUtf8(
  bytes: Uint8Array,
  start: number,
  end: number,
  form: "cesu" | "modified",
): string {
  const maxWidth = form === "cesu" ? 4 : 3;
  let text = "";
  for (let at = start; at < end; ) {
    const first = bytes[at] as number;
    const leadingOnes = Math.clz32(~(first << 24));
    const width = Math.max(leadingOnes, 1);
    let isValid = leadingOnes !== 1 && width <= maxWidth && at + width <= end;
    let point = first & (0x7f >> leadingOnes);
    for (let i = at + 1; isValid && i < at + width; i++) {
      isValid = isContinuation(bytes[i]);
      point = (point << 6) | ((bytes[i] as number) & 0x3f);
    }
    if (!isValid || point > 0x10ffff) throw new WritableError("Malformed UTF-8 in a string", at);
    text += String.fromCodePoint(point);
    at += width;
  }
  return text;
}
