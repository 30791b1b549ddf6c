import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import * as E from "fp-ts/lib/Either.js";
import { describe, expect, test } from "vitest";
import { readCall } from "../../src/domain/gate/call.js";
import { FOLD_VERSION, Fold } from "../../src/ledger/fold.js";
import { encodeActivity, encodeAuthority } from "../../src/ledger/snapshot.js";
import { MAX_APPEND_BYTES } from "../../src/ledger/store.js";
import { authorize } from "../../src/services/operations/gate.js";
import { openLog } from "../../src/services/project/project.js";
import { manualClock, openCompany } from "../support/company.js";

const folderOf = ({ home }) => join(home, "ledgers", readdirSync(join(home, "ledgers"))[0]);
const update = (number) => ({
  agent: "clerk",
  action: "stock.update",
  args: { isbn: `${number}`, count: number },
  key: `k${number}`,
});

function withDatabase(path, use) {
  const db = new Database(path);
  try {
    return use(db);
  } finally {
    db.close();
  }
}

const recordsOf = (company) =>
  withDatabase(join(folderOf(company), "ledger.db"), (db) =>
    db.prepare("SELECT record FROM records ORDER BY position").pluck().all(),
  );

const cacheOf = (company) => join(folderOf(company), "cache", `state-${FOLD_VERSION}.db`);

const stateOf = ({ authority, activity }) => ({
  authority: JSON.parse(encodeAuthority(authority)),
  activity: JSON.parse(encodeActivity(activity)),
});

async function traffic(ledger, clock, from, count) {
  for (let number = from; number < from + count; number++) {
    clock.advance(40_000);
    const { operationId } = await ledger.authorize(update(number));
    if (number % 7 > 0)
      await ledger.finish(operationId, {
        status: number % 5 ? "succeeded" : "failed",
        noEffect: number % 10 === 0,
      });
    if (number % 20 === 0)
      await ledger.authorize({
        agent: "clerk",
        action: "stock.delete",
        resource: `books/${number}`,
      });
  }
}

/** A closed ledger with a snapshot, and a tail after it. */
async function withHistory() {
  const clock = manualClock();
  const company = await openCompany({ clock });
  await traffic(company.ledger, clock, 0, 102);
  await company.ledger.close();
  const later = await company.reopen();
  await (await later.signAs("ines")).revoke("scout-research/look");
  await traffic(later, clock, 102, 3);
  await later.close();
  return { ...company, clock };
}

test("state rebuilt from position 0 equals state from snapshot plus tail", async () => {
  const company = await withHistory();
  const records = recordsOf(company);
  const rebuilt = new Fold();
  for (const record of records) rebuilt.read(record);

  const log = await openLog(folderOf(company), company.clock);
  const { position } = log.cache.note("snapshot");
  const names = [...rebuilt.activity.unarchived].map(([name]) => name);
  const loaded = await log.query((head) =>
    E.right({ ...stateOf(head), keys: names.map((name) => head.activity.archived(name)) }),
  );
  await log.close();

  expect(position).toBeGreaterThan(100);
  expect(position).toBeLessThan(records.length - 5);
  expect(names).toHaveLength(105);
  expect(loaded.right).toEqual({
    ...stateOf(rebuilt),
    keys: [...rebuilt.activity.unarchived.values()],
  });
});

describe("the cache", () => {
  test.each([
    ["deleted", (company) => rmSync(join(folderOf(company), "cache"), { recursive: true })],
    ["not a database", (company) => writeFileSync(cacheOf(company), "x".repeat(9000))],
    [
      "edited",
      (company) =>
        withDatabase(cacheOf(company), (db) =>
          db.exec("UPDATE states SET state = replace(state, 'books/*', '**')"),
        ),
    ],
    [
      "of another history",
      (company) =>
        withDatabase(cacheOf(company), (db) =>
          db.exec(
            `UPDATE notes SET note = json_set(note, '$.hash', 'x') WHERE name = 'snapshot'; DELETE FROM archive`,
          ),
        ),
    ],
  ])("loses nothing when it is %s", async (_, harm) => {
    const company = await withHistory();
    harm(company);
    const ledger = await company.reopen();
    expect(await ledger.authorize(update(1))).toMatchObject({ reason: "already_done" });
    expect(
      await ledger.authorize({ agent: "clerk", action: "stock.read", resource: "payroll" }),
    ).toMatchObject({ verdict: "block" });
    expect(await ledger.authorize(update(900))).toMatchObject({ verdict: "allow" });
  });

  test("emptied under a running process does not make it forget a key", async () => {
    const company = await withHistory();
    const ledger = await company.reopen();
    await ledger.view();
    withDatabase(cacheOf(company), (db) =>
      db.exec("DELETE FROM notes; DELETE FROM states; DELETE FROM archive"),
    );
    expect(await ledger.authorize(update(1))).toMatchObject({ reason: "already_done" });
  });
});

test("a damaged log blocks the gate, and gives no view", async () => {
  const company = await openCompany({ clock: Date.now });
  await company.ledger.close();
  withDatabase(join(folderOf(company), "ledger.db"), (db) =>
    db.exec("UPDATE records SET record = replace(record, 'books/*', '**') WHERE position = 1"),
  );
  const ledger = await company.reopen();
  expect(await ledger.authorize(update(1))).toMatchObject({
    verdict: "block",
    reason: "ledger_fault",
  });
  await expect(ledger.view()).rejects.toMatchObject({ code: "ledger_fault" });
  expect(await company.cli("check", "clerk", "stock.read", "payroll", "--json")).toMatchObject({
    exit: 3,
    json: { reason: "ledger_fault" },
  });
});

test("callers that arrive together share a commit, and each sees those before it", async () => {
  const company = await openCompany({ clock: manualClock() });
  const log = await openLog(folderOf(company), manualClock());
  const sizes = [];
  const append = log.store.append.bind(log.store);
  log.store.append = (expected, records, payloads) => {
    sizes.push(records.length);
    return append(expected, records, payloads);
  };
  const decisions = await Promise.all(
    Array.from({ length: 64 }, (_, number) => authorize(log, readCall(update(number >> 1)).right)),
  );
  await log.close();
  expect(sizes).toEqual([64]);
  expect(decisions.map(({ reason }) => reason)).toEqual(
    Array.from({ length: 32 }, () => ["granted", "in_progress"]).flat(),
  );
});

test("a view keeps its Authority, but its mandates still end", async () => {
  const clock = manualClock();
  const { ledger, admin } = await openCompany({ clock });
  const view = await ledger.view();
  const publish = { agent: "scribe", action: "review.publish", resource: "reviews/picks/1" };
  await admin.revoke("scribe-reviews");
  view.grants("scribe")[0].resource.push("**");
  expect(view.check(publish).verdict).toBe("allow");
  expect(view.grants("scribe")[0].resource).toEqual(["drafts/**"]);
  expect((await ledger.view()).check(publish).reason).toBe("revoked");
  clock.advance(100 * 365 * 86_400_000);
  expect(JSON.parse(JSON.stringify(view.check(publish)))).toMatchObject({
    reason: "expired",
    message: expect.stringContaining("ended"),
  });
});

test("a policy of 100,000 grants applies, in records under the limit", async () => {
  const numbers = (count) => Array.from({ length: count }, (_, number) => number);
  const grants = (agent) =>
    numbers(50).map(
      (number) => `      g${number}: { allow: doc.read, resource: "é😀/${agent}/${number}/*" }`,
    );
  const policy = [
    "people: { ines: { admin: true } }\nactions: { doc.read: { risk: R0 } }\nagents:",
    ...numbers(2000).map((agent) => `  a${agent}: { owner: ines }`),
    "mandates:",
    ...numbers(2000).flatMap((agent) => [
      `  m${agent}:\n    agent: a${agent}\n    grants:`,
      ...grants(agent),
    ]),
  ].join("\n");
  const company = await openCompany({ policy });
  const sizes = recordsOf(company).map((record) => Buffer.byteLength(record));
  expect(sizes.length).toBeGreaterThan(20);
  expect(Math.max(...sizes)).toBeLessThan(MAX_APPEND_BYTES);

  await company.ledger.close();
  rmSync(join(folderOf(company), "cache"), { recursive: true });
  const view = await (await company.reopen()).view();
  expect(
    view.check({ agent: "a1999", action: "doc.read", resource: "é😀/1999/49/x" }),
  ).toMatchObject({ grant: "m1999/g49", verdict: "allow" });
  expect(
    view.check({ agent: "a1998", action: "doc.read", resource: "é😀/1999/49/x" }).verdict,
  ).toBe("block");
});
