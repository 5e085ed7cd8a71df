import bundledMap from "../topology.data";
import { createWorker } from "./service/create-worker.ts";

export default createWorker({ bundledMap });
