import { expect, test } from "vitest";
import { createService } from "../../src/service/create-service.ts";
import { readSettings } from "../../src/service/settings.ts";

const GOOD = { SOURCE_URL: "https://maps.example.com/secret-path?secret", READ_TOKEN: "read" };

test.each([
  ["SOURCE", "ldap-secret"],
  ["SOURCE", "bundled"],
  ["SOURCE_URL", ""],
  ["SOURCE_URL", "file:///secret"],
  ["SOURCE_URL", "https://user:secret@example.com"],
  ["SOURCE_TOKEN", "secret\nline"],
  ["SOURCE_HEADERS", "X-Key: secret"],
  ["SOURCE_HEADERS", '{"bad name": "secret"}'],
  ["SOURCE_HEADERS", '["secret"]'],
  ["SOURCE_TIMEOUT_MS", "5s"],
  ["SOURCE_BINDING", "secret"],
  ["RACK_PATH", "/{site"],
  ["DEFAULT_RACK", "/"],
  ["DNS_URL", "system"],
  ["CACHE", "secret"],
  ["UPSTASH_REDIS_REST_TOKEN", "secret"],
  ["TTL_SECONDS", "-1"],
  ["READ_TOKEN", ""],
  ["ADMIN_TOKEN", "sécret secret"],
  ["MAP_FORMAT", "secret"],
  ["HOST_COLUMNS", ","],
  ["MAX_CHANGE_PERCENT", "101"],
  ["PUBLIC_READ", "yes"],
  ["CORS_ORIGINS", "https://example.com/page"],
])("%s=%j is refused by name, and not quoted", (name, value) => {
  const starting = () => createService({ ...GOOD, [name]: value });
  expect(starting).toThrow(name);
  expect(starting).not.toThrow("secret");
});

test("takes wrangler.toml's numbers, booleans and tables, and a pasted token's line end", () => {
  const given = { TTL_SECONDS: 60, PUBLIC_READ: true, SOURCE_HEADERS: { "X-Key": "k" }, READ_TOKEN: "t\n" };
  expect(readSettings(given)).toEqual({ ...given, SOURCE_HEADERS: { "x-key": "k" }, READ_TOKEN: "t" });
});

test("the description holds no secret", () => {
  expect(String(createService(GOOD).mapping)).toBe(
    "cached switch mapping relaying to file https://maps.example.com",
  );
});
