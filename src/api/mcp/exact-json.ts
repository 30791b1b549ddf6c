/** JSON whose numbers keep their digits on the way through. */
import { isSafeNumber, LosslessNumber } from "lossless-json";
import { isObject } from "../../domain/codec.js";
import { withNumerals } from "../json-text.js";

const MAY_LOSE_DIGITS = /[[:,]\s*-?(?:[\d.]{16}|[\d.]{1,15}e)/i;

const isExact = (numeral: string) =>
  isSafeNumber(numeral) && !(Math.abs(Number(numeral)) > Number.MAX_SAFE_INTEGER);

export function parseExact(text: string): unknown {
  const plain = JSON.parse(text);
  return MAY_LOSE_DIGITS.test(text)
    ? withNumerals(text, plain, isExact, (numeral) => new LosslessNumber(numeral))
    : plain;
}

/** The library's own `stringify` takes any object with an `isLosslessNumber` key for a number. */
export function stringifyExact(value: unknown): string {
  if (value instanceof LosslessNumber) return value.value;
  if (Array.isArray(value)) return `[${value.map(stringifyExact).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${stringifyExact(member)}`).join(",")}}`;
}

/** For the gate: an overlong number fits no `number` argument, and all its digits are digested. */
export function asPlainJson(
  value: unknown,
  overlong = (digits: string): unknown => ({ exactNumber: digits }),
): unknown {
  const plain = (each: unknown) => asPlainJson(each, overlong);
  if (value instanceof LosslessNumber) return overlong(value.value);
  if (Array.isArray(value)) return value.map(plain);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, plain(each)]));
}
