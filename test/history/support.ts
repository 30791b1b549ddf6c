import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { onTestFinished } from "vitest";
import { openProject } from "../../src/services/project/project.js";
import { unwrap } from "../../src/services/result.js";

export const READ = { agent: "clerk", action: "stock.read", resource: "books/1" };
export const MAIL = {
  agent: "clerk",
  action: "mail.send",
  args: { to: ["ana@example.com"], subject: "Your order", body: "It has shipped." },
};
export const refund = (order, amount = 10) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order, amount, currency: "EUR" },
});

export const positionsOf = ({ entries }) => entries.map(({ position }) => position);
export const sentencesOf = ({ entries }) => entries.flatMap(({ summary }) => summary);
export const headOf = async (ledger) => (await ledger.log({ limit: 1 })).head;
export const numberIn = (id) => Number(id.split("-")[1]);

/** The layer under the library, for tests that watch the store. */
export async function logOf({ dir, home }, clock) {
  const { log } = await unwrap(openProject({ dir, home, clock }));
  onTestFinished(() => log.close());
  return log;
}

const filesIn = ({ home }, pattern) =>
  readdirSync(home, { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => join(home, name));

export const indexFiles = (place) => filesIn(place, /cache.audit-[^/]*\.db$/);

export function removeIndex(place) {
  for (const file of filesIn(place, /cache.audit-/)) rmSync(file);
}

export function runSql(path, sql) {
  const db = new Database(path);
  db.exec(sql);
  db.close();
}

export const tamper = (place, sql) => runSql(filesIn(place, /^(?!.*cache.).*\.db$/)[0], sql);

/** Adds so many refusals, each a record. */
export async function addRefusals(ledger, count) {
  for (let done = 0; done < count; done += 1000) {
    const calls = Array.from({ length: Math.min(1000, count - done) }, () =>
      ledger.authorize({ agent: "scout", action: "mail.send" }),
    );
    await Promise.all(calls);
  }
}
