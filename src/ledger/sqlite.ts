import Database from "better-sqlite3";

export type Connection = Database.Database;

export const openDatabase = (path: string, options: Database.Options): Connection =>
  new Database(path, options);

export const sqliteCode = (error: unknown): string =>
  error instanceof Database.SqliteError ? error.code : "";

/** SQLite calls it an I/O error when the file that it shares between processes cannot grow. */
export const explained = (error: unknown): unknown =>
  sqliteCode(error) === "SQLITE_IOERR_SHMSIZE" ? new Error("the disk is full") : error;
