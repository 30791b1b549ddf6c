/** A local snapshot and archive beside any store, shared by this machine's processes. */
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Statement } from "better-sqlite3";
import { Activity, type Archived } from "../domain/state/activity.js";
import { randomId, sha256 } from "./crypto.js";
import { FOLD_VERSION, Fold, type Head } from "./fold.js";
import { decodeActivity, decodeAuthority, encodeActivity, encodeAuthority } from "./snapshot.js";
import { type Connection, explained, openDatabase, sqliteCode } from "./sqlite.js";

const SCHEMA = `
  PRAGMA journal_mode = WAL;
  BEGIN IMMEDIATE;
  CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, note TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS states (name TEXT PRIMARY KEY, state TEXT NOT NULL, hash TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS archive (name TEXT PRIMARY KEY, entry TEXT NOT NULL) WITHOUT ROWID;
  PRAGMA user_version = 1;
  COMMIT;
`;

/** What the snapshot is of. The head's hash also names the ledger, since the chain leads to its root. */
interface Label extends Head {
  readonly authority: number;
}

/** The archive can no longer be relied on: the state must be loaded afresh. */
export class StaleCache extends Error {}

export const isCorruption = (error: unknown): boolean =>
  /^SQLITE_(CORRUPT|NOTADB)/.test(sqliteCode(error));

/** Opens a database of the cache folder, and replaces it if it is not one. */
export function openCacheDatabase(folder: string, name: string, schema: string): Connection {
  mkdirSync(join(folder, "cache"), { recursive: true, mode: 0o700 });
  const path = join(folder, "cache", `${name}.db`);
  const open = () => {
    const db = openDatabase(path, { timeout: 10_000 });
    try {
      db.exec("PRAGMA synchronous = NORMAL");
      if (db.pragma("user_version", { simple: true }) === 0) setUp(db, schema);
      return db;
    } catch (error) {
      db.close();
      throw explained(error);
    }
  };
  try {
    return open();
  } catch (error) {
    if (!isCorruption(error)) throw error;
    removeDatabase(path);
    return open();
  }
}

/** Two processes that both turn on the write-ahead log are not queued: one is told to retry. */
function setUp(db: Connection, schema: string): void {
  for (let attempt = 1; ; attempt++) {
    try {
      db.exec(schema);
      return;
    } catch (error) {
      if (!sqliteCode(error).startsWith("SQLITE_BUSY") || attempt === 1000) throw error;
    }
  }
}

export function removeDatabase(path: string): void {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
}

export class Cache {
  private db: Connection;
  private lookUp: Statement<[string, string], string | null> | undefined;
  /** Changes when the cache is emptied, so that a process which relied on it can tell. */
  private generation = "";
  /** The length of the snapshot's Activity, which is what saving it again will cost. */
  size = 0;

  constructor(private readonly folder: string) {
    this.db = this.open();
  }

  /** The snapshot, or an empty state if there is none that is whole. */
  load(): Fold {
    try {
      return this.db.transaction(() => this.readSnapshot())() ?? this.startAfresh(false);
    } catch (error) {
      if (error instanceof StaleCache) return this.drop();
      if (!isCorruption(error)) throw error;
      return this.replace();
    }
  }

  /** Forgets the snapshot and the archive, for every process. */
  drop(): Fold {
    return this.startAfresh(true);
  }

  /** False once another process has emptied it, as `verify` does when it finds damage. */
  get isIntact(): boolean {
    try {
      return this.select("") !== undefined;
    } catch (error) {
      if (isCorruption(error)) return false;
      throw error;
    }
  }

  /** Notes may speak of records that a restore has lost. */
  forgetNotes(): void {
    this.db.exec("DELETE FROM notes WHERE name NOT IN ('snapshot', 'generation')");
  }

  /** Whatever the fold has not archived yet is archived too, and leaves its memory. */
  save(fold: Fold): void {
    const { head, authority, activity } = fold;
    const write = this.db.transaction(() => {
      if (this.note("generation") !== this.generation) throw new StaleCache();
      const label = this.note<Label>("snapshot");
      if (label !== undefined && label.position >= head.position) return;
      if (label?.authority !== authority.version)
        this.putState("authority", encodeAuthority(authority));
      const text = encodeActivity(activity);
      this.size = text.length;
      this.putState("activity", text);
      const put = this.db.prepare("INSERT OR REPLACE INTO archive VALUES (?, ?)");
      for (const [name, entry] of activity.unarchived) put.run(name, JSON.stringify(entry));
      this.setNote("snapshot", { ...head, authority: authority.version } satisfies Label);
    });
    write.immediate();
    activity.unarchived.clear();
  }

  /** Small things that are worth remembering and safe to lose. */
  note<A>(name: string): A | undefined {
    const note = this.db
      .prepare<[string], string>("SELECT note FROM notes WHERE name = ?")
      .pluck()
      .get(name);
    return note === undefined ? undefined : JSON.parse(note);
  }

  setNote(name: string, note: unknown): void {
    if (note === undefined) this.db.prepare("DELETE FROM notes WHERE name = ?").run(name);
    else
      this.db.prepare("INSERT OR REPLACE INTO notes VALUES (?, ?)").run(name, JSON.stringify(note));
  }

  get path(): string {
    return this.db.name;
  }

  close(): void {
    this.db.close();
  }

  private open(): Connection {
    this.lookUp = undefined;
    return openCacheDatabase(this.folder, `state-${FOLD_VERSION}`, SCHEMA);
  }

  /** For a file that SQLite finds corrupt. */
  replace(): Fold {
    this.db.close();
    removeDatabase(this.path);
    this.db = this.open();
    return this.startAfresh(false);
  }

  private readSnapshot(): Fold | undefined {
    const label = this.note<Label>("snapshot");
    if (label === undefined) return undefined;
    const [authority, activity] = [this.state("authority"), this.state("activity")];
    this.generation = this.note("generation") ?? "";
    this.size = activity.length;
    const { position, hash, time } = label;
    return new Fold(
      { position, hash, time },
      decodeAuthority(authority),
      decodeActivity(activity, this.archive),
    );
  }

  private startAfresh(emptying: boolean): Fold {
    const start = this.db.transaction(() => {
      if (emptying) this.db.exec("DELETE FROM notes; DELETE FROM states; DELETE FROM archive");
      this.generation = this.note("generation") ?? randomId(8);
      this.setNote("generation", this.generation);
    });
    start.immediate();
    this.size = 0;
    return new Fold(undefined, undefined, new Activity(this.archive));
  }

  private state(name: string): string {
    const select = "SELECT state, hash FROM states WHERE name = ?";
    const row = this.db.prepare<[string], { state: string; hash: string }>(select).get(name);
    if (row === undefined || sha256(row.state) !== row.hash) throw new StaleCache();
    return row.state;
  }

  private putState(name: string, state: string): void {
    this.db
      .prepare("INSERT OR REPLACE INTO states VALUES (?, ?, ?)")
      .run(name, state, sha256(state));
  }

  /** The entry under a name, read together with the generation that vouches for it. */
  private select(name: string): string | null | undefined {
    this.lookUp ??= this.db
      .prepare<[string, string], string | null>(
        "SELECT (SELECT entry FROM archive WHERE name = ?) FROM notes WHERE name = 'generation' AND note = ?",
      )
      .pluck();
    return this.lookUp.get(name, `"${this.generation}"`);
  }

  private readonly archive = (name: string): Archived | undefined => {
    const entry = this.select(name);
    if (entry === undefined) throw new StaleCache();
    return entry === null ? undefined : JSON.parse(entry);
  };
}
