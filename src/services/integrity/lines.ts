import { floodIn } from "../../domain/json.js";
import { GrantbookError } from "../../domain/refusal.js";
import { MAX_APPEND_BYTES } from "../../ledger/store.js";

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A record is under 512 KiB. Its line holds it twice, and an escape takes six characters. */
const MAX_LINE_LENGTH = 16 * 1024 * 1024;

const notExport = (cause: string) =>
  new GrantbookError("bad_input", `That is not an export: it has a line that ${cause}.`);

/** A line no longer than a record is harmless, and nearly all are. */
function checked(line: string): string {
  const flood = line.length > MAX_APPEND_BYTES ? floodIn(line) : undefined;
  if (flood !== undefined) throw notExport(flood);
  return line;
}

/** The lines of UTF-8 text, a few at a time. Unlike `readline`, it never gathers an endless one. */
export async function* linesOf(chunks: Chunks): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split(/[\r\n]/);
    lines[0] = unfinished + lines[0];
    if (lines.some((line) => line.length > MAX_LINE_LENGTH)) throw notExport("is over 16 MiB");
    unfinished = lines.pop() as string;
    yield lines.map(checked);
  }
  yield [checked(unfinished + decoder.decode())];
}
