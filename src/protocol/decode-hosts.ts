import { HostList } from "../topology/host-list.ts";
import { MAX_REQUEST_HOSTS } from "../topology/limits.ts";
import { DataInput, readTextSpans, UTF8_ELEMENTS_HINT } from "../writable/index.ts";
import { checkHostCount, decodeText, parseJson, readWritable, validate } from "./decoding.ts";
import type { Form } from "./forms.ts";
import { HostArray, HostsObject, splitHosts } from "./hosts.ts";
import { Problem } from "./problem.ts";

export function hostsInText(text: string): HostList {
  // Two more for the empty ends, so that one host too many still shows.
  const hosts = splitHosts(text, MAX_REQUEST_HOSTS + 3);
  checkHostCount(hosts.length);
  return HostList.of(hosts);
}

export function decodeHosts(bytes: Uint8Array, form: Form): HostList {
  if (form === "writable") {
    checkHostCount(announcedCount(bytes));
    return new HostList(bytes, readWritable(bytes, readTextSpans, UTF8_ELEMENTS_HINT));
  }
  if (form === "text") {
    if (bytes.includes(0))
      throw new Problem(400, "the body is not UTF-8 text; send a Writable as application/octet-stream");
    const text = decodeText(bytes);
    if (/^hosts?=/.test(text)) throw new Problem(400, "the body is a form; send JSON, or just the hosts");
    return hostsInText(text);
  }
  const json = parseJson(bytes);
  const hosts = Array.isArray(json) ? validate(HostArray, json) : validate(HostsObject, json).hosts;
  checkHostCount(hosts.length);
  return HostList.of(hosts);
}

/** How many hosts the first bytes of a Writable say that it holds. */
export function announcedCount(bytes: Uint8Array): number {
  return bytes.length < 4 ? 0 : new DataInput(bytes).readInt();
}
