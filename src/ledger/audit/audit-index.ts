/**
 * A local index of the checked log, for reading history. The commands that need it bring it up to
 * date; no commit waits for it, and deleting it loses nothing.
 */

import { setImmediate as nextTurn } from "node:timers/promises";
import type { Entry } from "../../domain/entry.js";
import { GrantbookError } from "../../domain/refusal.js";
import type { Authority } from "../../domain/state/authority.js";
import { isCorruption, StaleCache } from "../cache.js";
import { sha256 } from "../crypto.js";
import { Fold } from "../fold.js";
import type { Log } from "../log.js";
import { Damage, readEntry } from "../record.js";
import { PAGE } from "../replica.js";
import { decodeActivity } from "../snapshot.js";
import { hashAt, hasRecord } from "../store.js";
import { EMPTY_LABEL, Indexer, type Label, sealOf } from "./segment.js";
import { AuditTables, type Span } from "./tables.js";

const ATTEMPTS = 4;

export class AuditIndex {
  /** The last record that has been checked and indexed. */
  head: Label = EMPTY_LABEL;
  /** What kept the last catch-up from going past `head`. */
  damage: Damage | undefined;
  private tables: AuditTables;
  private indexer: Indexer | undefined;

  constructor(private readonly log: Log) {
    this.tables = new AuditTables(log.folder);
  }

  /** Runs work that only reads. The gate learns of any damage, whether it is thrown or answered. */
  async use<A>(work: () => Promise<A>): Promise<A> {
    try {
      return await this.log.watch(() => this.retrying(work));
    } finally {
      // Afterwards, since this drops the index too.
      if (this.damage) await this.log.notice(this.damage);
    }
  }

  /** Should the index prove wrong, it is dropped and the work starts again. */
  private async retrying<A>(work: () => Promise<A>): Promise<A> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      try {
        await this.load();
        return await work();
      } catch (error) {
        this.indexer = undefined;
        if (error instanceof StaleCache && this.tryToDrop()) continue;
        if (!(error instanceof StaleCache || isCorruption(error))) throw error;
        this.tables.remove();
        this.tables = new AuditTables(this.log.folder);
      }
    }
    throw new GrantbookError(
      "ledger_fault",
      "The ledger's records cannot be read the same way twice. Run grantbook verify.",
    );
  }

  /** Indexes what is new, up to the store's head or to the first damage. */
  async catchUp(onProgress?: (done: number) => void): Promise<void> {
    this.damage = undefined;
    for (;;) {
      try {
        if (await this.extend(onProgress)) return;
      } catch (error) {
        if (!(error instanceof Damage)) throw error;
        // A record that was sound when it was indexed has been altered since.
        if (error.position <= this.head.position) throw new StaleCache();
        // The fold is spoilt, so the records before the damage are folded once more.
        this.damage = error;
        this.indexer = undefined;
        await this.load();
      }
    }
  }

  /** Another process may empty the index at any time, so every reading checks that it has not. */
  read<A>(look: (tables: AuditTables) => A): A {
    const { tables, head } = this;
    return tables.atOnce(() => {
      if (head.position >= 0 && tables.record(head.position).seal !== sealOf(head.hash))
        throw new StaleCache();
      return look(tables);
    });
  }

  /** Authority as the record at this position left it. */
  authorityAt(position: number): Authority {
    return this.read((tables) => tables.authorityAt(position));
  }

  /** The records at these ascending positions: the very ones that were checked. */
  async entries(positions: readonly number[]): Promise<Entry[]> {
    const texts: string[] = [];
    while (texts.length < positions.length) {
      const from = positions[texts.length] as number;
      let count = 1;
      while (count < PAGE && positions[texts.length + count] === from + count) count++;
      const page = await this.log.store.read(from, count);
      if (page.length < count) throw new StaleCache();
      texts.push(...page);
    }
    return this.read((tables) =>
      positions.map((position, index) => {
        const text = texts[index] as string;
        const { seal, version } = tables.record(position);
        if (sealOf(sha256(text)) !== seal) throw new StaleCache();
        // Only the fold has put a large statement together from its parts.
        const [change] = version === position ? tables.changes({ from: version, to: version }) : [];
        return change ?? readEntry(text, position);
      }),
    );
  }

  async entry(position: number): Promise<Entry> {
    return (await this.entries([position]))[0] as Entry;
  }

  /** The records dated from `since` to `until`: several spans if a clock was ever set back. */
  spansBetween(since: number, until: number): Span[] {
    const { setbacks, position } = this.head;
    return this.read((tables) => {
      const firstAfter = (time: number, from: number, end: number) => {
        let [low, high] = [from, end];
        while (low < high) {
          const middle = Math.floor((low + high) / 2);
          if (tables.record(middle).time > time) high = middle;
          else low = middle + 1;
        }
        return low;
      };
      return [0, ...setbacks].flatMap((start, index) => {
        const end = setbacks[index] ?? position + 1;
        const from = Number.isFinite(since) ? firstAfter(since - 1, start, end) : start;
        const to = (Number.isFinite(until) ? firstAfter(until, from, end) : end) - 1;
        return from <= to ? [{ from, to }] : [];
      });
    });
  }

  /** The last record dated at or before a time. Where a clock was set back, the corrected one counts. */
  positionAt(time: number): number | undefined {
    return this.spansBetween(Number.NEGATIVE_INFINITY, time).at(-1)?.to;
  }

  close(): void {
    this.tables.close();
  }

  /** Takes up the index as it is on disk, if the store still holds its head. */
  private async load(): Promise<void> {
    const head = this.tables.label();
    if (head.position >= 0 && (await hashAt(this.log.store, head.position)) !== head.hash)
      throw new StaleCache();
    if (head.hash !== this.indexer?.head.hash) this.indexer = undefined;
    this.head = head;
  }

  /** Adds one segment. True once there is nothing more to add. */
  private async extend(onProgress?: (done: number) => void): Promise<boolean> {
    const { store } = this.log;
    const end = this.damage?.position ?? Number.POSITIVE_INFINITY;
    if (!(await hasRecord(store, this.head.position + 1))) return true;
    this.indexer ??= this.resume();
    const { indexer } = this;
    let next = this.head.position + 1;
    if (next >= end) return true;
    let isAtEnd = false;
    while (!isAtEnd && indexer.segment.room > 0) {
      const count = Math.min(PAGE, indexer.segment.room, end - next);
      const texts = await store.read(next, count);
      await indexer.read(texts);
      next += texts.length;
      isAtEnd = texts.length < count || next === end;
      if (isAtEnd) break;
      onProgress?.(next);
      // A long build must not keep this process's other callers waiting.
      await nextTurn();
    }
    if (this.tables.append(indexer.cut())) {
      this.head = indexer.segment.base;
      return isAtEnd;
    }
    await this.load();
    return false;
  }

  private resume(): Indexer {
    const fold = this.read((tables) => {
      // Another process may have gone further, and Activity is kept only for the last record.
      this.head = tables.label();
      const { position, hash, time } = this.head;
      if (position < 0) return new Fold();
      const activity = decodeActivity(tables.activity());
      return new Fold({ position, hash, time }, tables.authorityAt(position), activity);
    });
    return new Indexer(fold, this.head, (position) => this.log.entry(position));
  }

  private tryToDrop(): boolean {
    try {
      this.tables.drop();
      return true;
    } catch (error) {
      if (isCorruption(error)) return false;
      throw error;
    }
  }
}

/** Opens the index for one piece of work. It may lag behind the store until `catchUp`. */
export async function withIndex<A>(log: Log, work: (index: AuditIndex) => Promise<A>): Promise<A> {
  const index = new AuditIndex(log);
  try {
    return await index.use(() => work(index));
  } finally {
    index.close();
  }
}
