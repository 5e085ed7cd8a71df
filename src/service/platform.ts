import type { Dns, Source } from "../mapping/contracts.ts";
import type { Store } from "../mapping/store.ts";

/** What an entry point has that settings cannot say. */
export interface Platform {
  /** The text that `SOURCE=bundled` serves. */
  readonly bundledMap?: string;
  /** Used in place of the source that the settings name. */
  readonly source?: Source;
  /** Holds the cache if the settings name no store. */
  readonly store?: Store;
  /** What `DNS_URL=system` uses. */
  readonly systemDns?: Dns;
}
