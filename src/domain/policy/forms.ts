/** How the lists and mappings of a policy may be typed. None of this changes what is stored. */
import * as t from "io-ts";
import { type Codec, isObject, list, TEXT_SCHEMA } from "../codec.js";

export const isBlank = (value: unknown): boolean =>
  value === null || (typeof value === "object" && Object.keys(value).length === 0);

const looksLikeSeveral = (value: unknown) => typeof value === "string" && /,\s/.test(value);

const SEVERAL =
  'This could be one value or several. Write [a, b] for several, or ["a, b"] for one.';

/** An empty limit could mean "nothing" or "no limit", so it is refused. */
export const filled = <A>(codec: Codec<A>): Codec<A> =>
  codec.typedAs(
    (value, context) =>
      isBlank(value)
        ? t.failure(value, context, "This is empty. Fill it in, or remove it.")
        : codec.validate(value, context),
    { ...codec.schema, not: { enum: [[], {}] } },
  );

/** One value, or a list of at least one. */
export function some<A>(item: Codec<A>): Codec<readonly A[]> {
  const codec = filled(list(item));
  return codec.typedAs((value, context) =>
    looksLikeSeveral(value) ? t.failure(value, context, SEVERAL) : codec.validate(value, context),
  );
}

/** A top-level section. An empty one is the same as none. */
export const section = <A>(codec: Codec<A>): Codec<A> =>
  codec.typedAs(
    (value, context) =>
      isBlank(value) ? t.success(undefined as A) : codec.validate(value, context),
    { anyOf: [codec.schema, { enum: [null, [], {}] }] },
  );

/** An entry that needs nothing but its name. */
export const orBlank = <A>(codec: Codec<A>): Codec<A> =>
  codec.typedAs((value, context) => codec.validate(value ?? {}, context), {
    anyOf: [codec.schema, { type: "null" }],
  });

/** `currency: EUR` stands for `equals`, and `currency: [EUR, PLN]` for `in`. */
export const withShorthand = <A>(condition: Codec<A>): Codec<A> =>
  condition.typedAs(
    (value, context) => {
      if (isObject(value) || isBlank(value)) return condition.validate(value, context);
      if (looksLikeSeveral(value)) return t.failure(value, context, SEVERAL);
      if ([value].flat().some((each) => typeof each === "string" && each.includes("*"))) {
        const fix = "Write { like: … } for a pattern, or { equals: … } for the * itself.";
        return t.failure(value, context, `The * could be a wildcard or plain text. ${fix}`);
      }
      return condition.validate(Array.isArray(value) ? { in: value } : { equals: value }, context);
    },
    { anyOf: [condition.schema, TEXT_SCHEMA, { type: "array", items: TEXT_SCHEMA, minItems: 1 }] },
  );
