import { concatBytes } from "@noble/hashes/utils.js";
import { checkHostCount } from "../protocol/decoding.ts";
import { announcedCount } from "../protocol/hosts.ts";
import { MessageError, TooLargeError } from "../protocol/message-error.ts";
import { MAX_REQUEST_BYTES, MIB } from "../topology/limits.ts";

/** Up to this size a body is read in one call, and its hosts are counted as it is decoded. */
const SMALL_BODY_BYTES = MIB;
/** Keys and brackets around the hosts. */
const WRAPPING_WORDS = 8;
const BREAKS = byteSet(' \t\r\n,"]}');
const OPENERS = byteSet("[{");

/** Given a body chunk by chunk, says at least how many hosts it has held so far. */
export type HostCounter = (chunk: Uint8Array) => number;

/** The whole body, or a 413 as soon as it is known to pass a limit. */
export async function readBody(request: Request, countHosts?: HostCounter): Promise<Uint8Array> {
  const declared = Number(request.headers.get("content-length") ?? Number.NaN);
  checkSize(declared);
  try {
    if (declared <= SMALL_BODY_BYTES) return new Uint8Array(await request.arrayBuffer());
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of request.body ?? []) {
      size += chunk.length;
      checkSize(size);
      checkHostCount(countHosts?.(chunk) ?? 0);
      chunks.push(chunk);
    }
    return new Uint8Array(await new Blob(chunks as BlobPart[]).arrayBuffer());
  } catch (error) {
    throw error instanceof MessageError ? error : new MessageError("the body was cut off");
  }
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
