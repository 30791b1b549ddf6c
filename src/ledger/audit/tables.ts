/** The audit index on disk. Whatever it holds follows from the chain alone, whoever wrote it. */
import type Database from "better-sqlite3";
import type { Entry } from "../../domain/entry.js";
import { entryOf } from "../../domain/memo.js";
import {
  type Authority,
  type AuthorityDraft,
  emptyAuthority,
  evolveAuthority,
} from "../../domain/state/authority.js";
import { openCacheDatabase, removeDatabase, StaleCache } from "../cache.js";
import { sha256 } from "../crypto.js";
import { FOLD_VERSION } from "../fold.js";
import { decodeAuthority } from "../snapshot.js";
import type { Connection } from "../sqlite.js";
import { type Bitmap, BLOCK, blockOf, extended, intersect, marked, unionOf } from "./postings.js";
import { EMPTY_LABEL, type Label, type Segment, sealOf, type TextKind } from "./segment.js";

/** Raised whenever the same records would be indexed differently. */
const INDEX_VERSION = 2;

const TABLES = {
  records: "(position INTEGER PRIMARY KEY, time INTEGER, version INTEGER, seal TEXT)",
  links: "(subject, repeat, position, PRIMARY KEY (subject, repeat, position)) WITHOUT ROWID",
  identities: "(agent, file, position, PRIMARY KEY (agent, file, position)) WITHOUT ROWID",
  postings: "(topic TEXT, block INTEGER, seal TEXT, positions BLOB, PRIMARY KEY (topic, block))",
  texts: "(kind TEXT, position INTEGER, hash TEXT, text TEXT, PRIMARY KEY (kind, position))",
};

const SCHEMA = `
  PRAGMA journal_mode = WAL;
  BEGIN IMMEDIATE;
  ${Object.entries(TABLES)
    .map(([name, columns]) => `CREATE TABLE IF NOT EXISTS ${name} ${columns};`)
    .join("\n")}
  PRAGMA user_version = 1;
  COMMIT;
`;

/** Both ends are included. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

/** A record is sought if it has, of every group, at least one topic. */
export type Sought = readonly (readonly string[])[];

interface RecordRow {
  readonly time: number;
  /** The position of the last change of Authority, this record included. */
  readonly version: number;
  readonly seal: string;
}

interface TextRow {
  readonly text: string;
  readonly hash: string;
}

interface PostingRow {
  readonly seal: string;
  readonly positions: Buffer;
}

const sealOfSet = (set: Buffer): string => sealOf(sha256(set.toString("base64")));

function intact(row: TextRow | undefined): string {
  if (row === undefined || sha256(row.text) !== row.hash) throw new StaleCache();
  return row.text;
}

export class AuditTables {
  private readonly db: Connection;
  private readonly statements = new Map<string, Database.Statement>();

  constructor(folder: string) {
    this.db = openCacheDatabase(folder, `audit-${INDEX_VERSION}-${FOLD_VERSION}`, SCHEMA);
  }

  /** Runs reads that must all see the same index. */
  atOnce<A>(read: () => A): A {
    return this.db.transaction(read)();
  }

  label(): Label {
    const row = this.textUpTo("label", 0);
    return row === undefined ? EMPTY_LABEL : JSON.parse(intact(row));
  }

  activity(): string {
    return intact(this.textUpTo("activity", 0));
  }

  record(position: number): RecordRow {
    const row = this.sql("SELECT time, version, seal FROM records WHERE position = ?").get(
      position,
    );
    if (row === undefined) throw new StaleCache();
    return row as RecordRow;
  }

  /** Authority as the record at this position left it. */
  authorityAt(position: number): Authority {
    if (position < 0) return emptyAuthority();
    const { version } = this.record(position);
    const draft = decodeAuthority(intact(this.textUpTo("snapshot", version))) as AuthorityDraft;
    for (const entry of this.changes({ from: draft.version + 1, to: version })) {
      if (entry.authority !== draft.version) throw new StaleCache();
      for (const event of entry.events) evolveAuthority(draft, event, entry);
    }
    if (draft.version !== version) throw new StaleCache();
    return draft;
  }

  /** The records that changed Authority, as the fold accepted them. */
  changes({ from, to }: Span): Entry[] {
    const rows = this.sql(
      "SELECT text, hash FROM texts WHERE kind = 'change' AND position BETWEEN ? AND ? ORDER BY position",
    ).all(from, to) as TextRow[];
    return rows.map((row) => JSON.parse(intact(row)));
  }

  /** The later records of an operation or request: its own steps, or the calls refused over it. */
  linked(subject: number, kind: "steps" | "repeats", upTo: number): number[] {
    return this.column(
      "SELECT position FROM links WHERE subject = ? AND repeat = ? AND position <= ? ORDER BY position",
      [subject, kind === "repeats" ? 1 : 0, upTo],
    );
  }

  /** For each file, the last record that wrote or removed the agent's identity. */
  identities(agent: string, upTo: number): number[] {
    return this.column(
      "SELECT max(position) FROM identities WHERE agent = ? AND position <= ? GROUP BY file ORDER BY 1",
      [agent, upTo],
    );
  }

  hasTopic(topic: string): boolean {
    return this.column("SELECT 1 FROM postings WHERE topic = ? LIMIT 1", [topic]).length > 0;
  }

  /** The names in the topics of one kind. */
  names(kind: string): string[] {
    const select = "SELECT DISTINCT topic FROM postings WHERE topic > ? AND topic < ?";
    return this.column<string>(select, [`${kind} `, `${kind}!`]).map((topic) =>
      topic.slice(kind.length + 1),
    );
  }

  /** The positions of the sought records, from either end of the span. */
  *find(sought: Sought, { from, to }: Span, isForward: boolean): Generator<number> {
    if (from > to) return;
    const [low, high] = [blockOf(from), blockOf(to)];
    for (let count = 0; count <= high - low; count++) {
      const block = isForward ? low + count : high - count;
      const bitmap = this.bitmapOf(sought, block);
      if (bitmap === undefined) continue;
      const [first, last] = [Math.max(from, block * BLOCK), Math.min(to, (block + 1) * BLOCK - 1)];
      yield* isForward ? marked(bitmap, first, last) : marked(bitmap, last, first);
    }
  }

  /** False if another process has changed the index since the segment began. */
  append(segment: Segment): boolean {
    const write = this.db.transaction(() => {
      if (this.label().hash !== segment.base.hash) return false;
      this.insert("records", segment.records);
      this.insert("links", segment.links);
      this.insert("identities", segment.identities);
      const { block } = segment;
      const put = this.sql("INSERT OR REPLACE INTO postings VALUES (?, ?, ?, ?)");
      const isNew = segment.base.position < block * BLOCK;
      for (const [topic, positions] of segment.postings) {
        const set = extended(isNew ? undefined : this.posted(topic, block), positions);
        put.run(topic, block, sealOfSet(set), set);
      }
      const texts = segment.texts.map(([kind, at, text]) => [kind, at, sha256(text), text]);
      this.insert("texts", texts);
      return true;
    });
    return write.immediate();
  }

  /** Empties it for every process. */
  drop(): void {
    const deletions = Object.keys(TABLES).map((name) => `DELETE FROM ${name};`);
    this.db.transaction(() => this.db.exec(deletions.join(""))).immediate();
  }

  /** For a file that SQLite finds corrupt. */
  remove(): void {
    this.close();
    removeDatabase(this.db.name);
  }

  close(): void {
    this.db.close();
  }

  private bitmapOf(sought: Sought, block: number): Bitmap | undefined {
    const groups = sought.map((topics) =>
      topics.flatMap((topic) => this.posted(topic, block) ?? []),
    );
    return groups.some((sets) => sets.length === 0)
      ? undefined
      : groups.map(unionOf).reduce(intersect);
  }

  private posted(topic: string, block: number): Buffer | undefined {
    const select = "SELECT seal, positions FROM postings WHERE topic = ? AND block = ?";
    const row = this.sql(select).get(topic, block) as PostingRow | undefined;
    if (row !== undefined && sealOfSet(row.positions) !== row.seal) throw new StaleCache();
    return row?.positions;
  }

  private textUpTo(kind: TextKind, position: number): TextRow | undefined {
    return this.sql(
      "SELECT text, hash FROM texts WHERE kind = ? AND position <= ? ORDER BY position DESC LIMIT 1",
    ).get(kind, position) as TextRow | undefined;
  }

  private insert(table: keyof typeof TABLES, rows: readonly (readonly unknown[])[]): void {
    const places = rows[0]?.map(() => "?");
    if (places === undefined) return;
    const statement = this.sql(`INSERT OR REPLACE INTO ${table} VALUES (${places.join(", ")})`);
    for (const row of rows) statement.run(...row);
  }

  private column<A = number>(select: string, values: readonly unknown[]): A[] {
    return this.sql(select)
      .pluck()
      .all(...values) as A[];
  }

  private sql(text: string): Database.Statement {
    return entryOf(this.statements, text, () => this.db.prepare(text));
  }
}
