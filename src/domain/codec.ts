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

  /** The same stored form, typed in another way. */
  typedAs(validate: t.Validate<unknown, A>, schema: JsonSchema = this.schema): Codec<A> {
    return new Codec(this.name, this.is, validate, schema);
  }
}

/** Past this many, one more error tells nobody anything, and each costs memory. */
export const MAX_ERRORS = 1000;

// biome-ignore lint/suspicious/noExplicitAny: io-ts codecs are invariant in their type
type AnyCodec = Codec<any>;
type Fields = Readonly<Record<string, AnyCodec>>;
type Shape<Required extends Fields, Optional extends Fields> = {
  readonly [K in keyof Required]: t.TypeOf<Required[K]>;
} & { readonly [K in keyof Optional]?: t.TypeOf<Optional[K]> };
type Flat<A> = { [K in keyof A]: A[K] } & {};

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function mismatch(expected: string, value: unknown): string {
  if (value === null) return `No value is given. Write ${expected}, or remove it.`;
  if (Array.isArray(value)) return `Expected ${expected}, not a list.`;
  if (!isObject(value)) return `Expected ${expected}.`;
  return `Expected ${expected}, not a mapping. Text that holds { or ": " needs quotes.`;
}

/** Editors read `007` and `true` as a number and a flag, where the decoder keeps the text. */
export const TEXT_SCHEMA: JsonSchema = { type: ["string", "number", "boolean"] };

/** A single value. `read` turns what was typed into the stored form, which `is` then checks. */
export function scalar<A>(
  expected: string,
  is: (value: unknown) => boolean,
  schema: JsonSchema,
  read: (value: unknown) => unknown = t.identity,
): Codec<A> {
  const validate: t.Validate<unknown, A> = (value, context) => {
    const stored = read(value);
    if (!is(stored)) return t.failure(value, context, mismatch(expected, value));
    if (typeof stored !== "string" || stored.isWellFormed()) return t.success(stored as A);
    return t.failure(value, context, "The text holds half of a surrogate pair. Remove it.");
  };
  return new Codec(expected, is, validate, schema);
}

export const string = scalar<string>("text", (value) => typeof value === "string", TEXT_SCHEMA);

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

/** JSON Schema patterns have no flag for ignoring case. */
export const anyCase = (words: readonly string[]): JsonSchema => ({
  type: "string",
  pattern: `^(${words
    .map((word) => word.replace(/[[\]?]/g, "\\$&"))
    .join("|")
    .replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`)})$`,
});

/** One of a few words, which may be typed in any case. */
export function oneOf<const Word extends string>(...words: Word[]): Codec<Word> {
  const expected = listed(words, "or");
  const validate: t.Validate<unknown, Word> = (value, context) => {
    const typed = typeof value === "string" ? value.trim().toLowerCase() : undefined;
    const word = words.find((candidate) => candidate.toLowerCase() === typed);
    if (word !== undefined) return t.success(word);
    // Any two letters are near any other two, and a guess at a risk class would mislead.
    const hint = typed !== undefined && typed.length > 2 ? suggestion(typed, words) : "";
    return t.failure(value, context, mismatch(expected, value) + hint);
  };
  return new Codec(expected, (value) => words.includes(value as Word), validate, {
    anyOf: [{ enum: words }, anyCase(words)],
  });
}

/** Validates every item, so that all errors come at once. */
function collect<Item, A>(
  items: readonly Item[],
  validate: (item: Item, index: number) => t.Validation<A>,
): t.Validation<A[]> {
  const values: A[] = [];
  const errors: t.Errors = [];
  for (let index = 0; index < items.length && errors.length < MAX_ERRORS; index++) {
    const result = validate(items[index] as Item, index);
    if (E.isLeft(result)) errors.push(...result.left);
    else values.push(result.right);
  }
  return errors.length > 0 ? t.failures(errors) : t.success(values);
}

const member = <A>(codec: Codec<A>, key: string, value: unknown, context: t.Context) =>
  codec.validate(value, t.appendContext(context, key, codec, value));

const entry = <A>(key: string, result: t.Validation<A>) =>
  E.map((value: A): [string, A] => [key, value])(result);

const errorsOf = (result: t.Validation<unknown>): t.Errors => (E.isLeft(result) ? result.left : []);

const toObject = E.map(Object.fromEntries);

/** The place of a key that is itself wrong. It holds the key that was probably meant. */
const atKey = (context: t.Context, key: string, meant?: string) =>
  t.appendContext(context, key, t.never, meant);

/** Nothing, if the error is about a value. */
export function wrongKeyOf(error: t.ValidationError): { meant: string | undefined } | undefined {
  const place = error.context.at(-1);
  return place?.type === t.never ? { meant: place.actual as string | undefined } : undefined;
}

/** A list. A lone value may be typed in its place. */
export function list<A>(item: Codec<A>): Codec<readonly A[]> {
  return new Codec<readonly A[]>(
    `a list of ${item.name}`,
    (value) => Array.isArray(value) && value.every((element) => item.is(element)),
    (value, context) =>
      collect(Array.isArray(value) ? value : [value], (element, index) =>
        member(item, `${index}`, element, context),
      ),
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
    if (!isObject(value)) {
      return t.failure(value, context, mismatch('entries of the form "name: …"', value));
    }
    const entries = collect(Object.keys(value), (key): t.Validation<[string, A]> => {
      const storedKey = name.validate(key, atKey(context, key));
      const element = member(item, key, value[key], context);
      if (E.isRight(storedKey)) return entry(storedKey.right, element);
      return t.failures([...storedKey.left, ...errorsOf(element)]);
    });
    return toObject(entries);
  };
  return new Codec("a mapping", is, validate, {
    type: "object",
    propertyNames: { ...name.schema, type: "string" },
    additionalProperties: item.schema,
  });
}

function unknownKey(key: string, value: unknown, known: readonly string[], context: t.Context) {
  const near = suggestion(key, known);
  const meant = known.find((each) => near.includes(quoted(each)));
  // In `{ max: 1,000 }`, the comma starts a key "000" that has no value.
  const comma = value === null ? " If it belongs to the value before it, quote that value." : "";
  const hint = near || ` The keys here are ${listed(known, "and")}.${comma}`;
  return t.failure<never>(value, atKey(context, key, meant), `Unknown key ${quoted(key)}.${hint}`);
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
  const known = [...fields.keys()];
  const validate: t.Validate<unknown, Flat<Shape<Required, Optional>>> = (value, context) => {
    if (!isObject(value)) {
      return t.failure(value, context, mismatch(`keys (${known.join(", ")})`, value));
    }
    const strays = errorsOf(
      collect(
        Object.keys(value).filter((key) => !fields.has(key) && value[key] !== undefined),
        (key) => unknownKey(key, value[key], known, context),
      ),
    );
    const isDue = (key: string) =>
      requiredKeys.includes(key) && !strays.some((stray) => wrongKeyOf(stray)?.meant === key);
    // In the order of the fields, so that the order in which they were typed leaves no trace.
    const keys = known.filter((key) => value[key] !== undefined || isDue(key));
    const entries = collect(keys, (key): t.Validation<[string, unknown]> => {
      const codec = fields.get(key)?.codec as AnyCodec;
      if (value[key] !== undefined) return entry(key, member(codec, key, value[key], context));
      const place = t.appendContext(context, key, codec, undefined);
      return t.failure(undefined, place, `This key is missing. Add it, with ${codec.name}.`);
    });
    return strays.length > 0 ? t.failures([...strays, ...errorsOf(entries)]) : toObject(entries);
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
