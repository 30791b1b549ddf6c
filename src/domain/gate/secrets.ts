/** Keeps the values of `secret` arguments out of everything else that is written down. */

import type { Allowance, Json } from "../json.js";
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
export const MAX_SECRET_SIZE = 65_536;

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

/** Of anything shorter, the Base64 would turn up by chance. */
const MIN_ENCODED_LENGTH = 8;

/** At each of its three alignments in a longer text, such as `user:password`. */
function inBase64(secret: string): string[] {
  if (secret.length < MIN_ENCODED_LENGTH) return [];
  const bytes = encodeURIComponent(secret).replace(/%(..)/g, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return [0, 1, 2].map((shift) =>
    btoa(" ".repeat(shift) + bytes).slice(
      Math.ceil((shift * 4) / 3),
      Math.floor(((shift + bytes.length) * 4) / 3),
    ),
  );
}

/** As it is, and as it would be quoted inside JSON, a URL or a form. */
function spellingsOf(secret: string): string[] {
  const escaped = encodeURIComponent(secret);
  const quoted = JSON.stringify(secret).slice(1, -1);
  return [...new Set([secret, quoted, escaped, escaped.replaceAll("%20", "+")])];
}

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
    .flatMap((secret) => [...spellingsOf(secret), ...inBase64(secret)])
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

/** In characters read. Past it, a text that may hold a secret is masked whole. */
const MAX_EFFORT = 2 ** 28;
const DIGEST_EFFORT = 512;
const LOOK_EFFORT = 16;

function masked(text: string, trace: Trace, digest: Digest, effort: Allowance): string {
  const { length } = trace;
  effort.left -= LOOK_EFFORT + text.length;
  if (text.length < length) return text;
  if (effort.left < 0) return MASK;
  let sum = checksum(text.slice(0, length));
  let refuted: string | undefined;
  for (let start = 0; start + length <= text.length; start++) {
    if (sum === trace.sum) effort.left -= length >> 4;
    if (effort.left < 0) return MASK;
    const candidate = sum === trace.sum ? text.slice(start, start + length) : refuted;
    if (candidate !== undefined && candidate !== refuted) {
      effort.left -= DIGEST_EFFORT + length;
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
export function redacted(
  value: Json,
  secrets: Secrets,
  effort: Allowance = { left: MAX_EFFORT },
): Json {
  if (effort.left < 0) return MASK;
  if (typeof value === "string" || typeof value === "number") {
    const text = String(value);
    const rest = secrets.traces.reduce(
      (each, trace) => masked(each, trace, secrets.digest, effort),
      text,
    );
    return rest === text ? value : rest;
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((element) => redacted(element, secrets, effort));
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [
      redacted(name, secrets, effort),
      secrets.names.includes(name) ? MASK : redacted(member, secrets, effort),
    ]),
  );
}
