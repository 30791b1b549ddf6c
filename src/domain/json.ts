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
