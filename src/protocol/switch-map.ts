import * as v from "valibot";
import { DataOutput, writeTextMap } from "../writable/index.ts";
import type { Body, Form } from "./forms.ts";

export const SwitchMapReply = v.object({ hosts: v.record(v.string(), v.string()) });

export function encodeSwitchMap(hosts: ReadonlyMap<string, string>, form: Form): Body {
  if (form === "json") return JSON.stringify({ hosts: Object.fromEntries(hosts) });
  if (form === "text") return Array.from(hosts, ([host, rack]) => `${host} ${rack}\n`).join("");
  const out = new DataOutput();
  writeTextMap(out, hosts);
  return out.toBytes();
}
