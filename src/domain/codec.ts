/**
 * io-ts combinators for everything that Grantbook stores. `is` accepts only the stored form, and
 * guards each record on write and on read. `decode` also takes what people type, and yields the
 * stored form. `schema` describes what may be typed.
 */
import * as E from "fp-ts/lib/Either.js";
import * as t from "io-ts";
import { listed, quoted, suggestion } from "./text.js";

export type JsonSchema = Readonly<Record<string, unknown>>;

export class Codec<A> extends t.Type<A> {
  constructor(
    name: string,
    is: (value: unknown) => boolean,
    validate: t.Validate<unknown, A>,
    readonly schema: JsonSchema,
  ) {
    super(name, is as t.Is<A>, validate, t.identity);
  }

  /** The same codec, with the help text that editors show. */
  about(description: string): Codec<A> {
    return new Codec(this.name, this.is, this.validate, { ...this.schema, description });
  }
}

// biome-ignore lint/suspicious/noExplicitAny: io-ts codecs are invariant in their type
type AnyCodec = Codec<any>;
type Fields = Readonly<Record<string, AnyCodec>>;
type Shape<Required extends Fields, Optional extends Fields> = {
  readonly [K in keyof Required]: t.TypeOf<Required[K]>;
} & { readonly [K in keyof Optional]?: t.TypeOf<Optional[K]> };
type Flat<A> = { [K in keyof A]: A[K] } & {};

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A single value. `read` turns what was typed into the stored form, which `is` then checks. */
export function scalar<A>(
  expected: string,
  is: (value: unknown) => boolean,
  schema: JsonSchema,
  read: (value: unknown) => unknown = t.identity,
): Codec<A> {
  const validate: t.Validate<unknown, A> = (value, context) => {
    const stored = read(value);
    return is(stored) ? t.success(stored as A) : t.failure(value, context, `Expected ${expected}.`);
  };
  return new Codec(expected, is, validate, schema);
}

export const string = scalar<string>("text", (value) => typeof value === "string", {
  type: "string",
});

export const boolean = scalar<boolean>("true or false", (value) => typeof value === "boolean", {
  type: "boolean",
});

/** Positions, counts, and instants in milliseconds since 1970. */
export const integer = scalar<number>("a whole number", Number.isSafeInteger, { type: "integer" });

/** An exact amount, never negative, without an exponent. */
export const decimal = scalar<string>(
  "a decimal amount",
  (value) => typeof value === "string" && /^\d+(\.\d+)?$/.test(value),
  { type: "string" },
);

/** One of a few words, which may be typed in any case. */
export function oneOf<const Word extends string>(...words: Word[]): Codec<Word> {
  const expected = listed(words, "or");
  const validate: t.Validate<unknown, Word> = (value, context) => {
    const typed = typeof value === "string" ? value.trim().toLowerCase() : undefined;
    const word = words.find((candidate) => candidate.toLowerCase() === typed);
    if (word !== undefined) return t.success(word);
    return t.failure(value, context, `Expected ${expected}.${suggestion(typed ?? "", words)}`);
  };
  return new Codec(expected, (value) => words.includes(value as Word), validate, { enum: words });
}

/** Runs every validation, so that all errors come at once. */
function collect<A>(results: t.Validation<A>[]): t.Validation<A[]> {
  const errors = results.flatMap((result) => (E.isLeft(result) ? result.left : []));
  if (errors.length > 0) return t.failures(errors);
  return t.success(results.map((result) => (result as E.Right<A>).right));
}

const member = <A>(codec: Codec<A>, key: string, value: unknown, context: t.Context) =>
  codec.validate(value, t.appendContext(context, key, codec, value));

const entry = <A>(key: string, result: t.Validation<A>) =>
  E.map((value: A): [string, A] => [key, value])(result);

const toObject = E.map(Object.fromEntries);

/** A list. A lone value may be typed in its place. */
export function list<A>(item: Codec<A>): Codec<readonly A[]> {
  return new Codec<readonly A[]>(
    `a list of ${item.name}`,
    (value) => Array.isArray(value) && value.every((element) => item.is(element)),
    (value, context) =>
      Array.isArray(value)
        ? collect(value.map((element, index) => member(item, `${index}`, element, context)))
        : collect([item.validate(value, context)]),
    { anyOf: [item.schema, { type: "array", items: item.schema }] },
  );
}

/** A mapping whose keys are names that the user chooses. */
export function dictionary<A>(
  name: Codec<string>,
  item: Codec<A>,
): Codec<Readonly<Record<string, A>>> {
  const is = (value: unknown) => {
    if (!isObject(value)) return false;
    for (const key in value) if (!name.is(key) || !item.is(value[key])) return false;
    return true;
  };
  const validate: t.Validate<unknown, Record<string, A>> = (value, context) => {
    if (!isObject(value)) return t.failure(value, context, "Expected a mapping of names.");
    const entries = Object.entries(value).map(([key, element]) => {
      const storedKey = member(name, key, key, context);
      return E.isLeft(storedKey)
        ? storedKey
        : entry(storedKey.right, member(item, key, element, context));
    });
    return toObject(collect(entries));
  };
  return new Codec("a mapping", is, validate, {
    type: "object",
    propertyNames: name.schema,
    additionalProperties: item.schema,
  });
}

/** An object with exactly these keys: `t.type` would let a misspelt limit go unnoticed. */
export function struct<Required extends Fields, Optional extends Fields = Record<never, never>>(
  required: Required,
  optional?: Optional,
): Codec<Flat<Shape<Required, Optional>>> {
  const requiredKeys = Object.keys(required);
  const fields = new Map(
    Object.entries({ ...required, ...optional }).map(([key, codec]) => [
      key,
      { codec: codec as AnyCodec, weight: Object.hasOwn(required, key) ? 1 : 0 },
    ]),
  );
  const is = (value: unknown) => {
    if (!isObject(value)) return false;
    let present = 0;
    for (const key in value) {
      const element = value[key];
      if (element === undefined) continue;
      const field = fields.get(key);
      if (field === undefined || !field.codec.is(element)) return false;
      present += field.weight;
    }
    return present === requiredKeys.length;
  };
  const validate: t.Validate<unknown, Flat<Shape<Required, Optional>>> = (value, context) => {
    const known = [...fields.keys()];
    if (!isObject(value)) return t.failure(value, context, `Expected keys (${known.join(", ")}).`);
    const given = Object.entries(value).filter(([, element]) => element !== undefined);
    const entries = given.map(([key, element]): t.Validation<[string, unknown]> => {
      const field = fields.get(key);
      if (field) return entry(key, member(field.codec, key, element, context));
      const hint = suggestion(key, known) || ` The keys here are ${listed(known, "and")}.`;
      const place = t.appendContext(context, key, t.never, element);
      return t.failure(element, place, `Unknown key ${quoted(key)}.${hint}`);
    });
    for (const key of requiredKeys) {
      if (value[key] === undefined) entries.push(t.failure(value, context, `"${key}" is missing.`));
    }
    return toObject(collect(entries));
  };
  return new Codec("an object", is, validate, {
    type: "object",
    properties: Object.fromEntries([...fields].map(([key, { codec }]) => [key, codec.schema])),
    required: requiredKeys,
    additionalProperties: false,
  });
}

/** A single value or a mapping, told apart by shape so that errors come from one of them only. */
export function valueOrMapping<A, B>(value: Codec<A>, mapping: Codec<B>): Codec<A | B> {
  const pick = (input: unknown): AnyCodec => (isObject(input) ? mapping : value);
  return new Codec<A | B>(
    `${value.name} or ${mapping.name}`,
    (input) => pick(input).is(input),
    (input, context) => pick(input).validate(input, context),
    { anyOf: [value.schema, mapping.schema] },
  );
}

type Variants = Readonly<Record<string, readonly [Fields] | readonly [Fields, Fields]>>;
type Variant<V extends Variants> = {
  [Type in keyof V]: Flat<
    { readonly type: Type } & Shape<
      V[Type][0],
      V[Type][1] extends Fields ? V[Type][1] : Record<never, never>
    >
  >;
}[keyof V];

/** A union told apart by `type`. Each variant lists its required fields, then its optional ones. */
export function tagged<const V extends Variants>(variants: V): Codec<Variant<V>> {
  const codecs = new Map<unknown, AnyCodec>(
    Object.entries(variants).map(([type, [required, optional]]) => [
      type,
      struct({ type: oneOf(type), ...required }, optional),
    ]),
  );
  const pick = (value: unknown) => (isObject(value) ? codecs.get(value.type) : undefined);
  return new Codec<Variant<V>>(
    "an event",
    (value) => pick(value)?.is(value) ?? false,
    (value, context) =>
      pick(value)?.validate(value, context) ?? t.failure(value, context, "Unknown type."),
    { oneOf: [...codecs.values()].map((codec) => codec.schema) },
  );
}

export const pathOf = (error: t.ValidationError): string[] =>
  error.context.slice(1).map(({ key }) => key);

/** One line for a failed decode. It names places and never echoes values, which may be secret. */
export const describeErrors = (errors: t.Errors): string =>
  errors
    .slice(0, 5)
    .map((error) => [pathOf(error).join("."), error.message].filter(Boolean).join(": "))
    .join(" ");
