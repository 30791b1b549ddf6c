/** Names and values that a replay must remember, in a temporary database once there are many. */
import { Activity } from "../../domain/state/activity.js";
import { type Connection, openDatabase } from "../../ledger/sqlite.js";
import type { Scratch } from "../../projections/replay/trial.js";

const IN_MEMORY = 8192;

class DiskScratch implements Scratch {
  /** Its used keys and per-run spending are moved here by `relieve`. */
  readonly activity = new Activity((name) => this.get(name));
  private readonly recent = new Map<string, unknown>();
  private db: Connection | undefined;
  private lookUp: ((name: string) => string | undefined) | undefined;

  get<A>(name: string): A | undefined {
    if (this.recent.has(name)) return this.recent.get(name) as A;
    const text = this.lookUp?.(name);
    return text === undefined ? undefined : JSON.parse(text);
  }

  set(name: string, value: unknown): void {
    this.recent.set(name, value);
  }

  relieve(): void {
    const { unarchived } = this.activity;
    if (this.recent.size + unarchived.size < IN_MEMORY) return;
    const db = this.db ?? this.open();
    const put = db.prepare("INSERT OR REPLACE INTO scratch VALUES (?, ?)");
    db.transaction(() => {
      for (const [name, value] of [...this.recent, ...unarchived])
        put.run(name, JSON.stringify(value));
    })();
    this.recent.clear();
    unarchived.clear();
  }

  close(): void {
    this.db?.close();
  }

  /** SQLite keeps a database without a name in a file that no other process can open. */
  private open(): Connection {
    const db = openDatabase("", {});
    db.exec("CREATE TABLE scratch (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID");
    const select = db.prepare<[string], string>("SELECT value FROM scratch WHERE name = ?").pluck();
    this.lookUp = (name) => select.get(name);
    this.db = db;
    return db;
  }
}

export async function withScratch<A>(work: (scratch: DiskScratch) => Promise<A>): Promise<A> {
  const scratch = new DiskScratch();
  try {
    return await work(scratch);
  } finally {
    scratch.close();
  }
}
