import { lookup } from "node:dns/promises";
import type { Dns } from "../mapping/contracts.ts";
import { hostKey } from "../topology/host-key.ts";

/** The operating system's resolver, hosts file included, as Hadoop uses it. */
export const systemDns: Dns = {
  async addressesOf(name) {
    try {
      return (await lookup(name, { all: true })).flatMap(({ address }) => hostKey(address) ?? []);
    } catch (error) {
      // An outage is EAI_AGAIN or EAI_FAIL.
      if ((error as NodeJS.ErrnoException).code === "ENOTFOUND") return [];
      throw error;
    }
  },
};
