import { resemblesJsonMap, SAMPLE_SIZE } from "../resemblance.ts";
import { entriesOf, type Writer } from "../writer.ts";

/** An object of host to rack. One that could be an error reply, such as {"next": "/login"}, goes under "hosts". */
export const writeJson: Writer = (map) => {
  const hosts = Object.fromEntries(entriesOf(map));
  const isPlainlyAMap = resemblesJsonMap(
    Object.keys(hosts)
      .slice(0, SAMPLE_SIZE)
      .map((key) => [key, hosts[key]]),
  );
  return { text: `${JSON.stringify(isPlainlyAMap ? hosts : { hosts }, null, 2)}\n` };
};
