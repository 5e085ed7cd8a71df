// The values of RACK_PATH's fields, such as `site.slug`, in NetBox's rows.
import { quote } from "../../topology/map-error.ts";
import { UpstreamError } from "../upstream.ts";
import { hasStatus } from "./api.ts";
import type { ListReader } from "./list-reader.ts";
import { fieldsOf } from "./lists.ts";

/** The list in a related object's URL. The rest is not used, so the token goes nowhere but to NetBox's API. */
const LIST_IN_URL = /^.*\/api\/([\w/-]+)\/\d+\/$/;

/** Text, which is empty for null; or undefined where NetBox has no such field. */
export type Value = string | undefined;

/** A field that a row leaves out: it has only the brief form of a related object, such as its rack. */
export interface RelatedField {
  readonly path: string;
  readonly id: number;
  readonly field: string;
}

/** Asks for a name as typed and in lower case, so that `{Site}` works, and a custom field may have capitals. */
export function namesToAskFor(field: string): string[] {
  const [name = ""] = field.split(".");
  return [name, name.toLowerCase()];
}

export function fieldValue(row: unknown, field: string): Value | RelatedField {
  const names = field.split(".");
  let value = row;
  for (const [depth, name] of names.entries()) {
    if (value === null) return "";
    if (typeof value !== "object") return undefined;
    const object = value as Record<string, unknown>;
    const key = [name, name.toLowerCase()].find((spelling) => Object.hasOwn(object, spelling));
    if (key === undefined) return depth === 0 ? undefined : related(object, names.slice(depth).join("."));
    value = object[key];
  }
  return textOf(value);
}

/** Replaces each related field with its value, read from the related object's own list. */
export async function readRelated(
  reader: ListReader,
  field: string,
  values: readonly (Value | RelatedField)[],
): Promise<Value[]> {
  const first = values.find((value) => typeof value === "object");
  if (first === undefined) return values as Value[];
  const isAlike = (value: Value | RelatedField): value is RelatedField =>
    typeof value === "object" && value.path === first.path && value.field === first.field;
  const ids = values.filter(isAlike).map(({ id }) => id);
  const list = fieldsOf(first.path, ...namesToAskFor(first.field));
  const refusal = new UpstreamError(
    `RACK_PATH names ${quote(field)}, so SOURCE_TOKEN must be allowed to view all of ${first.path}`,
  );
  const found = await reader
    .matching(list, "id", ids, (row) => fieldValue(row, first.field))
    .catch((error) => Promise.reject(hasStatus(error, 403) ? refusal : error));
  if (ids.some((id) => !found.has(id))) throw refusal;
  // What was found may be in a further object, as in `site.region.parent`.
  return readRelated(
    reader,
    field,
    values.map((value) => (isAlike(value) ? found.get(value.id) : value)),
  );
}

function related({ id, url }: Record<string, unknown>, field: string): RelatedField | undefined {
  const path = LIST_IN_URL.exec(`${url}`)?.[1];
  return path !== undefined && typeof id === "number" ? { path, id, field } : undefined;
}

/** An object stands for its name, a device type for its model, and a choice such as a status for its value. */
function textOf(value: unknown): Value {
  if (value === null) return "";
  if (typeof value !== "object") return String(value);
  const { name, model, value: choice } = value as Record<string, unknown>;
  return (name ?? model ?? choice)?.toString();
}
