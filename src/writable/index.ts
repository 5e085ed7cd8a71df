export { ArrayPrimitiveWritable } from "./array-primitive.ts";
export { ArrayWritable, TwoDArrayWritable } from "./arrays.ts";
export { Block, LegacyBlock } from "./block.ts";
export { BytesWritable } from "./bytes.ts";
export { MapWritable, ObjectWritable, SortedMapWritable, WritableFactories } from "./containers.ts";
export { DataInput } from "./data-input.ts";
export { DataOutput } from "./data-output.ts";
export { WritableError } from "./error.ts";
export { UTF8 } from "./legacy-utf8.ts";
export { MD5Hash } from "./md5-hash.ts";
export { NullWritable } from "./null-writable.ts";
export type { JavaValue } from "./object-format.ts";
export type { Primitive, PrimitiveName } from "./primitives.ts";
export {
  BooleanWritable,
  ByteWritable,
  DoubleWritable,
  FloatWritable,
  IntWritable,
  LongWritable,
  ShortWritable,
  VIntWritable,
  VLongWritable,
} from "./scalars.ts";
export { deserialize, serialize, UTF8_ELEMENTS_HINT } from "./serialize.ts";
export { Text } from "./text.ts";
export {
  readTextArray,
  readTextSpans,
  writeTextArray,
  writeTextMapEntry,
  writeTextMapStart,
} from "./text-bulk.ts";
export type { Writable, WritableClass, WritableComparable } from "./writable.ts";
export { WritableUtils } from "./writable-utils.ts";
