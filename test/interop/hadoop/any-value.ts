// Random values of each type, in the shapes of test/fixtures/writable-vectors/README.md.
import fc from "fast-check";
import { CODECS, toHex } from "../../fixtures/writable-vectors/codecs.ts";

const string = fc.oneof(fc.string({ unit: "binary" }), fc.string({ maxLength: 300, size: "max" }));
const signed = (bits) => fc.bigInt({ min: -(2n ** BigInt(bits - 1)), max: 2n ** BigInt(bits - 1) - 1n });
const long = fc.integer({ min: 2, max: 64 }).chain(signed).map(String);
const length = signed(64).map((n) => String(n < 0n ? ~n : n));
const floating = (type, numbers) => numbers.map((number) => CODECS[type].describe({ get: () => number }));

const PRIMITIVES = {
  boolean: fc.boolean(),
  byte: signed(8).map(Number),
  char: fc.nat(0xffff),
  short: signed(16).map(Number),
  int: fc.integer({ min: 2, max: 32 }).chain(signed).map(Number),
  long,
  float: floating("FloatWritable", fc.float()),
  double: floating("DoubleWritable", fc.double()),
};

const KEYS = {
  BooleanWritable: PRIMITIVES.boolean,
  ByteWritable: PRIMITIVES.byte,
  ShortWritable: PRIMITIVES.short,
  IntWritable: PRIMITIVES.int,
  VIntWritable: PRIMITIVES.int,
  LongWritable: long,
  VLongWritable: long,
  Text: string,
  UTF8: string,
  BytesWritable: fc.uint8Array().map(toHex),
  MD5Hash: fc.uint8Array({ minLength: 16, maxLength: 16 }).map(toHex),
};

const LEAVES = {
  ...KEYS,
  FloatWritable: PRIMITIVES.float,
  DoubleWritable: PRIMITIVES.double,
  NullWritable: fc.constant(null),
  Block: fc.record({ id: long, numBytes: length, generationStamp: long }),
  ArrayPrimitiveWritable: oneOf(PRIMITIVES, (component, value) =>
    fc.record({ component: fc.constant(component), values: fc.array(value) }),
  ),
};

function oneOf(table, toArbitrary) {
  return fc.oneof(...Object.entries(table).map(([name, value]) => toArbitrary(name, value)));
}

const tagged = (type, value) => fc.record({ type: fc.constant(type), value });
const declared = (name, value) => fc.record({ class: fc.constant(name), value });

const object = fc.oneof(
  oneOf(PRIMITIVES, declared),
  declared("java.lang.String", fc.option(string)),
  declared("[Ljava.lang.String;", fc.array(fc.option(string))),
  declared("[[J", fc.array(fc.option(fc.array(long)))),
  declared("[D", fc.array(PRIMITIVES.double)),
  declared("org.apache.hadoop.io.Writable", oneOf(LEAVES, tagged)),
);

const mapOf = (values) =>
  oneOf(KEYS, (type, key) =>
    fc.uniqueArray(fc.tuple(tagged(type, key), oneOf(values, tagged)), { selector: ([{ value }]) => value }),
  );

const ALL = {
  ...LEAVES,
  writeUTF: string,
  writeString: fc.option(string),
  writeStringArray: fc.array(fc.option(string)),
  ArrayWritable: fc.array(string),
  TwoDArrayWritable: fc.array(fc.array(string)),
  MapWritable: mapOf({ ...LEAVES, ObjectWritable: oneOf(PRIMITIVES, declared), MapWritable: mapOf(LEAVES) }),
  SortedMapWritable: mapOf(LEAVES),
  ObjectWritable: object,
  "ObjectWritable.compact": object,
  "Block.legacy": fc.record({ id: long, numBytes: length }),
};

export const anyValue = (type) => ALL[type];
