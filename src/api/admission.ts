import type { WaitUntil } from "../mapping/contracts.ts";
import { MIB } from "../topology/limits.ts";
import { HttpError } from "./http-error.ts";

/** A request waits this long for room before it is turned away. */
const QUEUE_MS = 5000;
const POLL_MS = 10;
/** A claim lapses by itself, in case its upload stalls or the platform stops its request. */
const CLAIM_LAPSES_MS = 60_000;

/** A request's share of a budget. */
interface Claim {
  bytes: number;
  isGranted: boolean;
  lapsesAt: number;
}

/**
 * Bounds the memory that requests hold at once. A claim is granted, in order of arrival, when the others come to
 * no more than `bytes`. So any one request can run alone, and the peak is `bytes` plus the largest claim.
 */
class MemoryBudget {
  readonly #bytes: number;
  readonly #claims = new Set<Claim>();

  constructor(bytes: number) {
    this.#bytes = bytes;
  }

  /** Waits for room, or throws a 503. It polls, because Workers cannot share a promise between requests. */
  async claim(bytes: number): Promise<Claim> {
    const claim = { bytes, isGranted: false, lapsesAt: Date.now() + QUEUE_MS };
    this.#claims.add(claim);
    while (!this.#hasRoomFor(claim)) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      if (Date.now() >= claim.lapsesAt) throw new BusyError();
    }
    return Object.assign(claim, { isGranted: true, lapsesAt: Date.now() + CLAIM_LAPSES_MS });
  }

  /** Begins or enlarges a claim at once, or throws a 503. If it waited, two claims might wait for each other. */
  grow(claim: Claim | undefined, bytes: number): Claim {
    const grown = claim ?? { bytes: 0, isGranted: true, lapsesAt: Date.now() + CLAIM_LAPSES_MS };
    if (!this.#hasRoomFor(grown)) throw new BusyError();
    grown.bytes += bytes;
    this.#claims.add(grown);
    return grown;
  }

  release(claim: Claim | undefined): void {
    if (claim) this.#claims.delete(claim);
  }

  /** Counts the granted claims and, for one that waits, those that are ahead of it in the queue. */
  #hasRoomFor(own: Claim): boolean {
    const now = Date.now();
    let [total, isAhead] = [0, !own.isGranted];
    for (const claim of this.#claims) {
      if (claim === own) isAhead = false;
      else if (now >= claim.lapsesAt) this.#claims.delete(claim);
      else if (claim.isGranted || isAhead) total += claim.bytes;
    }
    return total <= this.#bytes;
  }
}

export class BusyError extends HttpError {
  constructor() {
    super(503, "this instance is busy with other large requests; try again", {
      headers: { "retry-after": "2" },
    });
  }
}

/** Bodies that are being read, or that wait to be decoded. */
const BODIES = new MemoryBudget(16 * MIB);
/** Decoded requests, lookups that wait for the source, and maps that are being read. */
const WORK = new MemoryBudget(16 * MIB);

/** The memory that one request holds until it has been answered. The budgets are the whole isolate's. */
export class Admission {
  readonly #waitUntil: WaitUntil;
  #body: Claim | undefined;
  #work: Claim | undefined;
  #letRequestEnd: (() => void) | undefined;

  constructor(waitUntil: WaitUntil) {
    this.#waitUntil = waitUntil;
  }

  /** Waits for room to read a body of a known size. */
  async startBody(bytes: number): Promise<void> {
    this.#keepAlive();
    this.#body = await BODIES.claim(bytes);
  }

  /** Takes room for one more chunk of a body whose size is not known. */
  growBody(bytes: number): void {
    this.#keepAlive();
    this.#body = BODIES.grow(this.#body, bytes);
  }

  /** Waits for room for work that takes about `bytes`. */
  async startWork(bytes: number): Promise<void> {
    this.#keepAlive();
    this.#work = await WORK.claim(bytes);
  }

  /** Records what started work has turned out to need, so that later requests wait for it. */
  addWork(bytes: number): void {
    if (this.#work) this.#work.bytes += bytes;
  }

  release(): void {
    BODIES.release(this.#body);
    WORK.release(this.#work);
    this.#letRequestEnd?.();
  }

  /** Workers stop a request whose caller hangs up, and it would then never get to `release`. */
  #keepAlive(): void {
    if (this.#letRequestEnd) return;
    this.#waitUntil(
      new Promise<void>((resolve) => {
        this.#letRequestEnd = resolve;
      }),
    );
  }
}
