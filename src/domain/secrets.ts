/** Keeps the values of `secret` arguments out of everything else that is written down. */
import type { CatalogueEntry } from "./catalogue.js";
import { argumentOf } from "./conditions.js";
import type { Effect } from "./facts.js";
import type { Json } from "./json.js";

/** The keyed digest of a text. */
export type Digest = (text: string) => string;

export const MASK = "[secret]";

/** Shorter values, such as a PIN, turn up inside other text by chance. */
const MIN_TRACEABLE_LENGTH = 6;
const MAX_TRACED = 64;

function leavesOf(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(leavesOf);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}

const NONE: readonly string[] = [];

/** The values of an effect's secret arguments that are long enough to be recognised elsewhere. */
export function secretsOf(action: CatalogueEntry | undefined, { args }: Effect): readonly string[] {
  if (!args || !action?.parameters?.some(({ type }) => type === "secret")) return NONE;
  return action.parameters
    .filter(({ type }) => type === "secret")
    .flatMap(({ name }) => leavesOf(argumentOf(args, name)))
    .filter((secret) => secret.length >= MIN_TRACEABLE_LENGTH)
    .slice(0, MAX_TRACED);
}

export function mentions(value: unknown, secrets: readonly string[]): boolean {
  const text = JSON.stringify(value);
  return secrets.some((secret) => text.includes(JSON.stringify(secret).slice(1, -1)));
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

export const traceOf = (secret: string, digest: Digest): Trace => ({
  length: secret.length,
  sum: checksum(secret),
  digest: secretDigest(secret, digest),
});

function masked(text: string, trace: Trace, digest: Digest): string {
  const { length } = trace;
  let sum = checksum(text.slice(0, length));
  for (let start = 0; start + length <= text.length; start++) {
    if (sum === trace.sum) {
      const candidate = text.slice(start, start + length);
      if (secretDigest(candidate, digest) === trace.digest) return text.replaceAll(candidate, MASK);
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
