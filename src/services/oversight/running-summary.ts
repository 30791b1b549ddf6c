/** A summary of the whole log that is kept in the cache, so that each record is read for it once. */
import { sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import type { OnProgress } from "../history/history.js";

export interface Summarizer<Kept> {
  /** Takes consecutive stored records, from a position on. */
  read(from: number, texts: readonly string[]): Promise<void>;
  /** As JSON. */
  kept(): Kept;
}

interface Note<Kept> {
  /** Of the last record that it covers. */
  readonly position: number;
  readonly hash: string;
  readonly kept: Kept;
}

/** Stored records from one position up to, but not including, another. */
export async function* pagesBetween(log: Log, from: number, end: number, onProgress?: OnProgress) {
  if (from >= end) return;
  for await (const page of log.pages(from)) {
    const texts = page.texts.slice(0, end - page.from);
    if (texts.length > 0) yield { from: page.from, texts };
    if (page.from + texts.length >= end) return;
    onProgress?.(page.from + texts.length - from, end - from);
  }
}

async function soundNote<Kept>(log: Log, name: string, end: number) {
  const note = log.cache.note<Note<Kept>>(name);
  if (note === undefined) return undefined;
  const [text = ""] = await log.store.read(note.position, 1);
  return sha256(text) === note.hash
    ? { ...note, next: Math.min(note.position + 1, end) }
    : undefined;
}

/** Covers every record before `end`. A note about records that the log has lost is dropped. */
export async function summaryUpTo<Kept, S extends Summarizer<Kept>>(
  log: Log,
  { name, end, onProgress }: { name: string; end: number; onProgress: OnProgress | undefined },
  resume: (kept: Kept | undefined) => S,
): Promise<S> {
  const note = await soundNote<Kept>(log, name, end);
  const summarizer = resume(note?.kept);
  let last: { position: number; text: string } | undefined;
  for await (const { from, texts } of pagesBetween(log, note?.next ?? 0, end, onProgress)) {
    await summarizer.read(from, texts);
    last = { position: from + texts.length - 1, text: texts.at(-1) as string };
  }
  if (last !== undefined) {
    const { position, text } = last;
    const kept = summarizer.kept();
    log.cache.setNote(name, { position, hash: sha256(text), kept } satisfies Note<Kept>);
  }
  return summarizer;
}
