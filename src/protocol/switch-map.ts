import * as v from "valibot";
import { DataOutput, writeTextMap } from "../writable/index.ts";
import { parseJson, validate } from "./decoding.ts";
import type { Body, Form } from "./forms.ts";

export const SwitchMapReply = v.object({ hosts: v.record(v.string(), v.string()) });

export function encodeSwitchMap(hosts: ReadonlyMap<string, string>, form: Form): Body {
  if (form === "json") return JSON.stringify({ hosts: Object.fromEntries(hosts) });
  if (form === "text") return Array.from(hosts, ([host, rack]) => `${host} ${rack}\n`).join("");
  const out = new DataOutput();
  writeTextMap(out, hosts);
  return out.toBytes();
}

export function decodeSwitchMap(bytes: Uint8Array): Map<string, string> {
  // Checked as entries, since valibot's records leave out keys such as "constructor", which are good host names.
  const { hosts } = validate(
    v.object({ hosts: v.custom<object>((value) => value instanceof Object) }),
    parseJson(bytes),
  );
  return new Map(validate(v.array(v.tuple([v.string(), v.string()])), Object.entries(hosts)));
}
