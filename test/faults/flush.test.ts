import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../src/ledger/stores/open.js";
import { temporaryPlace } from "../support/company.js";

const FULL = 2;

// A kill spares whatever the system has been handed, so no kill shows that a flush is missing.
test("SQLite flushes each commit, in a new store and in one that is opened again", async () => {
  const url = `sqlite:${join(temporaryPlace().dir, "ledger.db")}`;
  const prepare = vi.spyOn(Database.prototype, "prepare");
  onTestFinished(() => prepare.mockRestore());

  for (const [position, create] of [true, false].entries()) {
    const store = await openStore(url, create);
    onTestFinished(() => store.close());
    expect(await store.append(position, ["a record"], [])).toBe(true);

    const connection = prepare.mock.contexts.at(-1);
    expect(connection.pragma("synchronous", { simple: true })).toBe(FULL);
  }
});
