/** The bytes are not what the reader expected. Reading throws nothing else. */
export class WritableError extends Error {
  override readonly name = "WritableError";
  /** Where in the input the bad field starts. */
  readonly offset: number;

  constructor(problem: string, offset: number) {
    super(`${problem} (at byte ${offset})`);
    this.offset = offset;
  }
}
