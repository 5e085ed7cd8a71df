// Runs on Node and, as a Worker, on workerd.
import { DataInput, DataOutput, readTextArray, writeTextArray } from "../src/writable/index.ts";

export type Way = "encode" | "decode";

const REPEATS = 300;

/** Milliseconds to encode or decode all the values once, reusing one buffer as Hadoop's peer does. */
export function timeCodec(way: Way, values: readonly string[]): number {
  const out = new DataOutput();
  writeTextArray(out, values);
  let decoded: string[] = [];
  const began = performance.now();
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    if (way === "decode") {
      decoded = readTextArray(new DataInput(out.toBytes()));
    } else {
      out.reset();
      writeTextArray(out, values);
    }
  }
  const ms = (performance.now() - began) / REPEATS;
  if (way === "encode") decoded = readTextArray(new DataInput(out.toBytes()));
  if (String(decoded) !== String(values)) throw new Error("the values did not come back");
  return ms;
}

export default {
  async fetch(request: Request): Promise<Response> {
    const { way, values } = await request.json();
    return Response.json(timeCodec(way, values));
  },
};
