/** Compares the cache with a fold from position 0. Both archives stay on disk, so memory is flat. */
import { isObject } from "../../domain/codec.js";
import { sortedByKey } from "../../domain/text.js";
import { AuditTables } from "../audit/tables.js";
import { Cache, isCorruption } from "../cache.js";
import type { Fold } from "../fold.js";
import { parseJson } from "../record.js";
import { encodeActivity, encodeAuthority } from "../snapshot.js";
import { openDatabase } from "../sqlite.js";

/** One transaction, since other processes go on saving snapshots. */
const COPY = `
  BEGIN;
  CREATE TABLE saved AS SELECT name, state AS text FROM cache.states
    UNION ALL SELECT name, note FROM cache.notes WHERE name = 'snapshot';
  INSERT INTO cached SELECT name, entry FROM cache.archive;
  COMMIT;
  DETACH cache;
`;

const SCHEMA = `
  CREATE TABLE cached (name TEXT PRIMARY KEY, entry TEXT) WITHOUT ROWID;
  CREATE TABLE folded (name TEXT, entry TEXT);
`;

/** Of several entries under one name the last counts, as it does in the archive. */
const DIFFERENCES = `
  SELECT count(*) FILTER (WHERE cached.entry IS NOT latest.entry)
    + abs(count(*) - (SELECT count(*) FROM cached))
  FROM (SELECT name, entry, max(rowid) FROM folded GROUP BY name) AS latest
  LEFT JOIN cached USING (name)
`;

/** The order of keys, and of a map's entries, depends on what a process has been through. */
function normalForm(text: string | undefined): string | undefined {
  const state = parseJson(text ?? "");
  if (!isObject(state)) return undefined;
  const sorted = (value: unknown) => JSON.stringify(value, (_, each) => withSortedKeys(each));
  return sorted(
    Object.fromEntries(
      Object.entries(state).map(([name, part]) => [
        name,
        Array.isArray(part) ? part.map(sorted).sort() : part,
      ]),
    ),
  );
}

const withSortedKeys = (value: unknown) =>
  isObject(value) ? Object.fromEntries(sortedByKey(Object.entries(value))) : value;

const numberIn = (text: string | undefined, field: string): number | undefined => {
  const value = parseJson(text ?? "");
  return isObject(value) && typeof value[field] === "number" ? value[field] : undefined;
};

const SPILL_AFTER = 4096;

export type CacheState = "agrees" | "disagrees" | "none";

export class CacheCheck {
  /** Without a path, SQLite makes a temporary file and removes it. */
  private readonly db = openDatabase("", { timeout: 10_000 });
  private readonly saved = new Map<string, string>();
  /** Of the snapshot. */
  private readonly position: number = -1;
  private isUnreadable = false;
  private isOfThisHistory = false;
  private agrees = false;

  constructor(folder: string) {
    const { db } = this;
    try {
      // The folder may have been deleted since the ledger was opened.
      const cache = new Cache(folder);
      cache.close();
      db.exec(SCHEMA);
      db.prepare("ATTACH ? AS cache").run(cache.path);
      db.exec(COPY);
      this.saved = new Map(db.prepare<[], [string, string]>("SELECT * FROM saved").raw().all());
      this.position = numberIn(this.saved.get("snapshot"), "position") ?? -1;
    } catch (error) {
      this.isUnreadable = isCorruption(error);
      if (this.isUnreadable) return;
      db.close();
      throw error;
    }
  }

  /** Call after each record. It takes over the fold's unarchived entries. */
  follow(fold: Fold): void {
    const { unarchived } = fold.activity;
    const { position } = fold.head;
    if (position !== this.position && unarchived.size < SPILL_AFTER) return;
    if (position <= this.position) this.spill(fold);
    unarchived.clear();
    if (position === this.position) this.agrees = this.matches(fold);
  }

  /** Call with the fold at the head. */
  verdict({ authority }: Fold): CacheState {
    if (this.agrees) return "agrees";
    if (this.isUnreadable) return "disagrees";
    // Start-up discards a snapshot of history that a later, signed restore has given up.
    const restoredAt = numberIn(this.saved.get("authority"), "restoredAt") ?? Number.NaN;
    if (!this.isOfThisHistory && restoredAt < authority.restoredAt) return "none";
    const isEmpty = this.db.prepare("SELECT 1 FROM cached").get() === undefined;
    return this.saved.size === 0 && isEmpty ? "none" : "disagrees";
  }

  close(): void {
    this.db.close();
  }

  private spill({ activity }: Fold): void {
    const insert = this.db.prepare("INSERT INTO folded VALUES (?, ?)");
    this.db.transaction(() => {
      for (const [name, entry] of activity.unarchived) insert.run(name, JSON.stringify(entry));
    })();
  }

  private matches({ head, authority, activity }: Fold): boolean {
    const isSame = (name: string, text: string) =>
      this.saved.get(name) === text || normalForm(this.saved.get(name)) === normalForm(text);
    this.isOfThisHistory = this.saved.get("snapshot")?.includes(head.hash) === true;
    return (
      isSame("snapshot", JSON.stringify({ ...head, authority: authority.version })) &&
      isSame("authority", encodeAuthority(authority)) &&
      isSame("activity", encodeActivity(activity)) &&
      this.db.prepare(DIFFERENCES).pluck().get() === 0
    );
  }
}

/** The next start then folds the whole log, and so meets whatever is wrong with it. */
export function dropCaches(folder: string): void {
  // Handles of their own, so that those of an open ledger find out that they are stale.
  const cache = new Cache(folder);
  try {
    cache.drop();
  } catch (error) {
    if (!isCorruption(error)) throw error;
    cache.replace();
  } finally {
    cache.close();
  }
  const index = new AuditTables(folder);
  try {
    index.drop();
  } catch (error) {
    // Its next reader replaces a corrupt one.
    if (!isCorruption(error)) throw error;
  } finally {
    index.close();
  }
}
