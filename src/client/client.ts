import type { GenericSchema, InferOutput } from "valibot";
import { parseJson, validate } from "../protocol/decoding.ts";
import { encodeHosts } from "../protocol/hosts.ts";
import type { PlacementReply, PlacementRequest } from "../protocol/placement.ts";
import { decodePlacementReply, encodePlacementRequest } from "../protocol/placement-forms.ts";
import { Problem } from "../protocol/problem.ts";
import { decodeRacks, RACKS_HEADERS, type RacksReply } from "../protocol/racks.ts";
import { ReloadReply } from "../protocol/reload.ts";
import { StatusReply } from "../protocol/status.ts";
import { decodeSwitchMap } from "../protocol/switch-map.ts";
import { TopologyReply } from "../protocol/topology.ts";
import { RackmapError } from "./error.ts";
import { Transport, type TransportOptions } from "./transport.ts";

export interface ClientOptions extends TransportOptions {
  /** The form of lookups and placement checks on the wire. JSON by default. */
  readonly format?: "json" | "writable";
  /** The most hosts in one request. 10,000 by default. */
  readonly chunkSize?: number;
}

export interface CallOptions {
  readonly signal?: AbortSignal;
}

export interface LookupOptions extends CallOptions {
  /** Makes an unknown host an error. */
  readonly strict?: boolean;
  /** Asks the source now. Needs the admin token. */
  readonly fresh?: boolean;
  /** Told how many hosts have been answered so far. */
  readonly onProgress?: (hosts: number) => void;
}

export interface Racks extends RacksReply {
  /** The service has seen no rack yet, so the fallback given to unknown hosts may be of the wrong depth. */
  guessed: boolean;
}

/** Calls a rackmap service. Every failure is a RackmapError, unless the caller's own signal aborts. */
export class RackmapClient {
  readonly #transport: Transport;
  readonly #form: "json" | "writable";
  readonly #chunkSize: number;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
    this.#form = options.format ?? "json";
    this.#chunkSize = options.chunkSize ?? 10_000;
  }

  /** One rack for each host, in order. It throws if any host failed. */
  async resolve(hosts: readonly string[], options: LookupOptions = {}): Promise<Racks> {
    const form = this.#form;
    const replies: Racks[] = [];
    let done = 0;
    for (const chunk of this.#chunks(hosts, () => 1)) {
      const decode = (bytes: Uint8Array, headers: Pick<Headers, "get">): Racks => {
        const reply = decodeRacks(bytes, form);
        expectCount(reply.racks, chunk);
        return { ...reply, guessed: headers.get(RACKS_HEADERS.fallback) === "guessed" };
      };
      const [path, body] = [`v1/resolve${queryOf(options)}`, encodeHosts(chunk, form)];
      replies.push(await this.#transport.send({ path, form, body, decode, signal: options.signal }));
      done += chunk.length;
      options.onProgress?.(done);
    }
    return {
      racks: replies.flatMap((reply) => reply.racks),
      unknown: [...new Set(replies.flatMap((reply) => reply.unknown))],
      stale: [...new Set(replies.flatMap((reply) => reply.stale))],
      guessed: replies.some((reply) => reply.guessed),
    };
  }

  async placement(
    request: PlacementRequest,
    options: Omit<LookupOptions, "onProgress"> = {},
  ): Promise<PlacementReply> {
    const form = this.#form;
    const replies: PlacementReply[] = [];
    for (const blocks of this.#chunks(request.blocks, (block) => block.hosts.length || 1)) {
      const decode = (bytes: Uint8Array): PlacementReply => {
        const reply = decodePlacementReply(bytes, form);
        expectCount(reply.blocks, blocks);
        return reply;
      };
      const body = refusing(() => encodePlacementRequest({ ...request, blocks }, form));
      replies.push(
        await this.#transport.send({
          path: `v1/placement${queryOf(options)}`,
          form,
          body,
          decode,
          signal: options.signal,
        }),
      );
    }
    return {
      ok: replies.every((reply) => reply.ok),
      blocks: replies.flatMap((reply) => reply.blocks),
      stale: [...new Set(replies.flatMap((reply) => reply.stale))],
    };
  }

  /** Needs the admin token. It gives back any strings that are neither hosts nor subnets. */
  async reload(hosts: readonly string[] | "all", options: CallOptions = {}): Promise<{ ignored: string[] }> {
    const requests =
      hosts === "all" ? [{ all: true }] : this.#chunks(hosts, () => 1).map((chunk) => ({ hosts: chunk }));
    const replies: ReloadReply[] = [];
    for (const request of requests)
      replies.push(await this.#json("v1/reload", ReloadReply, options, JSON.stringify(request)));
    return { ignored: replies.flatMap((reply) => reply.ignored ?? []) };
  }

  switchMap({ signal }: CallOptions = {}): Promise<Map<string, string>> {
    return this.#transport.send({ path: "v1/switch-map", form: "json", decode: decodeSwitchMap, signal });
  }

  topology(options: CallOptions = {}): Promise<TopologyReply> {
    return this.#json("v1/topology", TopologyReply, options);
  }

  status(options: CallOptions = {}): Promise<StatusReply> {
    return this.#json("v1/status", StatusReply, options);
  }

  #json<S extends GenericSchema>(
    path: string,
    schema: S,
    { signal }: CallOptions,
    body?: string,
  ): Promise<InferOutput<S>> {
    return this.#transport.send({
      path,
      form: "json",
      body,
      decode: (bytes) => validate(schema, parseJson(bytes)),
      signal,
    });
  }

  #chunks<T>(items: readonly T[], hostsIn: (item: T) => number): T[][] {
    // A string would be taken a character at a time.
    if (!Array.isArray(items)) throw new TypeError("expected an array");
    const chunks: T[][] = [];
    let room = 0;
    for (const item of items) {
      if (hostsIn(item) > room) {
        chunks.push([]);
        room = this.#chunkSize;
      }
      chunks.at(-1)?.push(item);
      room -= hostsIn(item);
    }
    return chunks;
  }
}

function queryOf({ strict = false, fresh = false }: LookupOptions): string {
  return strict || fresh ? `?strict=${strict}&fresh=${fresh}` : "";
}

function expectCount(answers: readonly unknown[], questions: readonly unknown[]): void {
  if (answers.length === questions.length) return;
  throw new RackmapError("bad-reply", `asked about ${questions.length}, but was told of ${answers.length}`);
}

/** What the service would refuse is the same error when the encoder meets it first. */
function refusing<T>(encode: () => T): T {
  try {
    return encode();
  } catch (error) {
    throw error instanceof Problem || error instanceof RangeError
      ? new RackmapError("bad-request", error.message)
      : error;
  }
}
