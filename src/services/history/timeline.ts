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
    for (const text of page.texts) {
      const entry = readEntry(text, page.from + entries.length);
      if (entry.time > until) break;
      entries.push(entry);
    }
    yield entries;
    if (entries.length < page.texts.length) return;
  }
}

/** The position of the first record dated at or after a time; past the head if there is none. */
export async function firstPositionFrom(log: Log, time: number): Promise<number> {
  const isEarlier = async (position: number) => ((await log.entry(position))?.time ?? time) < time;
  let high = 1;
  while (await isEarlier(high - 1)) high *= 2;
  let low = Math.floor(high / 2);
  for (high--; low < high; ) {
    const middle = Math.floor((low + high) / 2);
    if (await isEarlier(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
