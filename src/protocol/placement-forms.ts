export { decodePlacementReply, encodePlacementRequest } from "./placement.ts";
