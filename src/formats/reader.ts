import type { MapBuilder } from "../topology/map-builder.ts";
import type { Line, MapText } from "./map-text.ts";
import type { RackTemplate } from "./rack-template.ts";

/** One kind of map file. `template` is the user's RACK_PATH. */
export interface Format {
  readonly name: string;
  /** Whether its racks are built from columns, fields or labels. */
  readonly takesTemplate?: boolean;
  recognises(head: readonly Line[], template?: RackTemplate): boolean;
  read(text: MapText, builder: MapBuilder, template?: RackTemplate): Promise<void>;
}
