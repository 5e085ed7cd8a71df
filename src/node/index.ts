export { diskStore } from "./disk-store.ts";
export { stateOnDisk } from "./state-folder.ts";
export { systemDns } from "./system-dns.ts";
