export type { Policy } from "../placement/policies.ts";
export type { BlockVerdict, PlacementReply, PlacementRequest } from "../protocol/placement.ts";
export type { StatusReply } from "../protocol/status.ts";
export type { TopologyNode, TopologyReply } from "../protocol/topology.ts";
export {
  type CallOptions,
  type ClientOptions,
  type LookupOptions,
  RackmapClient,
  type Racks,
  type ReloadOptions,
  type Versioned,
  type WaitOptions,
} from "./client.ts";
export { RackmapError, type RackmapErrorKind } from "./error.ts";
export type { ClientFetch } from "./transport.ts";
