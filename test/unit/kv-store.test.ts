import { env } from "cloudflare:workers";
import { kvStore } from "../../src/stores/kv.ts";
import { storeContract } from "../support/store-contract.ts";

storeContract(() => kvStore(env.CACHE));
