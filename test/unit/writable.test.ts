import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  ArrayPrimitiveWritable,
  ArrayWritable,
  Block,
  BytesWritable,
  ByteWritable,
  DataInput,
  DataOutput,
  deserialize,
  IntWritable,
  LegacyBlock,
  LongWritable,
  MapWritable,
  MD5Hash,
  NullWritable,
  ObjectWritable,
  readTextArray,
  readTextSpans,
  SortedMapWritable,
  serialize,
  Text,
  TwoDArrayWritable,
  UTF8,
  VIntWritable,
  WritableError,
  WritableFactories,
  writeTextArray,
  writeTextMapEntry,
  writeTextMapStart,
} from "../../src/writable/index.ts";
import { fromHex, toHex } from "../fixtures/writable-vectors/codecs.ts";

const textArray = (strings) =>
  new ArrayWritable(
    Text,
    strings.map((string) => new Text(string)),
  );

describe("Text in bulk", () => {
  const ascii = fc.string({ unit: "binary-ascii", maxLength: 20 });
  const awkward = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("a".repeat(127), "a".repeat(128), "\ud83d", "\ude00", "\ufeffa", "\ufffd", "é"),
  );
  const lists = fc.array(fc.oneof({ arbitrary: ascii, weight: 15 }, { arbitrary: awkward, weight: 1 }), {
    maxLength: 30,
    size: "max",
  });

  test("gives the bytes and strings that ArrayWritable gives, wherever in a message it stands", () => {
    const property = fc.property(lists, lists, (first, second) => {
      const arrays = [first, second].map(textArray);
      const out = new DataOutput();
      writeTextArray(out, first);
      writeTextArray(out, second);
      expect(toHex(out.toBytes())).toBe(arrays.map((array) => toHex(serialize(array))).join(""));

      const input = new DataInput(Uint8Array.of(9, ...out.toBytes()).subarray(1));
      expect([readTextArray(input), readTextArray(input)]).toEqual(arrays.map((array) => array.toStrings()));
      expect(input.remaining).toBe(0);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test("a long list keeps its order when only some stretches are short ASCII", () => {
    const strings = Array.from({ length: 8195 }, (_, i) => `${i}`.padEnd(i % 128, "\x7f"))
      .with(2600, "é")
      .with(6143, "a".repeat(128));
    const out = new DataOutput();
    writeTextArray(out, strings);
    expect(out.toBytes()).toEqual(serialize(textArray(strings)));
    expect(readTextArray(new DataInput(out.toBytes()))).toEqual(strings);
  });

  test("long keys are told apart by their whole content", () => {
    const keys = ["a", "b"].flatMap((end) => {
      const text = "k".repeat(20_000) + end;
      return [new Text(text), new BytesWritable(new TextEncoder().encode(text))];
    });
    const written = new MapWritable([...keys, ...keys].map((key, index) => [key, new IntWritable(index)]));
    const map = deserialize(serialize(written), new MapWritable());
    expect([map.size(), ...keys.map((key) => map.get(key).get())]).toEqual([4, 4, 5, 6, 7]);
  });

  test("spans point into the input", () => {
    expect(readTextSpans(new DataInput(serialize(textArray(["ab", "", "é"]))))).toEqual([5, 7, 8, 8, 9, 11]);
  });

  test("a character split over two elements is not put together", () => {
    expect(readTextArray(new DataInput(fromHex("0000000201c301a9")))).toEqual(["\ufffd", "\ufffd"]);
  });

  test("a map has MapWritable's bytes", () => {
    const entries = [
      ["dn1", "/r1"],
      ["__proto__", "/机架"],
    ];
    const out = new DataOutput();
    writeTextMapStart(out, entries.length);
    for (const [key, value] of entries) writeTextMapEntry(out, key, value);
    expect(out.toBytes()).toEqual(
      serialize(new MapWritable(entries.map((entry) => entry.map((s) => new Text(s))))),
    );
  });
});

describe("bad bytes", () => {
  test.each([
    ["7fffffff", () => new ArrayWritable(Text), 0, "count of 2147483647"],
    ["7fffffff", () => new ArrayWritable(NullWritable), 0, "count of 2147483647"],
    ["000000020001000000010000", () => new TwoDArrayWritable(NullWritable), 8, "count of 65536"],
    ["007fffffff", () => new MapWritable(), 1, "count of 2147483647"],
    ["7fffffff61", () => new BytesWritable(), 4, "needed 2147483647 bytes, found 1"],
    ["00000001ff", () => new IntWritable(), 4, "1 trailing byte"],
    ["000000020002616200026364", () => new ArrayWritable(Text), 8, "new ArrayWritable(String[])"],
    ["00000000018c016181", () => new MapWritable(), 8, "does not record its elements' class"],
  ])("%s is refused, with the place and the cause", (hex, empty, offset, cause) => {
    expect(() => deserialize(fromHex(hex), empty())).toThrow(
      expect.objectContaining({ name: "WritableError", offset, message: expect.stringContaining(cause) }),
    );
  });

  test("the bulk readers check the count before they allocate", () => {
    expect(() => readTextSpans(new DataInput(fromHex("7fffffff00")))).toThrow(WritableError);
  });

  test("deep nesting does not overflow the stack", () => {
    const maps = fromHex("000000000187".repeat(50_000));
    expect(() => deserialize(maps, new MapWritable())).toThrow("nest more than 100 deep");
    const arrays = fromHex(`${toHex(serialize(new UTF8("[[I")))}00000001`.repeat(5000));
    expect(() => deserialize(arrays, new ObjectWritable())).toThrow("nest more than 100 deep");
  });

  test("an array of NullWritable may be longer than its bytes", () => {
    expect(deserialize(fromHex("00000003"), new ArrayWritable(NullWritable)).get()).toHaveLength(3);
  });
});

test.each([
  [() => new IntWritable(2 ** 31), "not a valid int"],
  [() => new VIntWritable(1.5), "1.5 is not a valid"],
  [() => new ByteWritable(200), "not a valid byte"],
  [() => new LongWritable(2n ** 63n), "not a valid long"],
  [() => new LongWritable(5), "expected a bigint"],
  [() => new Text(5), "holds a string or bytes"],
  [() => new MD5Hash("abc"), "32 hex digits"],
  [() => new Block("blk_x"), "not a block's file name"],
  [() => new ArrayWritable(["a"]), "class first"],
  [() => new ArrayWritable(Text, [new IntWritable(1)]), "cannot hold"],
  [() => new ArrayPrimitiveWritable("float", ["1"]), "takes a number"],
  [() => new ObjectWritable(7), "needs its Java class"],
  [() => new ObjectWritable("[I", [null]), "null cannot be declared as int"],
  [() => new MapWritable([[new Text("a"), "b"]]), "String is not a known Writable"],
  [
    () =>
      new SortedMapWritable([
        [new Text(), new Text()],
        [new IntWritable(), new Text()],
      ]),
    "cannot take",
  ],
])("a value that Java could not hold is refused, not bent: %s", (make, cause) => {
  expect(() => serialize(make())).toThrow(cause);
});

test("reading reuses the object, and keeps no hold on the input", () => {
  const map = new MapWritable([[new Text("old"), new Text("old")]]);
  const bytes = serialize(new MapWritable([[new Text("new"), new BytesWritable(Uint8Array.of(1))]]));
  expect(deserialize(bytes, map)).toBe(map);
  bytes.fill(0);
  expect(map.entrySet().flat().map(String)).toEqual(["new", "01"]);
});

test("Text keeps bytes that are not UTF-8, and they stay distinct as keys", () => {
  const [a, b] = ["01ff", "01fe"].map((hex) => deserialize(fromHex(hex), new Text()));
  expect(toHex(serialize(a))).toBe("01ff");
  expect(
    new MapWritable([
      [a, a],
      [b, b],
    ]).size(),
  ).toBe(2);
});

test("a map finds keys by class and content, and a Block by its id", () => {
  const map = new MapWritable([
    [new IntWritable(1), new Text("int")],
    [new Block(1n, 2n, 3n), new Text("block")],
  ]);
  expect(map.get(new VIntWritable(1))).toBeUndefined();
  expect(map.equals(deserialize(serialize(map), new MapWritable()))).toBe(true);
  expect(String(map.put(new Block(1n), new Text("other")))).toBe("block");
  expect(String(map.remove(new IntWritable(1)))).toBe("int");
  expect(map.keySet().map(String)).toEqual(["blk_1_3"]);
});

test("users' own classes go in maps and objects once they have a factory", () => {
  class TextArray extends ArrayWritable {
    constructor(values) {
      super(Text, values);
    }
  }
  const map = new MapWritable([
    [new Text("a"), new ObjectWritable("org.example.TextArray", new TextArray([new Text("x")]))],
  ]);
  expect(() => serialize(map)).toThrow("WritableFactories.setFactory");

  WritableFactories.setFactory("org.example.TextArray", TextArray);
  const read = deserialize(serialize(map), new MapWritable()).get(new Text("a")).get();
  expect(read).toBeInstanceOf(TextArray);
  expect(read.toStrings()).toEqual(["x"]);
  expect(WritableFactories.newInstance("org.example.TextArray")).toBeInstanceOf(TextArray);
  expect(() => WritableFactories.newInstance("constructor")).toThrow("Unknown class");
});

test("a Block comes from its file's name, and a LegacyBlock with no id takes a random one", () => {
  const block = new Block("subdir0/blk_-9223372036854775792", 512n);
  expect([block.getBlockName(), block.getNumBytes()]).toEqual(["blk_-9223372036854775792", 512n]);
  block.setNumBytes(1n);
  expect(deserialize(serialize(block), new Block()).getNumBytes()).toBe(1n);
  expect(new LegacyBlock().equals(new LegacyBlock())).toBe(false);
});
