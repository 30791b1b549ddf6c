/** Reading the log by time. */
import type { Entry } from "../../domain/entry.js";
import type { Log } from "../../ledger/log.js";
import { readEntry } from "../../ledger/record.js";

/** Entries, a page at a time, from a position up to the first one dated after `until`. */
export async function* entriesBetween(
  log: Log,
  from: number,
  until = Number.POSITIVE_INFINITY,
): AsyncGenerator<Entry[]> {
  for await (const page of log.pages(from)) {
    const entries: Entry[] = [];
    await log.watch(async () => {
      for (const text of page.texts) {
        const entry = readEntry(text, page.from + entries.length);
        if (entry.time > until) break;
        entries.push(entry);
      }
    });
    yield entries;
    if (entries.length < page.texts.length) return;
  }
}
