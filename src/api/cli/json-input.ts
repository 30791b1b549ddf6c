import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { MAX_JSON_SIZE } from "../../domain/json.js";
import { GrantbookError } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";
import { parseJsonText } from "../json-text.js";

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
  const bytes = Buffer.concat(chunks);
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  throw new GrantbookError("bad_input", `${option} is not UTF-8. Save it as UTF-8.`);
}

/** JSON given in place, as `@FILE`, or as `-` on standard input. */
export async function readJsonOption(
  option: string,
  given: string,
  inexact?: (numeral: string) => unknown,
): Promise<unknown> {
  const text = await textOf(option, given).catch((error) => {
    if (error instanceof GrantbookError) throw error;
    throw new GrantbookError("bad_input", `${option} cannot be read: ${visible(error.message)}.`);
  });
  if (text.trim() === "") throw new GrantbookError("bad_input", `${option} is empty.`);
  try {
    return parseJsonText(option, text, inexact);
  } catch (error) {
    const { code, message } = error as GrantbookError;
    const advice = " Write plain JSON, with no comment, code fence or trailing comma.";
    throw new GrantbookError(code, message.includes("not valid JSON") ? message + advice : message);
  }
}
