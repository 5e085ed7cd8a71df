import { expect } from "vitest";
import { readMap } from "../../src/formats/read-map.ts";

export const SEEDED = { seed: 20_270_102, numRuns: 200 };
export const bytes = (text) => new TextEncoder().encode(text);
export const read = async (text, options) => (await readMap([bytes(text)], options)).map;
export const answers = async (text, options) => Object.fromEntries((await read(text, options)).entries());
export const problems = async (text) => {
  const { map, notes } = await readMap([bytes(text)]);
  return [...map.problems, ...notes].map(({ line, message }) => `${line}: ${message}`);
};
export const failed = (line, cause = "") => ({
  fault: expect.stringMatching(new RegExp(`^line ${line}: .*${cause}`)),
});
