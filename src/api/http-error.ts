import { PROBLEM_TYPE, type ProblemBody, type ProblemStatus, problemBody } from "../protocol/problem.ts";

interface Extras {
  readonly members?: Parameters<typeof problemBody>[2];
  readonly headers?: Readonly<Record<string, string>>;
}

/** Thrown by a route, and answered as a problem body. */
export class HttpError extends Error {
  readonly #status: ProblemStatus;
  readonly #extras: Extras;

  constructor(status: ProblemStatus, detail: string, extras: Extras = {}) {
    super(detail);
    this.#status = status;
    this.#extras = extras;
  }

  static of({ status, detail, ...members }: ProblemBody, headers?: Extras["headers"]): HttpError {
    return new HttpError(status as ProblemStatus, detail, { members, headers });
  }

  toResponse(): Response {
    const { members, headers } = this.#extras;
    return new Response(JSON.stringify(problemBody(this.#status, this.message, members)), {
      status: this.#status,
      headers: { ...headers, "content-type": PROBLEM_TYPE, "cache-control": "no-store" },
    });
  }
}
