/** Reading the log by time. */
import type { Entry } from "../domain/entry.js";
import { DAY } from "../domain/values.js";
import { withIndex } from "../ledger/audit-index.js";
import type { Log } from "../ledger/log.js";
import { readEntry } from "../ledger/record.js";

/** The last record dated by `until`, looking past those that a wrong clock dated in the future. */
const lastPositionBy = (log: Log, until: number): Promise<number> =>
  withIndex(log, async (index) => {
    await index.catchUp();
    return index.positionAt(until) ?? -1;
  });

/**
 * Entries, a page at a time, from a position up to the first one dated after `until`. A record
 * dated in the future is no obstacle once the clock has been corrected and `until` is past that.
 */
export async function* entriesBetween(
  log: Log,
  from: number,
  until = Number.POSITIVE_INFINITY,
): AsyncGenerator<Entry[]> {
  let last: number | undefined;
  for await (const page of log.pages(from)) {
    const entries: Entry[] = [];
    for (const text of page.texts) {
      const entry = readEntry(text, page.from + entries.length);
      if (entry.time > until) {
        if (entry.time > log.clock() + DAY) last ??= await lastPositionBy(log, until);
        if (entry.position > (last ?? -1)) break;
      }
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
