import { concatBytes } from "@noble/hashes/utils.js";
import { checkHostCount } from "../protocol/decoding.ts";
import { announcedCount } from "../protocol/hosts.ts";
import { MessageError, TooLargeError } from "../protocol/message-error.ts";
import { MAX_REQUEST_BYTES, MIB } from "../topology/limits.ts";
import { type Admission, BusyError } from "./admission.ts";

/** Up to this size a request never waits for room, so that large ones cannot hold up a NameNode's lookups. */
const TINY_BODY_BYTES = 8 * 1024;
/** A body becomes one string, then a string for each host, and may be repeated in the reply. */
const DECODED_SIZE_FACTOR = 4;
/** Up to this size a body is read in one call, and its hosts are counted as it is decoded. */
const SMALL_BODY_BYTES = MIB;
/** Keys and brackets around the hosts. */
const WRAPPING_WORDS = 8;
const BREAKS = byteSet(' \t\r\n,"]}');
const OPENERS = byteSet("[{");

/** Given a body chunk by chunk, says at least how many hosts it has held so far. */
export type HostCounter = (chunk: Uint8Array) => number;

/** The whole body, once there is room for it, or a 413 as soon as it is known to pass a limit. */
export async function readBody(
  request: Request,
  admission: Admission,
  countHosts?: HostCounter,
): Promise<Uint8Array> {
  // NaN if the body comes in chunks.
  const declared = Number(request.headers.get("content-length") ?? Number.NaN);
  checkSize(declared);
  if (declared <= TINY_BODY_BYTES) return readWhole(request);
  let body: Uint8Array;
  try {
    if (declared) await admission.startBody(declared);
    body =
      declared <= SMALL_BODY_BYTES
        ? await readWhole(request)
        : await readInChunks(request, (chunk, size) => {
            checkHostCount(countHosts?.(chunk) ?? 0);
            if (!declared && size > TINY_BODY_BYTES) admission.growBody(chunk.length);
          });
  } catch (error) {
    if (error instanceof BusyError) await skipRest(request, MAX_REQUEST_BYTES);
    throw error;
  }
  if (body.length > TINY_BODY_BYTES) await admission.startWork(body.length * DECODED_SIZE_FACTOR);
  return body;
}

async function readWhole(request: Request): Promise<Uint8Array> {
  return new Uint8Array(await request.arrayBuffer().catch(throwCutOff));
}

/** `check` is given each chunk and the size so far, and may throw. */
async function readInChunks(
  request: Request,
  check: (chunk: Uint8Array, size: number) => void,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunksOf(request)) {
    size += chunk.length;
    checkSize(size);
    check(chunk, size);
    chunks.push(chunk);
  }
  const body = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    body.set(chunk, offset);
    offset += chunk.length;
  }
  return body;
}

/** Before a refusal: a caller that is still sending would see a broken connection, and never the reply. */
export async function skipRest(request: Request, maxBytes: number): Promise<void> {
  let size = 0;
  for await (const chunk of chunksOf(request)) {
    size += chunk.length;
    if (size > maxBytes) return;
  }
}

/** What is left of the body. A loop that ends early leaves the rest to be read. */
export async function* chunksOf(request: Request): AsyncGenerator<Uint8Array> {
  try {
    yield* request.body?.values({ preventCancel: true }) ?? [];
  } catch {
    throwCutOff();
  }
}

function throwCutOff(): never {
  throw new MessageError("the body was cut off");
}

export function arrayWritableCounter(): HostCounter {
  let start: Uint8Array = new Uint8Array();
  return (chunk) => {
    if (start.length < 4) start = concatBytes(start, chunk.subarray(0, 4));
    return announcedCount(start);
  };
}

/** For JSON and text. Each bracket counts too, since parsing millions of them would fill the memory. */
export function wordCounter(wordsPerHost = 1): HostCounter {
  let words = -WRAPPING_WORDS;
  let previous = " ".charCodeAt(0);
  return (chunk) => {
    for (const byte of chunk) {
      if (OPENERS[byte] || (BREAKS[previous] && !BREAKS[byte])) words++;
      previous = byte;
    }
    return words / wordsPerHost;
  };
}

function checkSize(bytes: number): void {
  if (bytes > MAX_REQUEST_BYTES)
    throw new TooLargeError(`a request may be at most ${MAX_REQUEST_BYTES / MIB} MiB`);
}

function byteSet(characters: string): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) =>
    Number(characters.includes(String.fromCharCode(byte))),
  );
}
