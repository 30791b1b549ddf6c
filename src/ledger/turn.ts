/** A lock between processes. It is SQLite's, so the system frees it the moment its holder dies. */
import { setTimeout as sleep } from "node:timers/promises";
import { openDatabase, sqliteCode } from "./sqlite.js";

const PATIENCE = 45_000;

/** Resolves to the function that ends the turn. The file stays empty, so a full disk is no bar. */
export async function takeTurn(path: string): Promise<() => void> {
  const db = openDatabase(`${path}.turn`, { timeout: 0 });
  const deadline = performance.now() + PATIENCE;
  try {
    do {
      try {
        db.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
        return () => void db.close();
      } catch (error) {
        if (!sqliteCode(error).startsWith("SQLITE_BUSY")) throw error;
      }
      await sleep(10);
    } while (performance.now() < deadline);
    throw new Error(`Another process has held ${db.name} for ${PATIENCE / 1000} seconds.`);
  } catch (error) {
    db.close();
    throw error;
  }
}
