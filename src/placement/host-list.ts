import { hostKey } from "../topology/host-key.ts";

/** Separators, and the quotes around a spreadsheet's cells or a JSON array's strings. */
const SEPARATORS = /[\s,;"'`‘’“”]+/;
/** Around a whole list, unless they open with an IPv6 address. */
const ARRAY_BRACKETS = /^\[(?![\da-f]*:[\da-f]*:[\w:.%]*\])(.*)\]$/is;
/** YAML's dash before an item, and a setting's name before a quoted or spaced value. */
const NOT_AN_ENTRY = /^(?:|-|[\w.-]*=)$/;
const COMMENT = /(?<=^|[\s,])#.*/g;
/** ZooKeeper's `host:2888:3888:participant;2181`. What follows the semicolon is not another server. */
const ZOOKEEPER_CLIENT_ADDRESS =
  /(:\d{1,5}:\d{1,5}(?::[a-z]{1,11})?);(?:(?:\[[\da-f:]{2,45}\]|[\w.-]{1,253}):)?\d{1,5}(?![^\s,;"'])/gi;
const ZOOKEEPER_OBSERVER = /:\d+:observer$/i;
/** `server.1=`, `PLAINTEXT://`, and `1@` or `user:password@`. */
const PREFIXES = /^(?:[\w.-]+=)*(?:[\w+:.-]+:\/\/)?(?:[^@/]*@)?/;
/** A host and its port, then any other ports, role or directory id. */
const HOST_AND_PORT = /^((?:\[[^\]]+\]|[^:]+):(\d{1,5}))(?::[\w-]+){0,2}$/;
const NAME_OR_IPV4 = /^[\w.-]*$/;

/** One entry of a host list. */
export interface ListedHost {
  /** What to look up: the host, with its port if it has one. */
  readonly name: string;
  readonly port: number | undefined;
  /** A ZooKeeper observer has no vote. */
  readonly isObserver: boolean;
}

/** Reads a list as its system writes it: `zk1:2181,zk2:2181/chroot`, `1@c1:9093`, `PLAINTEXT://b1:9092`. */
export function parseHostList(text: string): ListedHost[] {
  return withoutComments(text)
    .trim()
    .replace(ARRAY_BRACKETS, "$1")
    .replace(ZOOKEEPER_CLIENT_ADDRESS, "$1")
    .split(SEPARATORS)
    .filter((entry) => !NOT_AN_ENTRY.test(entry))
    .map(parseHost);
}

/** As in Hadoop's workers file, # starts a comment. */
export function withoutComments(text: string): string {
  return text.replace(COMMENT, "");
}

/** An entry that is no host is kept as it is, and so will be unknown. */
export function parseHost(entry: string): ListedHost {
  if (NAME_OR_IPV4.test(entry)) return { name: entry, port: undefined, isObserver: false };
  const address = entry.replace(PREFIXES, "").replace(/[/?].*/s, "") || entry;
  const isBareIpv6 = !address.startsWith("[") && /:.*:/.test(address) && hostKey(address) !== undefined;
  const [, name = address, port] = (isBareIpv6 ? null : HOST_AND_PORT.exec(address)) ?? [];
  return {
    name,
    port: port === undefined ? undefined : Number(port),
    isObserver: ZOOKEEPER_OBSERVER.test(address),
  };
}
