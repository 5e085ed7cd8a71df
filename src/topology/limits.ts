export const MIB = 1024 * 1024;

export const MAX_REQUEST_HOSTS = 100_000;
export const MAX_REQUEST_BYTES = 8 * MIB;
export const MAX_MAP_ENTRIES = 250_000;
export const MAX_MAP_BYTES = 32 * MIB;
/** JSON and XML are parsed whole, which takes several times their size. */
export const MAX_TREE_MAP_BYTES = 16 * MIB;
