import { createReadStream } from "node:fs";
import { isSafeNumber, parse } from "lossless-json";
import { MAX_JSON_SIZE } from "../../domain/json.js";
import { GrantbookError } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";

const MAX_BYTES = 4 * MAX_JSON_SIZE;

async function textOf(option: string, given: string): Promise<string> {
  if (given !== "-" && !given.startsWith("@")) return given;
  const tooLarge = new GrantbookError(
    "bad_input",
    `${option} is larger than ${MAX_BYTES / 2 ** 20} MiB.`,
  );
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of given === "-" ? process.stdin : createReadStream(given.slice(1))) {
    size += chunk.length;
    if (size > MAX_BYTES) throw tooLarge;
    chunks.push(chunk);
  }
  return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
}

/**
 * JSON given in place, as `@FILE`, or as `-` on standard input. A number that would lose digits
 * becomes NaN, which the gate refuses, or whatever `inexact` makes of its numeral.
 * Errors never quote the text, which may hold a secret.
 */
export async function readJsonOption(
  option: string,
  given: string,
  inexact: (numeral: string) => unknown = () => Number.NaN,
): Promise<unknown> {
  const text = await textOf(option, given).catch((error) => {
    if (error instanceof GrantbookError) throw error;
    throw new GrantbookError("bad_input", `${option} cannot be read: ${visible(error.message)}.`);
  });
  try {
    const exact = parse(text, null, (numeral) =>
      isSafeNumber(numeral) ? Number(numeral) : inexact(numeral),
    );
    // That parser drops a key named __proto__, which the gate must see in order to refuse it.
    const plain = JSON.parse(text);
    return /[{,]"__proto__":/.test(JSON.stringify(plain)) ? plain : exact;
  } catch (error) {
    const place = /at position \d+$/.exec((error as Error).message)?.[0];
    const cause = /^Duplicate key/.test((error as Error).message)
      ? "has the same key twice"
      : "is not valid JSON";
    throw new GrantbookError("bad_input", `${option} ${cause}${place ? `, ${place}` : ""}.`);
  }
}
