import { type Body, type Form, MEDIA_TYPES, PIECE_LENGTH } from "../protocol/forms.ts";

const encoder = new TextEncoder();
const CONTENT_TYPES: Record<Form, string> = { ...MEDIA_TYPES, text: `${MEDIA_TYPES.text}; charset=utf-8` };

/** Adds its own headers to `headers`. No reply may be cached, since the copy would outlive a reload. */
export function reply(
  body: Body | ReadableStream,
  form: Form,
  headers: Record<string, string> = {},
  status = 200,
): Response {
  headers["content-type"] ??= CONTENT_TYPES[form];
  headers["cache-control"] = "no-store";
  return new Response(body, { headers, status });
}

export function jsonReply<T>(value: T, headers?: Record<string, string>, status?: number): Response {
  return reply(JSON.stringify(value), "json", headers, status);
}

/** Sends pieces, all text or all bytes, only as fast as the caller takes them. */
export function streamedReply(
  pieces: Iterable<Body>,
  form: Form,
  headers?: Record<string, string>,
): Response {
  const iterator = pieces[Symbol.iterator]();
  const stream = new ReadableStream<Uint8Array>({
    pull(controller) {
      let [text, next] = ["", iterator.next()];
      for (; !next.done && typeof next.value === "string"; next = iterator.next()) {
        text += next.value;
        if (text.length >= PIECE_LENGTH) break;
      }
      if (text !== "") controller.enqueue(encoder.encode(text));
      if (next.done) controller.close();
      else if (typeof next.value !== "string") controller.enqueue(next.value);
    },
  });
  return reply(stream, form, headers);
}
