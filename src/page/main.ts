import { RackmapClient, RackmapError, type TopologyNode } from "../client/index.ts";
import { byId, count, element, onSubmit } from "./dom.ts";
import { failureOf, mapNotices } from "./doubts.ts";
import { lookUp, matches } from "./find.ts";
import { spreadOf } from "./spread.ts";
import { drawTree, racksOf } from "./tree.ts";

/** The token lives in this object alone, and is gone when the page is. */
let client: RackmapClient;
let racks: TopologyNode[] = [];
const latest = new Map<string, unknown>();

/** Shows what `work` gives, or why it failed, unless something newer has been asked for there. */
async function show(id: string, work: HTMLElement[] | Promise<HTMLElement[]>): Promise<void> {
  latest.set(id, work);
  if (work instanceof Promise) byId(id).replaceChildren(element("p", "count", "Asking…"));
  const nodes = await Promise.resolve(work).catch(failureOf);
  if (latest.get(id) === work) byId(id).replaceChildren(...nodes);
}

async function load(token?: string): Promise<HTMLElement[]> {
  byId("summary").textContent = "";
  client = new RackmapClient({ url: new URL(".", location.href).href, token, retries: 0 });
  const status = await client.status().catch((error) => {
    if (!(error instanceof RackmapError && error.kind === "unauthorized")) throw error;
    byId("sign-in").hidden = false;
    byId("token").focus();
    if (token) throw error;
  });
  if (!status) return [];

  const topology = status.map.error && status.map.entries === 0 ? undefined : await client.topology();
  racks = topology ? racksOf(topology.tree) : [];
  const size = `${count(topology?.tree.hostCount ?? 0, "host")} on ${count(racks.length, "rack")}`;
  byId("summary").textContent = `${size} · ${status.description}`;
  byId("topology").replaceChildren(
    topology && racks.length > 0 ? drawTree(topology.tree) : "No racks to show.",
  );
  byId("sign-in").hidden = true;
  byId("content").hidden = false;
  if (token) byId("host").focus();
  return mapNotices(status, topology);
}

const textOf = (id: string): string => byId<HTMLInputElement>(id).value.trim();

onSubmit("sign-in", () => show("notices", load(textOf("token"))));
onSubmit("find", () => show("found", lookUp(client, textOf("host"))));
onSubmit("spread", () => show("spread-result", spreadOf(client, textOf("hosts"))));
byId("host").addEventListener("input", () => show("found", matches(racks, textOf("host"))));
show("notices", load());
