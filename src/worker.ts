import bundledMap from "../topology.data";
import { createWorker } from "./create-worker.ts";

export default createWorker({ bundledMap });
