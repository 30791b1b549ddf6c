import { isSafeNumber } from "lossless-json";
import { floodIn, repeatedKey, tokensOf } from "../domain/json.js";
import { GrantbookError } from "../domain/refusal.js";

/**
 * Parses valid JSON again if it has numerals that fail `isExact`, which `inexact` then reads.
 * The parser of lossless-json would take over 32 bytes for each character of a string.
 */
export function withNumerals(
  text: string,
  plain: unknown,
  isExact: (numeral: string) => boolean,
  inexact: (numeral: string) => unknown,
): unknown {
  const spans: (readonly [number, number])[] = [];
  for (const span of tokensOf(text))
    if (/[-\d]/.test(text.charAt(span[0])) && !isExact(text.slice(...span))) spans.push(span);
  if (spans.length === 0) return plain;
  const mark = crypto.randomUUID();
  const marked = spans.map(
    ([start, end], index) =>
      `${text.slice(spans[index - 1]?.[1] ?? 0, start)}"${mark}${text.slice(start, end)}"`,
  );
  return JSON.parse(marked.join("") + text.slice(spans.at(-1)?.[1]), (_, value) =>
    typeof value === "string" && value.startsWith(mark) ? inexact(value.slice(mark.length)) : value,
  );
}

/**
 * JSON from a caller. A number that would lose digits becomes NaN, which the gate refuses, or
 * whatever `inexact` makes of its numeral. Errors never quote the text, which may hold a secret.
 */
export function parseJsonText(
  name: string,
  text: string,
  inexact: (numeral: string) => unknown = () => Number.NaN,
): unknown {
  const refusal = (cause: string) => new GrantbookError("bad_input", `${name} ${cause}.`);
  const flood = floodIn(text);
  if (flood !== undefined) throw refusal(flood);
  let plain: unknown;
  try {
    plain = JSON.parse(text);
  } catch (error) {
    const place = /at position \d+/.exec((error as Error).message)?.[0];
    throw refusal(`is not valid JSON${place ? `, ${place}` : ""}`);
  }
  // Text that comes back as it went in has lost no digit and no repeated key.
  if (JSON.stringify(plain) === text) return plain;
  const repeated = repeatedKey(text);
  if (repeated !== undefined) throw refusal(`has the same key twice, at position ${repeated}`);
  return withNumerals(text, plain, isSafeNumber, inexact);
}
