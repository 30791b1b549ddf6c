/** A summary of the whole log that is kept in the cache, so that each record is read for it once. */

import type { Log } from "../../ledger/log.js";
import { PAGE } from "../../ledger/replica.js";
import { hashAt } from "../../ledger/store.js";
import type { OnProgress } from "../history/history.js";
import { CheckedRecords, type Mark, pagesBetween } from "../history/links.js";

export interface Summarizer<Kept> {
  /** Takes consecutive stored records, from a position on. */
  read(from: number, texts: readonly string[]): Promise<void>;
  /** As JSON. */
  kept(): Kept;
}

interface Note<Kept> {
  /** For each page, the last record that it covers. */
  readonly marks: Mark[];
  readonly kept: Kept;
}

async function soundNote<Kept>(log: Log, name: string) {
  const note = log.cache.note<Note<Kept>>(name);
  const last = note?.marks.at(-1);
  if (note === undefined || last === undefined) return undefined;
  const [position, hash] = last;
  return (await hashAt(log.store, position)) === hash ? { ...note, next: position + 1 } : undefined;
}

/**
 * Covers every record before `end`, and gives a way to read them again. A note about records that
 * the log has lost is dropped.
 */
export async function summaryUpTo<Kept, S extends Summarizer<Kept>>(
  log: Log,
  { name, end, onProgress }: { name: string; end: number; onProgress: OnProgress | undefined },
  resume: (kept: Kept | undefined) => S,
): Promise<[summary: S, records: CheckedRecords]> {
  const { kept, marks = [], next = 0 } = (await soundNote<Kept>(log, name)) ?? {};
  const summarizer = resume(kept);
  for await (const { from, texts, hashes } of pagesBetween(log, next, end, onProgress)) {
    await summarizer.read(from, texts);
    for (const index of texts.keys())
      marks[Math.floor((from + index) / PAGE)] = [from + index, hashes[index] as string];
  }
  if (next < end) log.cache.setNote(name, { marks, kept: summarizer.kept() } satisfies Note<Kept>);
  return [summarizer, new CheckedRecords(log, marks)];
}
