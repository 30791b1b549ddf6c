import { isSafeNumber, parse } from "lossless-json";
import { GrantbookError } from "../domain/refusal.js";

/**
 * JSON from a caller. A number that would lose digits becomes NaN, which the gate refuses, or
 * whatever `inexact` makes of its numeral. Errors never quote the text, which may hold a secret.
 */
export function parseJsonText(
  name: string,
  text: string,
  inexact: (numeral: string) => unknown = () => Number.NaN,
): unknown {
  try {
    const plain = JSON.parse(text);
    const written = JSON.stringify(plain);
    // Text that comes back as it went in has lost no digit and no repeated key.
    if (written === text) return plain;
    const exact = parse(text, null, (numeral) =>
      isSafeNumber(numeral) ? Number(numeral) : inexact(numeral),
    );
    // That parser drops a key named __proto__, which the gate must see in order to refuse it.
    return /[{,]"__proto__":/.test(written) ? plain : exact;
  } catch (error) {
    const { message } = error as Error;
    const place = /at position \d+/.exec(message)?.[0];
    const cause = /^Duplicate key/.test(message) ? "has the same key twice" : "is not valid JSON";
    throw new GrantbookError("bad_input", `${name} ${cause}${place ? `, ${place}` : ""}.`);
  }
}
