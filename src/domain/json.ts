export type Json =
  null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

export const MAX_JSON_DEPTH = 64;
/** Characters, counting each value as at least one. */
export const MAX_JSON_SIZE = 8 * 1024 * 1024;

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  // The second test admits plain objects from other realms, such as a test runner's sandbox.
  return prototype === Object.prototype || prototype === null || !Object.getPrototypeOf(prototype);
}

export interface Allowance {
  left: number;
}

function copy(value: unknown, depth: number, allowance: Allowance): Json | undefined {
  allowance.left -= typeof value === "string" ? value.length + 1 : 1;
  if (allowance.left < 0 || depth > MAX_JSON_DEPTH) return undefined;
  if (typeof value === "string") return value.isWellFormed() ? value : undefined;
  if (typeof value === "number") return Number.isFinite(value) ? value : undefined;
  if (typeof value === "boolean" || value === null) return value;
  if (Array.isArray(value)) {
    const elements: Json[] = [];
    for (const element of value) {
      const copied = copy(element, depth + 1, allowance);
      if (copied === undefined) return undefined;
      elements.push(copied);
    }
    return Object.freeze(elements);
  }
  if (!isPlainObject(value)) return undefined;
  const members: Record<string, Json> = {};
  for (const key of Object.keys(value)) {
    const member = value[key];
    if (member === undefined) continue;
    allowance.left -= key.length;
    const copied = copy(member, depth + 1, allowance);
    if (copied === undefined || key === "__proto__" || !key.isWellFormed()) return undefined;
    members[key] = copied;
  }
  return Object.freeze(members);
}

/** A deeply frozen copy, or nothing if the value is not plain JSON within the limits. */
export const frozenJson = (value: unknown): Json | undefined =>
  copy(value, 0, { left: MAX_JSON_SIZE });

/**
 * Copies each argument apart, under one shared limit. One that is not plain JSON becomes NaN,
 * which fits no declared type, so the gate can name it.
 */
export function frozenArguments(
  args: Record<string, unknown>,
  allowance: Allowance = { left: MAX_JSON_SIZE },
): Readonly<Record<string, unknown>> {
  const members: Record<string, unknown> = {};
  for (const key of Object.keys(args)) {
    const member = args[key];
    if (member === undefined) continue;
    allowance.left -= key.length;
    const copied = copy(member, 1, allowance);
    if (key === "__proto__" || !key.isWellFormed()) members[JSON.stringify(key)] = Number.NaN;
    else members[key] = copied === undefined ? Number.NaN : copied;
  }
  return Object.freeze(members);
}

/** The value as JSON would carry it, so a date becomes text. Nothing, if JSON cannot. */
export function asJson(value: unknown): Json | undefined {
  try {
    return frozenJson(JSON.parse(JSON.stringify(value)));
  } catch {
    return undefined;
  }
}

/** Arguments typed in the place of a name, which would put their secrets in the chain. */
export const looksLikeJson = (text: string): boolean => /^\s*\[?\s*\{\s*\\?["']/.test(text);

export const MAX_JSON_VALUES = 1_000_000;
const MAX_TEXT_DEPTH = 1000;

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end;
    while (text[before - 1] === "\\") before--;
    if ((end - before) % 2 === 0) return end + 1;
  }
  return text.length;
}

/** Where each bracket, comma, string and numeral of a JSON text starts and ends. */
export function* tokensOf(text: string): Generator<readonly [start: number, end: number]> {
  const token = /["[\]{},]|-?\d[\d.eE+-]*/g;
  for (let found = token.exec(text); found !== null; found = token.exec(text)) {
    if (found[0] === '"') token.lastIndex = endOfString(text, found.index);
    yield [found.index, token.lastIndex];
  }
}

/** Parsed, a text can take thirty times its size. The answer completes "It …". */
export function floodIn(text: string): string | undefined {
  if (text.length <= MAX_TEXT_DEPTH) return undefined;
  let [depth, values] = [0, 0];
  for (const [start] of tokensOf(text)) {
    const sign = text[start];
    if (sign === "]" || sign === "}") depth--;
    else if (sign === "[" || sign === "{") [depth, values] = [depth + 1, values + 1];
    else if (sign === ",") values++;
    if (depth > MAX_TEXT_DEPTH) return "is nested more than 1,000 levels deep";
    if (values > MAX_JSON_VALUES) return "holds more than 1,000,000 values";
  }
  return undefined;
}

/** The position of a key that its object already has, in valid JSON. */
export function repeatedKey(text: string): number | undefined {
  const open: (Set<string> | undefined)[] = [];
  let previous = "";
  for (const [start, end] of tokensOf(text)) {
    const [sign, keys] = [text.charAt(start), open.at(-1)];
    if (sign === "{" || sign === "[") open.push(sign === "{" ? new Set() : undefined);
    else if (sign === "}" || sign === "]") open.pop();
    else if (sign === '"' && keys && (previous === "{" || previous === ",")) {
      const key = JSON.parse(text.slice(start, end));
      if (keys.has(key)) return start + 1;
      keys.add(key);
    }
    previous = sign;
  }
  return undefined;
}
