import { chmodSync, existsSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { COPY_MARK } from "../copy-mark.js";
import { type Connection, explained, openDatabase, sqliteCode } from "../sqlite.js";
import type { Payload, PayloadRef, Slot, Store } from "../store.js";

/** With `create`, whatever the log needs in the database is set up first. */
export type Access = "read" | "write" | "create";

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS records (position INTEGER PRIMARY KEY, record TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS payloads (position INTEGER PRIMARY KEY, payload TEXT);
`;

/** Made by the first swap, so that a ledger that is never served does not pay for it at each start. */
const SLOTS = `CREATE TABLE IF NOT EXISTS slots
  (name TEXT PRIMARY KEY, version INTEGER NOT NULL, text TEXT NOT NULL) WITHOUT ROWID`;

const USE_WAL = "PRAGMA journal_mode = WAL";

const LOCK_PATIENCE = 10_000;
const ROWS_AT_ONCE = 16;
const POLL_INTERVAL = 50;

/**
 * Waits for a lock without blocking the event loop, and at an even pace: SQLite's own back-off
 * lets a newcomer overtake a process that has waited longest.
 */
async function whenFree<A>(attempt: () => A): Promise<A> {
  let deadline: number | undefined;
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      deadline ??= performance.now() + LOCK_PATIENCE;
      if (!sqliteCode(error).startsWith("SQLITE_BUSY") || performance.now() > deadline) throw error;
    }
    await sleep(1);
  }
}

const prepare = (db: Connection) => ({
  begin: db.prepare("BEGIN IMMEDIATE"),
  commit: db.prepare("COMMIT"),
  rollback: db.prepare("ROLLBACK"),
  length: db.prepare<[], number>("SELECT coalesce(max(position) + 1, 0) FROM records").pluck(),
  insert: db.prepare<[number, string]>("INSERT INTO records VALUES (?, ?)"),
  insertSeveral: db.prepare(`INSERT INTO records VALUES ${Array(ROWS_AT_ONCE).fill("(?, ?)")}`),
  read: db
    .prepare<[number, number], string>(
      "SELECT record FROM records WHERE position >= ? ORDER BY position LIMIT ?",
    )
    .pluck(),
  insertPayload: db.prepare<[number, string]>("INSERT OR REPLACE INTO payloads VALUES (?, ?)"),
  readPayload: db
    .prepare<[number], string | null>("SELECT payload FROM payloads WHERE position = ?")
    .pluck(),
  // Deleting rows would move their neighbours between pages, and leave copies of those behind.
  erasePayload: db.prepare<[number]>(
    "UPDATE payloads SET payload = NULL WHERE position = ? AND payload IS NOT NULL",
  ),
});

class SqliteStore implements Store {
  private readonly sql;

  constructor(private readonly db: Connection) {
    this.sql = prepare(db);
  }

  async append(expected: number, records: readonly string[], payloads: readonly Payload[]) {
    const { sql } = this;
    // Outside a commit it may be a backup, which stays as it is until there is something to add.
    if (!this.db.inTransaction) await whenFree(() => this.db.exec(`${USE_WAL}; BEGIN IMMEDIATE`));
    try {
      if (sql.length.get() !== expected) return false;
      this.insert(expected, records);
      for (const payload of payloads) sql.insertPayload.run(payload.position, payload.text);
      sql.commit.run();
      return true;
    } finally {
      this.release();
    }
  }

  read(from: number, limit: number) {
    return whenFree(() => this.sql.read.all(from, limit));
  }

  readPayload({ position }: PayloadRef) {
    return whenFree(() => this.sql.readPayload.get(position) ?? undefined);
  }

  async erasePayloads(refs: readonly PayloadRef[]) {
    const { db, sql } = this;
    const erase = db.transaction(() =>
      refs.reduce((count, { position }) => count + sql.erasePayload.run(position).changes, 0),
    );
    const count = await this.alone(erase.immediate);
    // The write-ahead log still holds the old pages until it is emptied.
    const deadline = performance.now() + LOCK_PATIENCE;
    while (db.inTransaction || db.pragma("wal_checkpoint(TRUNCATE)", { simple: true }) !== 0) {
      if (performance.now() > deadline)
        throw new Error("Another process is keeping the log in use.");
      await sleep(1);
    }
    return count;
  }

  readSlots(names: readonly string[]) {
    return whenFree(() => this.slotsNamed(names));
  }

  swapSlot(name: string, version: number, text: string) {
    const { db } = this;
    const swap = db.transaction(() => {
      if ((this.slotsNamed([name])[0]?.version ?? 0) !== version) return false;
      db.exec(SLOTS)
        .prepare("REPLACE INTO slots VALUES (?, ?, ?)")
        .run(name, version + 1, text);
      return true;
    });
    return this.alone(swap.immediate);
  }

  async exclusively<A>(work: () => Promise<A>) {
    await whenFree(() => this.sql.begin.run());
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  changed(limit: number) {
    return sleep(Math.min(limit, POLL_INTERVAL));
  }

  /** A copy is left as one file, since a write-ahead log cannot be read on read-only storage. */
  async close() {
    const { db, sql } = this;
    try {
      if (db.open && !db.readonly && sql.readPayload.get(COPY_MARK.position))
        db.exec("PRAGMA journal_mode = DELETE");
    } catch (error) {
      // It is damaged, which its reader has said, or in use, and the last to close it does this.
      if (!/^SQLITE_(BUSY|CORRUPT|NOTADB)/.test(sqliteCode(error))) throw error;
    } finally {
      db.close();
    }
  }

  /** Inside this process's own commit, the change would be rolled back with it. */
  private async alone<A>(change: () => A): Promise<A> {
    for (;;) {
      const done = await whenFree(() => (this.db.inTransaction ? undefined : { answer: change() }));
      if (done) return done.answer;
      await sleep(1);
    }
  }

  private slotsNamed(names: readonly string[]): (Slot | undefined)[] {
    const { db } = this;
    const read = db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'slots'").get()
      ? db.prepare<[string], Slot>("SELECT version, text FROM slots WHERE name = ?")
      : undefined;
    return names.map((name) => read?.get(name));
  }

  private insert(first: number, records: readonly string[]): void {
    const values: (number | string)[] = [];
    const rest = records.length - (records.length % ROWS_AT_ONCE);
    for (const [index, record] of records.entries()) {
      if (index >= rest) this.sql.insert.run(first + index, record);
      else if (values.push(first + index, record) === 2 * ROWS_AT_ONCE)
        this.sql.insertSeveral.run(values.splice(0));
    }
  }

  private release(): void {
    if (this.db.inTransaction) this.sql.rollback.run();
  }
}

/** SQLite gives its side files the same mode. */
function makePrivate(path: string): void {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined && !existsSync(dirname(path)))
    throw new Error("its folder does not exist");
  if (size === undefined) writeFileSync(path, "", { mode: 0o600, flag: "a" });
  else if (size === 0) chmodSync(path, 0o600);
}

function setUp(db: Connection): void {
  const tables = "FROM sqlite_schema WHERE tbl_name <> 'slots'";
  const others = `SELECT 1 ${tables} AND tbl_name NOT IN ('records', 'payloads')`;
  if (db.prepare(others).get()) throw new Error("it is a database of something else");
  if (db.prepare(`SELECT count(*) ${tables}`).pluck().get() !== 2)
    db.exec(`PRAGMA page_size = 8192; ${USE_WAL}; ${SCHEMA}`);
}

export async function openSqliteStore(path: string, access: Access): Promise<Store> {
  const create = access === "create";
  if (create) makePrivate(path);
  const db = openDatabase(path, {
    timeout: 0,
    fileMustExist: !create,
    readonly: access === "read",
  });
  try {
    return await whenFree(() => {
      // A short write-ahead log is soon written over, and that flushes faster than one that grows.
      db.exec(
        "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 200",
      );
      if (create) setUp(db);
      const store = new SqliteStore(db);
      // It may be a backup that was put in the ledger's place.
      if (access === "write") db.exec(USE_WAL);
      return store;
    });
  } catch (error) {
    db.close();
    throw explained(error);
  }
}
