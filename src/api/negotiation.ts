import { parseAccept } from "hono/utils/accept";
import { decodeText } from "../protocol/decoding.ts";
import { type Form, MEDIA_TYPES } from "../protocol/forms.ts";
import { HttpError } from "./http-error.ts";

/** What curl and fetch send when nobody has said what the body is. */
const UNSTATED_TYPES = new Set(["", "text/plain", "application/x-www-form-urlencoded"]);
/** An object or an array, but not a bracketed address. */
const JSON_START = /^\s*(?:\{|\[(?![\w%.:]*[.:][\w%]*\]))/;

/** The best of the offered forms that `Accept` allows. The first is the default. */
export function acceptedForm<F extends Form>(request: Request, offered: readonly [F, ...F[]]): F {
  const accept = request.headers.get("accept");
  if (!accept || accept === "*/*") return offered[0];
  const exact = offered.find((form) => MEDIA_TYPES[form] === accept);
  if (exact) return exact;

  const ranges = parseAccept(accept.toLowerCase());
  const [best] = offered
    .flatMap((form) => {
      const patterns = [MEDIA_TYPES[form], MEDIA_TYPES[form].replace(/\/.*/, "/*"), "*/*"];
      const matches = patterns.map((pattern) => ranges.find((range) => range.type === pattern));
      const vagueness = matches.findIndex((range) => range !== undefined);
      const q = matches[vagueness]?.q ?? 0;
      return q > 0 ? [{ form, q, vagueness }] : [];
    })
    .sort((a, b) => b.q - a.q || a.vagueness - b.vagueness);
  if (!best) throw new HttpError(406, `Accept must allow one of ${typesOf(offered)}`);
  return best.form;
}

/** The form that `Content-Type` states, or undefined if the body must show it. */
export function statedForm<F extends Form>(request: Request, taken: readonly F[]): F | undefined {
  const type = (request.headers.get("content-type") ?? "").replace(/\s*;.*/, "").toLowerCase();
  if (UNSTATED_TYPES.has(type)) return undefined;
  const form = taken.find((candidate) => MEDIA_TYPES[candidate] === type);
  if (!form) throw new HttpError(415, `Content-Type must be one of ${typesOf(taken)}`);
  return form;
}

/** Compressed bytes would be read as hosts, and a small body could expand past every limit. */
export function refuseEncodedBody(request: Request): void {
  const coding = request.headers.get("content-encoding");
  if (coding && coding.toLowerCase() !== "identity")
    throw new HttpError(415, "send the body uncompressed, with no Content-Encoding", {
      headers: { "accept-encoding": "identity" },
    });
}

export function jsonOrText(bytes: Uint8Array): "json" | "text" {
  return JSON_START.test(decodeText(bytes.subarray(0, 1024))) ? "json" : "text";
}

function typesOf(forms: readonly Form[]): string {
  return forms.map((form) => MEDIA_TYPES[form]).join(", ");
}
