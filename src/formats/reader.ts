import type { MapBuilder } from "../topology/map-builder.ts";
import type { Line, MapText } from "./map-text.ts";
import type { RackTemplate } from "./rack-template.ts";

/** What the user has said about how to read a map. */
export interface ReaderSettings {
  readonly template?: RackTemplate;
  readonly hostColumns?: readonly string[];
}

/** Reads one format. Each file in readers/ exports one as `reader`. */
export interface Reader {
  /** Whether its racks are built from columns, fields or labels. */
  readonly takesTemplate?: boolean;
  recognises(head: readonly Line[], settings: ReaderSettings): boolean;
  read(text: MapText, builder: MapBuilder, settings: ReaderSettings): Promise<void>;
}
