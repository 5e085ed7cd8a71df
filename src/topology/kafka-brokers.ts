import { hostKey } from "./host-key.ts";
import { MapError, quote } from "./map-error.ts";

/** A broker as `kafka-broker-api-versions` lists it. */
export interface Broker {
  readonly id: number;
  /** As `hostKey` spells it. */
  readonly host: string;
  readonly port: number;
  /** Its `broker.rack`, which is free text, or null if it has none. */
  readonly label: string | null;
  readonly line: number;
}

const MAX_BROKERS = 100_000;
/** Kafka 4 adds `isFenced`. After the arrow comes a list in brackets, or the error of a broker that did not reply. */
const BROKER = /^(\S+):(\d+) \(id: ?(\d+) rack: ?(.*?)(?: isFenced: ?\w+)?\) -> ?(.*)$/;
const LIST_START = /^[({]/;
/** For a list that is all on the broker's line. */
const LIST_END = /(?:\]|UNSUPPORTED)[)}]$/;
/** The start of a broker's heading, as the last line of output that was cut off. */
const CUT_HEADING = /^[\w.:[\]-]+(?: \(?\w{0,2}:?)?$/;

/** Whether a line is a broker's heading, whole or damaged. Log lines name brokers too, but do not start with one. */
export function startsBroker(line: string): boolean {
  return /^\s*\S+ +\(id: ?\d/.test(line);
}

/** The brokers in the output of `kafka-broker-api-versions`. Throws a MapError if it is damaged or cut off. */
export function kafkaBrokers(output: string): Broker[] {
  const brokers = new Map<number, Broker>();
  let unfinished: Broker | undefined;
  let line = 1;
  let text = "";
  // Not split, which would hold every line at once.
  for (const [written] of output.matchAll(/[^\r\n]+|\r\n?|\n/g)) {
    if (/^[\r\n]/.test(written)) line++;
    text = written.trim().replace(/\s+/g, " ");
    if (text === ")" || text === "}") {
      if (!unfinished) throw damaged(line, "this ends a list that no broker starts");
      unfinished = undefined;
    }
    if (!startsBroker(text)) continue;
    if (unfinished) break;
    const { broker, rest } = brokerOf(text, line);
    const earlier = brokers.get(broker.id) ?? broker;
    if (earlier.host !== broker.host || earlier.label !== broker.label) {
      throw damaged(broker.line, `broker ${broker.id} is listed differently at line ${earlier.line}`);
    }
    if (brokers.set(broker.id, earlier).size > MAX_BROKERS) {
      throw damaged(line, `there are more than ${MAX_BROKERS.toLocaleString("en")} brokers`);
    }
    if (LIST_START.test(rest) && !LIST_END.test(rest)) unfinished = broker;
  }
  if (unfinished) throw damaged(unfinished.line, `the output for broker ${unfinished.id} is cut off`);
  if (CUT_HEADING.test(text)) throw damaged(line, "the output is cut off");
  if (brokers.size === 0)
    throw new MapError("no broker is listed; give the output of kafka-broker-api-versions");
  return [...brokers.values()];
}

function brokerOf(text: string, line: number): { broker: Broker; rest: string } {
  const [, written = "", port, id, label = "", rest] = BROKER.exec(text) ?? [];
  if (!rest) throw damaged(line, "a broker's line is damaged or cut off");
  const host = hostKey(written);
  if (host === undefined) throw damaged(line, `${quote(written)} is not a host name or an address`);
  const hasLabel = label !== "null" && label !== "";
  return { broker: { id: Number(id), host, port: Number(port), label: hasLabel ? label : null, line }, rest };
}

function damaged(line: number, cause: string): MapError {
  return new MapError(`line ${line}: ${cause}`);
}
