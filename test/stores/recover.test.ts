import { copyFileSync, rmSync } from "node:fs";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { manualClock, openCompany } from "../support/company.js";
import { backUp } from "./moves.js";
import {
  anotherMachine,
  BLOCKED,
  folderOf,
  ledgerAt,
  mail,
  newFile,
  READ,
  recordsIn,
  refund,
} from "./support.js";

const HOUR = 3600 * 1000;
const ALLOWED = { verdict: "allow" };

async function shared() {
  const [path, clock] = [newFile(), manualClock()];
  const store = `sqlite:${path}`;
  /** Marks the head, and gives a function that cuts the log back to it. */
  async function mark() {
    const { length } = await recordsIn(store);
    return () => {
      const db = new Database(path);
      db.prepare("DELETE FROM records WHERE position >= ?").run(length);
      db.close();
    };
  }
  return { ...(await openCompany({ store, clock })), store, clock, mark };
}

test("a cut tail blocks until an admin recovers, which stops every agent and voids approvals", async () => {
  const company = await shared();
  const { ledger, admin } = company;
  const tom = await company.enrol("tom");
  await admin.approve((await ledger.authorize(mail("Hello."))).requestId);
  await expect(admin.recover("nothing is wrong")).rejects.toMatchObject({ code: "conflict" });
  const cut = await company.mark();
  await admin.revoke("clerk-daily/stock");
  cut();
  rmSync(`${folderOf(company)}/cache`, { recursive: true });

  for (const each of [ledger, await company.reopen()])
    expect(await each.authorize(READ)).toMatchObject(BLOCKED);
  await expect(ledger.view()).rejects.toThrow("recover");
  await expect(tom.recover("it is fine")).rejects.toMatchObject({ code: "forbidden" });
  expect(await admin.recover("the disk failed")).toMatchObject({ restored: true });
  expect(await ledger.authorize(READ)).toMatchObject({ reason: "stopped" });
  await admin.resume("clerk", "checked");
  expect(await ledger.authorize(mail("Hello."))).toMatchObject({ reason: "approval_required" });
  expect(await ledger.authorize({ ...READ, agent: "scout" })).toMatchObject({ reason: "stopped" });
});

test("a tail rewritten by a machine that never saw it blocks the others, until one recovers", async () => {
  const company = await shared();
  const witness = await anotherMachine(company.store, company.clock);
  const cut = await company.mark();
  await company.admin.revoke("clerk-daily/stock");
  expect(await witness.ledger.check(READ)).toMatchObject({ reason: "revoked" });
  cut();
  const newcomer = await anotherMachine(company.store, company.clock);
  for (let more = 0; more < 5; more++) await newcomer.ledger.authorize(READ);

  for (const { ledger } of [company, witness])
    expect(await ledger.authorize(READ)).toMatchObject(BLOCKED);
  await company.admin.recover("the database was rolled back");
  for (const { ledger } of [company, witness, newcomer])
    expect(await ledger.authorize(READ)).toMatchObject({ reason: "stopped" });
});

test("cutting off the recovery itself blocks again, and can be recovered by an earlier clock", async () => {
  const { ledger, admin, clock, mark } = await shared();
  const cut = await mark();
  clock.advance(HOUR);
  await admin.recover("restored", { restored: true });
  cut();
  clock.advance(-HOUR);
  expect(await ledger.check(READ)).toMatchObject(BLOCKED);
  await admin.recover("restored again");
  expect(await ledger.check(READ)).toMatchObject({ reason: "stopped" });
});

test("a clock over five minutes behind blocks, and recover accepts it without a stop", async () => {
  const { ledger, admin, clock } = await shared();
  clock.advance(48 * HOUR);
  await admin.approve((await ledger.authorize(mail("Hello."))).requestId);
  clock.advance(-5 * 60_000);
  expect(await ledger.check(READ)).toMatchObject(ALLOWED);
  clock.advance(-1);
  expect(await ledger.check(READ)).toMatchObject(BLOCKED);
  clock.advance(-47 * HOUR);
  expect(await admin.recover("the clock ran ahead")).toMatchObject({ restored: false });
  expect(await ledger.authorize(READ)).toMatchObject(ALLOWED);
  expect(await ledger.authorize(mail("Hello."))).toMatchObject({ reason: "approval_required" });
});

test("a snapshot of the lost history does not outlive the recovery", async () => {
  const company = await shared();
  const { ledger, admin } = company;
  const cut = await company.mark();
  const ahead = await company.reopen();
  await ahead.authorize({ ...refund(1), key: "lost" });
  await Promise.all(Array.from({ length: 500 }, () => ahead.authorize(READ)));
  await ahead.close();
  cut();

  await admin.recover("the disk failed");
  await admin.resume("clerk", "checked");
  expect(await ledger.authorize({ ...refund(2), key: "lost" })).toMatchObject(ALLOWED);
});

test("payloads written after a restore are erased, though erasure had passed their positions", async () => {
  const { ledger, admin, clock, mark } = await shared();
  const cut = await mark();
  for (let more = 0; more < 20; more++) await ledger.authorize(READ);
  clock.advance(24 * 400 * HOUR);
  await ledger.erase();
  cut();
  await admin.recover("the disk failed");
  await admin.resume("clerk", "checked");
  await ledger.authorize(mail("Hello."));
  clock.advance(24 * 400 * HOUR);
  expect(await ledger.erase()).toMatchObject({ erased: 1 });
});

test("a backup put in the ledger's place by hand also awaits recover", async () => {
  const [company, file] = [await openCompany(), newFile()];
  await company.ledger.close();
  await backUp(company, file);
  copyFileSync(file, `${folderOf(company)}/ledger.db`);
  const [ledger, other] = [await ledgerAt(company), await ledgerAt(company)];
  for (const each of [ledger, other]) expect(await each.check(READ)).toMatchObject(BLOCKED);
  await (await ledger.signAs("ines")).recover("copied it back");
  for (const each of [ledger, other])
    expect(await each.check(READ)).toMatchObject({ reason: "stopped" });
});
