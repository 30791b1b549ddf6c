/**
 * Reads records that lie behind the gate's snapshot, without folding them. They are the ones that
 * the fold accepted if their links lead to a hash that is known to be good.
 */
import * as E from "fp-ts/lib/Either.js";
import type { Entry } from "../../domain/entry.js";
import { sealOf } from "../../ledger/audit/segment.js";
import { sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { BrokenLink, Damage, parseRecord, readEntry } from "../../ledger/record.js";
import { PAGE } from "../../ledger/replica.js";
import { query, unwrap } from "../result.js";
import type { OnProgress } from "./history.js";

/** A record that has been checked. */
export type Mark = readonly [position: number, hash: string];

/** A record's own link comes before its events, so few records need decoding. */
const PREVIOUS = /"previous":"(\w+)"/;

export function checkLink(text: string, position: number, previous: string): void {
  if (PREVIOUS.exec(text)?.[1] !== previous && parseRecord(text, position).previous !== previous)
    throw new BrokenLink(position);
}

const altered = (position: number) => new Damage(position, "It has been altered or removed.");

async function* pagesUpTo(log: Log, start: number, [last, known]: Mark) {
  let previous: string | undefined;
  for (let from = start; from <= last; from += PAGE) {
    const count = Math.min(PAGE, last + 1 - from);
    const texts = await log.store.read(from, count);
    const hashes = texts.map((text, index) => {
      if (previous !== undefined) checkLink(text, from + index, previous);
      previous = sha256(text);
      return previous;
    });
    if (texts.length < count) throw altered(from + texts.length);
    if (from + count > last && previous !== known) throw altered(last);
    yield { from, texts, hashes };
  }
}

/**
 * Stored records from one position up to, but not including, another, or to the head. Only the
 * head vouches for them: read to the end, and keep nothing if it throws.
 */
export async function* pagesBetween(log: Log, start: number, end = Infinity, tell?: OnProgress) {
  if (start >= end) return;
  const head = await unwrap(
    query(log, (now) => E.right<never, Mark>([now.position - 1, now.head])),
  );
  for await (const { from, texts, hashes } of pagesUpTo(log, start, head)) {
    if (from < end) yield { from, texts: texts.slice(0, end - from), hashes };
    tell?.(from + texts.length - start, head[0] + 1 - start);
  }
}

/** Reads any part of a log that was checked earlier, given the last record of each page. */
export class CheckedRecords {
  /** Of the pages from which single records were read, so that each is checked once. */
  private readonly seals = new Map<number, string>();

  constructor(
    private readonly log: Log,
    private readonly marks: readonly Mark[],
  ) {}

  /** `from` is the first position of a page. */
  async page(from: number) {
    for await (const page of pagesUpTo(this.log, from, this.marks[from / PAGE] ?? [-1, ""]))
      return page;
    throw altered(from);
  }

  async entry(position: number): Promise<Entry> {
    const index = position % PAGE;
    const from = position - index;
    const seals = this.seals.get(from) ?? (await this.page(from)).hashes.map(sealOf).join("");
    this.seals.set(from, seals);
    const [text = ""] = await this.log.store.read(position, 1);
    const seal = sealOf(sha256(text));
    if (!seals.startsWith(seal, index * seal.length)) throw altered(position);
    return readEntry(text, position);
  }
}
