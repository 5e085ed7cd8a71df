import { quoted } from "../protocol/decoding.ts";
import { HttpError } from "./http-error.ts";

/** A query parameter: how OpenAPI describes it, and how its value is read. */
export interface Parameter<T = unknown> {
  readonly description: string;
  /** JSON Schema. */
  readonly schema: object;
  /** Only for the description. The route refuses a missing value in its own words. */
  readonly required?: boolean;
  read(values: readonly string[], name: string): T;
}

export type QueryParameters = Readonly<Record<string, Parameter>>;

/** The values of the parameters that a request gave. */
export type QueryOf<P extends QueryParameters> = { readonly [Name in keyof P]?: ReturnType<P[Name]["read"]> };

export function text(description: string): Parameter<string> {
  return { description, schema: { type: "string" }, read: onlyValue };
}

/** May be given more than once. */
export function list(description: string): Parameter<readonly string[]> {
  return { description, schema: { type: "array", items: { type: "string" } }, read: (values) => values };
}

export function flag(description: string): Parameter<boolean> {
  const read = (values: readonly string[], name: string): boolean => {
    const value = onlyValue(values, name);
    if (value !== "true" && value !== "false") throw new HttpError(400, `${name} must be true or false`);
    return value === "true";
  };
  return { description, schema: { type: "boolean" }, read };
}

export function choice<T extends string>(description: string, choices: readonly T[]): Parameter<T> {
  const read = (values: readonly string[], name: string): T => {
    const value = onlyValue(values, name) as T;
    if (!choices.includes(value)) throw new HttpError(400, `${name} must be one of ${choices.join(", ")}`);
    return value;
  };
  return { description, schema: { enum: choices }, read };
}

/** An unknown parameter is refused, since a mistyped `strict` would otherwise pass a check in silence. */
export function readQuery<P extends QueryParameters>(
  parameters: P,
  given: Partial<Record<string, string[]>>,
): QueryOf<P> {
  const query: Record<string, unknown> = {};
  for (const [name, values = []] of Object.entries(given)) {
    if (!Object.hasOwn(parameters, name)) {
      const known = Object.keys(parameters).join(", ");
      throw new HttpError(400, `there is no query parameter ${quoted(name)}; this route takes ${known}`);
    }
    query[name] = parameters[name]?.read(values, name);
  }
  return query as QueryOf<P>;
}

function onlyValue(values: readonly string[], name: string): string {
  if (values.some((value) => value !== values[0]))
    throw new HttpError(400, `${name} may have only one value`);
  return values[0] ?? "";
}
