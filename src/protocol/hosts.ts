import * as v from "valibot";
import { DataOutput, writeTextArray } from "../writable/index.ts";
import type { Body, Form } from "./forms.ts";

function firstNotText(items: readonly unknown[]): number {
  for (let index = 0; index < items.length; index++) if (typeof items[index] !== "string") return index;
  return -1;
}

/** As `v.array(v.string())`, but without a copy, which would cost a tenth of a large lookup. */
export const HostArray = v.custom<string[]>(
  (input) => Array.isArray(input) && firstNotText(input) < 0,
  ({ input }) =>
    Array.isArray(input) ? `item ${firstNotText(input)} is not a string` : "expected an array of hosts",
);
export const HostsObject = v.object({ hosts: HostArray }, 'expected {"hosts": [...]} or an array of hosts');
export const HostsRequest = v.union([HostsObject, HostArray]);

/** Hosts separated by white space or commas. It stops after `limit`. */
export function splitHosts(text: string, limit?: number): string[] {
  return text.split(/[\s,]+/, limit).filter((host) => host !== "");
}

export function encodeHosts(hosts: readonly string[], form: Exclude<Form, "text">): Body {
  if (form === "json") return JSON.stringify({ hosts });
  const out = new DataOutput();
  writeTextArray(out, hosts);
  return out.toBytes();
}
