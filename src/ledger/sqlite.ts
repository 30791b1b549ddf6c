import Database from "better-sqlite3";

export type Connection = Database.Database;

export const openDatabase = (path: string, options: Database.Options): Connection =>
  new Database(path, options);

export const sqliteCode = (error: unknown): string =>
  error instanceof Database.SqliteError ? error.code : "";
