/** A seeded history, and what someone who can write the store could do to it. */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { signingKey } from "../../src/ledger/crypto.js";
import { exportLine } from "../../src/ledger/integrity/export-line.js";
import { readEntry } from "../../src/ledger/record.js";
import { signStatement } from "../../src/ledger/statement.js";
import { verify, verifyExport } from "../../src/services/integrity/verify.js";
import { openProject } from "../../src/services/project/project.js";
import { unwrap } from "../../src/services/result.js";
import { manualClock, openCompany } from "../support/company.js";

export const sha256 = (text) => createHash("sha256").update(text).digest("hex");

export const read = (key) => ({ agent: "clerk", action: "stock.read", resource: "books/1", key });

export const mail = (body) => ({
  agent: "clerk",
  action: "mail.send",
  args: { to: ["ana@reader.example"], subject: "Your order", body },
});

export const refund = (order) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order, amount: 90, currency: "EUR" },
});

export const folderOf = ({ home }) => join(home, "ledgers", readdirSync(join(home, "ledgers"))[0]);

export function withDatabase(path, use) {
  const db = new Database(path);
  try {
    return use(db);
  } finally {
    db.close();
  }
}

export const inStore = (place, use) => withDatabase(join(folderOf(place), "ledger.db"), use);

export const recordsOf = (place) =>
  inStore(place, (db) => db.prepare("SELECT record FROM records ORDER BY position").pluck().all());

export const storeRecords = (place, texts) =>
  inStore(place, (db) => {
    db.pragma("synchronous = OFF");
    const insert = db.prepare("INSERT INTO records VALUES (?, ?)");
    db.transaction(() => {
      db.exec("DELETE FROM records");
      for (const [position, text] of texts.entries()) insert.run(position, text);
    })();
  });

export async function withLog(place, use) {
  const { log } = await unwrap(
    openProject({ dir: place.dir, home: place.home, clock: place.clock }),
  );
  try {
    return await use(log);
  } finally {
    await log.close();
  }
}

export const verifyLedger = (place, options) =>
  withLog(place, (log) => unwrap(verify(log, options)));

/** An export whose stated hashes and readings all match these records. */
export const exportOf = (texts) =>
  texts.map((text) => {
    try {
      return JSON.stringify(exportLine(text, readEntry(text, JSON.parse(text).position)));
    } catch {
      return JSON.stringify({ hash: sha256(text), record: text });
    }
  });

export const verifyLines = (lines, options) =>
  unwrap(verifyExport([Buffer.from(lines.join("\n"))], options));

export const verifyRecords = (texts, options) => verifyLines(exportOf(texts), options);

export function statementIn(record) {
  const signed = record.events.find(({ type }) => type === "signed");
  return signed && JSON.parse(signed.statement);
}

export const changesAuthority = (record) =>
  record.events[0]?.type === "mandate_suspended" ||
  /^(init|apply|invite|enrol|revoke|revoke_key|stop|resume|recover)$/.test(
    statementIn(record)?.type,
  );

/** Makes every unsigned field fit again: positions, times, Authority and hashes. */
export function rechained(records) {
  const texts = [];
  let [authority, time] = [0, 0];
  for (const [position, record] of records.entries()) {
    const previous = position === 0 ? "0".repeat(64) : sha256(texts.at(-1));
    time = statementIn(record)?.type === "recover" ? record.time : Math.max(time, record.time);
    texts.push(JSON.stringify({ ...record, position, time, previous, authority }));
    if (changesAuthority(record)) authority = position;
  }
  return texts;
}

/** A record with these events, dated as the one that it will follow. */
export const recordAfter = ({ payload: _, ...before }, actor, events) => ({
  ...before,
  actor,
  events,
});

export const signedAfter = (before, { person, key, ledger }, draft) =>
  recordAfter(before, `person:${person}`, [signStatement(draft, ledger, key, before.time).signed]);

/** By person: what signs a statement. */
export function signersOf(place) {
  const folder = folderOf(place);
  const ledger = readdirSync(join(place.home, "ledgers"))[0];
  return Object.fromEntries(
    readdirSync(join(folder, "keys")).map((name) => {
      const { person, seed } = JSON.parse(readFileSync(join(folder, "keys", name), "utf8"));
      return [person, { person, ledger, key: signingKey(seed) }];
    }),
  );
}

const STEPS = [
  async ({ ledger }, label) => {
    const { operationId } = await ledger.authorize(read(label));
    await ledger.finish(operationId, { status: "succeeded", result: { count: 3 } });
  },
  ({ ledger }) => ledger.authorize({ agent: "scout", action: "mail.send" }),
  async ({ ledger, tom }, label) => {
    await tom.approve((await ledger.authorize(refund(label))).requestId);
    await ledger.authorize(refund(label));
  },
  async ({ admin }) => {
    await admin.stop("scout", "a drill");
    await admin.resume("scout", "the drill is over");
  },
];

/** Ines is the admin, and Tom has a key. It ends with a revocation and some work after it. */
export async function seededCompany(seed = 5, steps = 8) {
  const clock = manualClock();
  const company = await openCompany({ clock });
  const cast = { ...company, clock, tom: await company.enrol("tom") };
  const indexes = STEPS.map((_, index) => index);
  const order = fc.sample(fc.shuffledSubarray(indexes, { minLength: indexes.length }), {
    seed,
    numRuns: steps / STEPS.length,
  });
  for (const [label, step] of order.flat().entries()) {
    clock.advance(1000);
    await STEPS[step](cast, `step-${label}`);
  }
  await cast.admin.revoke("clerk-daily/mail");
  await STEPS[0](cast, "last");
  await cast.ledger.close();
  return cast;
}
