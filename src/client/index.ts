export type { Level } from "../placement/domains.ts";
export type { Policy } from "../placement/policies.ts";
export type { ChangesReply, MachineChange } from "../protocol/changes.ts";
export type { HistoryEntry, HistoryReply } from "../protocol/history.ts";
export type { BlockVerdict, PlacementReply, PlacementRequest } from "../protocol/placement.ts";
export type { PublishReply } from "../protocol/publish.ts";
export type { StatusReply } from "../protocol/status.ts";
export type { TopologyNode, TopologyReply } from "../protocol/topology.ts";
export type { RackMap } from "../topology/rack-map.ts";
export {
  type CallOptions,
  type ChangesOptions,
  type ClientOptions,
  type LookupOptions,
  type MapOptions,
  type PublishOptions,
  RackmapClient,
  type Racks,
  type ReloadOptions,
  type Versioned,
  type WaitOptions,
  type WholeMap,
} from "./client.ts";
export { RackmapError, type RackmapErrorKind } from "./error.ts";
export type { ClientFetch } from "./transport.ts";
