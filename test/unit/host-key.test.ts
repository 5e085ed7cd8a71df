import fc from "fast-check";
import { expect, test } from "vitest";
import { hostKey } from "../../src/topology/host-key.ts";

test.each([
  [" DN1.Example.COM. ", "dn1.example.com"],
  ["dn1.example.com.:9866", "dn1.example.com"],
  ["__proto__", "__proto__"],
  ["1234", "1234"],
  ["010.000.0.001:50010", "10.0.0.1"],
  ["::FFFF:10.0.0.1", "10.0.0.1"],
  ["::ffff:010.0.0.1", "10.0.0.1"],
  ["[::ffff:a00:1]:80", "10.0.0.1"],
  ["::10.0.0.1", "::a00:1"],
  ["2001:0DB8:0:0:0:0:0:1", "2001:db8::1"],
  ["[2001:db8::1]", "2001:db8::1"],
  ["2001:db8::1:80", "2001:db8::1:80"],
])("%j has the key %j", (text, key) => {
  expect(hostKey(text)).toBe(key);
});

test.each([
  ...["", ".", "a..b", "a b", "a/b", "a:b", "a:70000", "10.0.1", "256.0.0.1", "10.0.0.0/24"],
  ...["<b>", "\u212aelvin", "a\0", "x".repeat(64), "ab.".repeat(90), "1::2::3", `fe80::1%${"x".repeat(600)}`],
])("%j cannot be a host", (text) => {
  expect(hostKey(text)).toBeUndefined();
});

test("a key is its own key", () => {
  const texts = fc.oneof(
    fc.domain(),
    fc.ipV4Extended(),
    fc.ipV6(),
    fc.stringMatching(/^[01aF.:[\]% ]{0,14}$/),
  );
  fc.assert(
    fc.property(texts, (text) => {
      const key = hostKey(text);
      // With a space before it, a key has to go through every rule.
      expect(key && [hostKey(key), hostKey(` ${key}`)]).toEqual(key && [key, key]);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
