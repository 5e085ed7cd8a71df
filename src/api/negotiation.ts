import type { HonoRequest } from "hono";
import { parseAccept } from "hono/utils/accept";
import { decodeText } from "../protocol/decoding.ts";
import { type Form, MEDIA_TYPES } from "../protocol/forms.ts";
import { Problem } from "../protocol/problem.ts";

/** What curl and fetch send when nobody has said what the body is. */
const UNSTATED_TYPES = new Set(["", "text/plain", "application/x-www-form-urlencoded"]);
/** An object or an array, but not a bracketed address. */
const JSON_START = /^\s*(?:\{|\[(?![\w%.:]*[.:][\w%]*\]))/;

/** The form to answer in: `?format`, else the best that `Accept` allows, else the first offered. */
export function replyForm<F extends Form>(request: HonoRequest, offered: readonly [F, ...F[]]): F {
  const named = request.query("format");
  if (named !== undefined) {
    const form = offered.find((candidate) => candidate === named);
    if (!form) throw new Problem(400, `format must be one of ${offered.join(", ")}`);
    return form;
  }

  const accept = request.header("accept");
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
  if (!best) throw new Problem(406, `Accept must allow one of ${typesOf(offered)}`);
  return best.form;
}

/** The form that `Content-Type` states, or undefined if the body must show it. */
export function statedForm<F extends Form>(request: HonoRequest, taken: readonly F[]): F | undefined {
  const type = (request.header("content-type") ?? "").replace(/\s*;.*/, "").toLowerCase();
  if (UNSTATED_TYPES.has(type)) return undefined;
  const form = taken.find((candidate) => MEDIA_TYPES[candidate] === type);
  if (!form) throw new Problem(415, `Content-Type must be one of ${typesOf(taken)}`);
  return form;
}

export function jsonOrText(bytes: Uint8Array): "json" | "text" {
  return JSON_START.test(decodeText(bytes.subarray(0, 1024))) ? "json" : "text";
}

export function flag(request: HonoRequest, name: string): boolean {
  const value = request.query(name);
  if (value === undefined || value === "false") return false;
  if (value !== "true") throw new Problem(400, `${name} must be true or false`);
  return true;
}

function typesOf(forms: readonly Form[]): string {
  return forms.map((form) => MEDIA_TYPES[form]).join(", ");
}
