// Runs on Node and, as a Worker, on workerd.
import { DataInput, DataOutput, readTextArray, writeTextArray } from "../src/writable/index.ts";
import { median } from "./report.ts";

export type Way = "encode" | "decode";

const WARM_UP_REPEATS = 1000;
const SAMPLES = 101;

/**
 * Milliseconds to encode or decode all the values once. As in Hadoop's peer, it reuses one buffer, warms up, and gives
 * the median. A sample is the mean of `repeats`, for a runtime whose clock is too coarse to time one.
 */
export function timeCodec(way: Way, values: readonly string[], repeats = 1): number {
  const out = new DataOutput();
  writeTextArray(out, values);
  let decoded: string[] = [];
  const time = (count: number): number => {
    const began = performance.now();
    for (let repeat = 0; repeat < count; repeat++) {
      if (way === "decode") {
        decoded = readTextArray(new DataInput(out.toBytes()));
      } else {
        out.reset();
        writeTextArray(out, values);
      }
    }
    return (performance.now() - began) / count;
  };
  time(WARM_UP_REPEATS);
  const ms = median(Array.from({ length: SAMPLES }, () => time(repeats)));
  if (way === "encode") decoded = readTextArray(new DataInput(out.toBytes()));
  if (String(decoded) !== String(values)) throw new Error("the values did not come back");
  return ms;
}

export default {
  async fetch(request: Request): Promise<Response> {
    const { way, values } = await request.json();
    return Response.json(timeCodec(way, values, 50));
  },
};
