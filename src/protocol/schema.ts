import * as v from "valibot";

export const Strings = v.array(v.string());

/** With a description for /openapi.json. */
export function described<S extends v.GenericSchema>(
  schema: S,
  text: string,
): v.GenericSchema<v.InferInput<S>, v.InferOutput<S>> {
  return v.pipe(schema, v.description(text));
}
