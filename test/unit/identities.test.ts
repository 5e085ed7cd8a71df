import { expect, test } from "vitest";
import { bundledSource, fileSource, httpSource, netboxSource } from "../../src/index.ts";

const upstream = { url: "https://maps.example.com/racks?a=1", headers: { "x-key": "secret" } };
const rackPath = "/{site}/{rack}";

// An identity names a source's stored keys. If one changed, an upgrade would start with an empty cache.
test.each([
  [bundledSource("dn1 /r1"), '["bundled",null]dn1 /r1'],
  [bundledSource("dn1 /r1", { rackPath }), '["bundled","/{site}/{rack}"]dn1 /r1'],
  [fileSource({ url: upstream.url }), '["file","[\\"https://maps.example.com/racks?a=1\\",{}]",null]'],
  [
    fileSource({ ...upstream, rackPath }),
    '["file","[\\"https://maps.example.com/racks?a=1\\",{\\"x-key\\":\\"secret\\"}]","/{site}/{rack}"]',
  ],
  [httpSource(upstream), 'http ["https://maps.example.com/racks?a=1",{"x-key":"secret"}]'],
  [
    netboxSource({ url: "https://netbox.example.com" }),
    '["netbox","[\\"https://netbox.example.com/\\",{}]",null]',
  ],
  [
    netboxSource({ url: "https://netbox.example.com/?status=active", token: "abc", rackPath }),
    '["netbox","[\\"https://netbox.example.com/?status=active\\",{\\"authorization\\":\\"Token abc\\"}]","/{site}/{rack}"]',
  ],
])("a source's identity is what release 0.1.0 stored its cache under (%#)", (source, identity) => {
  expect(source.identity).toBe(identity);
});
