/** The single values of a policy, each with the forms in which people type it. */
import Big from "big.js";
import { anyCase, boolean, type Codec, decimal, scalar, TEXT_SCHEMA } from "../codec.js";

export const MAX_NAME_LENGTH = 200;
const MAX_TEXT_LENGTH = 4000;
const MAX_PATTERN_LENGTH = 1024;

const whenText = (read: (text: string) => unknown) => (value: unknown) =>
  typeof value === "string" ? read(value.trim()) : value;

const isText = (limit: number) => (value: unknown) =>
  typeof value === "string" && value !== "" && value.length <= limit;

function name(expected: string, ascii: RegExp, anyScript: string): Codec<string> {
  const isShort = isText(MAX_NAME_LENGTH);
  // Unicode classes are slow to compile, so they wait for the first name that needs them.
  let unicode: RegExp | undefined;
  const fits = (text: string) => {
    if (ascii.test(text)) return true;
    unicode ??= new RegExp(anyScript, "u");
    return unicode.test(text);
  };
  return scalar(
    `${expected}, at most ${MAX_NAME_LENGTH} characters`,
    (value) => isShort(value) && fits(value as string),
    { ...TEXT_SCHEMA, pattern: anyScript },
    whenText((text) => text.normalize()),
  );
}

export const Id = name(
  "a name made of letters, digits and . _ -",
  /^[a-z\d][\w.-]*$/i,
  "^[\\p{L}\\p{N}][\\p{L}\\p{N}\\p{M}._-]*$",
);

export const ActionPattern = name(
  "an action id, in which * stands for any characters",
  /^[\w.*-]+$/,
  "^[\\p{L}\\p{N}\\p{M}._*-]+$",
);

export const Text = scalar<string>(
  `text of 1 to ${MAX_TEXT_LENGTH} characters`,
  isText(MAX_TEXT_LENGTH),
  TEXT_SCHEMA,
  whenText((text) => text),
);

export const Pattern = scalar<string>(
  `a pattern of 1 to ${MAX_PATTERN_LENGTH} characters`,
  isText(MAX_PATTERN_LENGTH),
  TEXT_SCHEMA,
);

const FLAGS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

export const Flag = scalar<boolean>(
  boolean.name,
  boolean.is,
  { anyOf: [boolean.schema, anyCase([...FLAGS.keys()])] },
  whenText((text) => FLAGS.get(text.toLowerCase())),
);

const NUMERAL = /^[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,2})?$/;

/** A number may be typed in quotes. */
const orQuoted = (schema: object) => ({
  anyOf: [schema, { type: "string", pattern: NUMERAL.source }],
});

const readDecimal = (text: string) =>
  NUMERAL.test(text) ? new Big(text.replace(/^\+/, "")) : undefined;

/** Refuses a numeral that a double cannot hold, rather than rounding a limit. */
function readNumber(text: string): number | undefined {
  const exact = readDecimal(text);
  // Adding 0 turns -0, which JSON cannot store, into 0.
  return exact?.eq(Number(text)) ? Number(text) + 0 : undefined;
}

export const Quantity = scalar<number>(
  "a number such as 1500 or 0.5, without units or separators",
  Number.isFinite,
  orQuoted({ type: "number" }),
  whenText(readNumber),
);

export const Count = scalar<number>(
  "a whole number, 1 or more",
  (value) => Number.isSafeInteger(value) && (value as number) >= 1,
  orQuoted({ type: "integer", minimum: 1 }),
  whenText(readNumber),
);

export const Amount = scalar<string>(
  "an amount such as 1500 or 0.5, not negative, without units or separators",
  decimal.is,
  orQuoted({ type: "number", minimum: 0 }),
  (value) => (typeof value === "object" ? undefined : readDecimal(String(value).trim())?.toFixed()),
);

/** A value to compare an argument with. */
export const Literal = scalar<string | number | boolean>(
  "text, a number, true or false",
  (value) => typeof value === "string" || typeof value === "boolean" || Number.isFinite(value),
  TEXT_SCHEMA,
);

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: readonly (readonly [RegExp, number])[] = [
  [/^ms$/, 1],
  [/^s(ec(ond)?s?)?$/i, SECOND],
  // A capital M could mean months.
  [/^(m|[mM]in(ute)?s?)$/, MINUTE],
  [/^h((ou)?rs?)?$/i, HOUR],
  [/^d(ays?)?$/i, DAY],
  [/^w(eeks?)?$/i, 7 * DAY],
];

function readDuration(text: string): number | undefined {
  let total = 0;
  const rest = text.replace(/(\d{1,9}(?:\.\d{1,3})?) ?([a-z]+) ?/giy, (_, count, unit) => {
    total += Number(count) * (UNITS.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN);
    return "";
  });
  return rest === "" ? Math.round(total) : undefined;
}

/** Stored in milliseconds. A bare number is refused, since its unit would be a guess. */
export const Duration = scalar<number>(
  "a duration with its unit, such as 30s, 15m, 24h or 30d",
  (value) => Number.isSafeInteger(value) && (value as number) > 0 && (value as number) < 1e13,
  { type: "string", examples: ["30s", "15m", "24h", "30d"] },
  (value) => (typeof value === "string" ? readDuration(value.trim()) : undefined),
);
