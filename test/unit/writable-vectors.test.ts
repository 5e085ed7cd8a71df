import fc from "fast-check";
import { expect, test } from "vitest";
import { WritableError } from "../../src/writable/index.ts";
import { CHECKS, checkRows } from "../fixtures/writable-vectors/checks.ts";
import { decode, fromHex, parseRows } from "../fixtures/writable-vectors/codecs.ts";

const FILES = import.meta.glob("../fixtures/writable-vectors/*.jsonl", {
  query: "?raw",
  import: "default",
  eager: true,
});
const rowsOf = (file) => parseRows(FILES[`../fixtures/writable-vectors/${file}`]);

test.each(Object.keys(CHECKS))("agrees with Hadoop on every row of %s", (file) =>
  checkRows(file, rowsOf(file)),
);

test("damaged bytes give a value, or a WritableError with an offset inside them", () => {
  const edit = fc.record({ at: fc.nat(), removed: fc.nat(2), added: fc.uint8Array({ maxLength: 2 }) });
  const vector = fc.constantFrom(...rowsOf("vectors.jsonl").filter((row) => row.hex));
  const outcomes = { value: 0, error: 0 };
  const property = fc.property(
    vector,
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    ({ type, hex }, edits) => {
      const bytes = [...fromHex(hex)];
      for (const { at, removed, added } of edits) bytes.splice(at % (bytes.length + 1), removed, ...added);
      try {
        decode(type, Uint8Array.from(bytes));
        outcomes.value++;
      } catch (error) {
        if (!(error instanceof WritableError && error.offset >= 0 && error.offset <= bytes.length))
          throw error;
        outcomes.error++;
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 20_000 });
  expect(Math.min(outcomes.value, outcomes.error)).toBeGreaterThan(2000);
});
