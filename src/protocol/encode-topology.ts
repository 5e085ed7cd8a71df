export { encodeTopology } from "./topology.ts";
