import { join } from "node:path";
import { expect, test } from "vitest";
import { openCompany } from "../support/company.js";
import { inStore, mail, read, withDatabase, withLog } from "./support.js";

const BLOCKED = { verdict: "block", reason: "ledger_fault" };

/** A process that stays open, and a snapshot past the first few hundred records. */
async function running() {
  const company = await openCompany();
  const { requestId } = await company.ledger.authorize(mail("Dear Ana"));
  await Promise.all(Array.from({ length: 200 }, () => company.ledger.authorize(read())));
  await company.ledger.close();
  return { ...company, requestId, ledger: await company.reopen() };
}

const garble = (db) => db.exec("UPDATE records SET record = '{' WHERE position = 20");

test.each([
  ["backup", ({ cli }) => cli("backup", "copy.db")],
  ["migrate", ({ cli }) => cli("migrate", "--to", "new.db", "--yes")],
  ["export --json", ({ cli }) => cli("export", "--json")],
  ["replay", ({ cli }) => cli("replay")],
  [
    "the library's backup",
    ({ ledger, dir }) => ledger.backup(join(dir, "copy.db")).catch(() => {}),
  ],
])("the gate blocks once %s has met damage behind the snapshot", async (_, meet) => {
  const company = await running();
  inStore(company, garble);
  expect(await company.ledger.check(read())).toMatchObject({ verdict: "allow" });
  await meet(company);
  for (const ledger of [company.ledger, await company.reopen()])
    expect(await ledger.check(read())).toMatchObject(BLOCKED);
});

test("the cache is dropped once for the same damage, and again if it comes back", async () => {
  const company = await running();
  const select = "SELECT record FROM records WHERE position = 20";
  const sound = inStore(company, (db) => db.prepare(select).pluck().get());
  for (const _round of [1, 2]) {
    inStore(company, garble);
    await withLog(company, async (log) => {
      await expect(log.entry(20)).rejects.toThrow("record 20");
      const generation = log.cache.note("generation");
      expect(await company.ledger.check(read())).toMatchObject(BLOCKED);
      expect(log.cache.note("generation")).toBe(generation);
    });
    inStore(company, (db) =>
      db.prepare("UPDATE records SET record = ? WHERE position = 20").run(sound),
    );
    expect(await company.ledger.check(read())).toMatchObject({ verdict: "allow" });
  }
});

test("damage to a payload or a backup leaves the cache alone", async () => {
  const company = await running();
  const { cli, dir, requestId } = company;
  const generation = () => withLog(company, (log) => log.cache.note("generation"));
  const before = await generation();
  await cli("backup", "copy.db");
  withDatabase(join(dir, "copy.db"), garble);
  inStore(company, (db) =>
    db.exec(`UPDATE payloads SET payload = '{}' WHERE position = ${requestId.slice(4)}`),
  );
  for (const words of [
    "verify copy.db",
    "backup copy.db",
    "backup new.db",
    "checkpoint",
    `why ${requestId}`,
  ])
    expect(await cli(...words.split(" "))).toMatchObject({ exit: 1 });
  expect(await generation()).toBe(before);
});
