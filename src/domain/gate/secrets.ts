/** Keeps the values of `secret` arguments out of everything else that is written down. */

import type { Json } from "../json.js";
import type { CatalogueEntry } from "../policy/catalogue.js";
import { argumentOf } from "./conditions.js";
import type { Effect } from "./facts.js";
import type { Table } from "./table.js";

/** The keyed digest of a text. */
export type Digest = (text: string) => string;

export const MASK = "[secret]";

/** A shorter value, such as a PIN, turns up inside other text by chance. */
const MIN_DISTINCT_LENGTH = 6;
/** From this length on, a short value is still masked where it stands as a word. */
const MIN_WORD_LENGTH = 3;
export const MAX_SECRET_VALUES = 256;

function leavesOf(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(leavesOf);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}

const NONE: readonly string[] = [];

const secretNames = ({ parameters = [] }: CatalogueEntry): string[] =>
  parameters.filter(({ type }) => type === "secret").map(({ name }) => name);

/**
 * The values of an effect's secret arguments. An unknown action may be a misspelt one, so there
 * an argument is secret if any action declares it so.
 */
export function secretsOf(
  table: Table,
  action: CatalogueEntry | undefined,
  { args }: Effect,
): readonly string[] {
  if (!args || (action && !action.parameters?.some(({ type }) => type === "secret"))) return NONE;
  const names = action ? secretNames(action) : table.catalogue().flatMap(secretNames);
  const values = [...new Set(names)].flatMap((name) => leavesOf(argumentOf(args, name)));
  return [...new Set(values)].filter((secret) => secret.length >= MIN_WORD_LENGTH);
}

/** As it is, and as it would be quoted inside JSON or a URL. */
const spellingsOf = (secret: string): string[] => [
  ...new Set([secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]),
];

export function mentions(values: readonly unknown[], secrets: readonly string[]): boolean {
  const texts = values.flatMap((value) =>
    value === undefined ? [] : typeof value === "string" ? value : JSON.stringify(value),
  );
  return secrets
    .filter((secret) => secret.length >= MIN_DISTINCT_LENGTH)
    .flatMap(spellingsOf)
    .some((spelling) => texts.some((text) => text.includes(spelling)));
}

/** Enough for any process to recognise a secret in a result or an error, without holding it. */
export interface Trace {
  readonly length: number;
  /** Eight bits that rule out most places cheaply. */
  readonly sum: number;
  readonly digest: string;
}

function checksum(text: string): number {
  let sum = 0;
  for (let index = 0; index < text.length; index++) sum += text.charCodeAt(index);
  return sum & 0xff;
}

const secretDigest = (secret: string, digest: Digest) => digest(`secret ${secret}`);

/** The longest come first, so that masking one that holds another leaves nothing of it. */
export const tracesOf = (secrets: readonly string[], digest: Digest): Trace[] =>
  secrets
    .flatMap(spellingsOf)
    .sort((a, b) => b.length - a.length)
    .map((text) => ({
      length: text.length,
      sum: checksum(text),
      digest: secretDigest(text, digest),
    }));

const WORD = /[a-z\d]/i;

const withoutWord = (text: string, word: string): string =>
  text.replaceAll(word, (_, at: number) =>
    WORD.test(text.charAt(at - 1) + text.charAt(at + word.length)) ? word : MASK,
  );

function masked(text: string, trace: Trace, digest: Digest): string {
  const { length } = trace;
  let sum = checksum(text.slice(0, length));
  let refuted: string | undefined;
  for (let start = 0; start + length <= text.length; start++) {
    const candidate = sum === trace.sum ? text.slice(start, start + length) : refuted;
    if (candidate !== undefined && candidate !== refuted) {
      if (secretDigest(candidate, digest) === trace.digest) {
        return length < MIN_DISTINCT_LENGTH
          ? withoutWord(text, candidate)
          : text.replaceAll(candidate, MASK);
      }
      refuted = candidate;
    }
    sum = (sum + text.charCodeAt(start + length) - text.charCodeAt(start)) & 0xff;
  }
  return text;
}

export interface Secrets {
  readonly names: readonly string[];
  readonly traces: readonly Trace[];
  readonly digest: Digest;
}

/** Masks the traced values wherever they occur, and any member named like a secret argument. */
export function redacted(value: Json, secrets: Secrets): Json {
  if (typeof value === "string" || typeof value === "number") {
    const text = String(value);
    const rest = secrets.traces.reduce((each, trace) => masked(each, trace, secrets.digest), text);
    return rest === text ? value : rest;
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((element) => redacted(element, secrets));
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [
      redacted(name, secrets),
      secrets.names.includes(name) ? MASK : redacted(member, secrets),
    ]),
  );
}
