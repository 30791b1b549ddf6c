import { existsSync, linkSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { EXAMPLE_POLICY, openCompany, runCli, temporaryPlace } from "../support/company.js";
import { backUp, migrate, payloadsIn } from "./moves.js";
import {
  alter,
  anotherMachine,
  BLOCKED,
  ledgerAt,
  mail,
  newFile,
  newSqliteUrl,
  READ,
  recordsIn,
  refused,
  urlOf,
} from "./support.js";

const ALLOWED = { verdict: "allow" };
const pathOf = (place) => urlOf(place).slice("sqlite:".length);

async function backedUp(options) {
  const [company, file] = [await openCompany(options), newFile()];
  await backUp(company, file);
  return { ...company, file };
}

test("says what a restore closes and loses, and does nothing until that is confirmed", async () => {
  const [company, file] = [await openCompany(), newFile()];
  const { admin, ledger, cli } = company;
  await company.enrol("tom");
  await backUp(company, file);
  const { key } = (await ledger.keys()).find(({ person }) => person === "tom");
  await admin.revoke("clerk-daily/mail");
  await admin.revokeKey(key);
  const [old, before] = [urlOf(company), await recordsIn(urlOf(company))];
  const records = before.length - (await recordsIn(`sqlite:${file}`)).length;

  const { exit, stderr } = await cli("restore", file);
  expect(exit).toBe(2);
  for (const words of [`${old} will be closed`, `${records} records`, "clerk-daily/mail", key])
    expect(stderr).toContain(words);
  expect(await recordsIn(urlOf(company))).toEqual(before);
  expect((await cli("restore", file, "--yes", "--json")).json.lost).toMatchObject({
    records,
    revocations: [{ of: "clerk-daily/mail" }, { of: `key ${key}` }],
  });
});

test("a mandate that a policy stored in parts removed is among what a restore loses", async () => {
  const mandate = (id) =>
    `  ${id}: { agent: scout, purpose: ${"Long. ".repeat(600)}, grants: { g: { allow: stock.read } } }\n`;
  const { admin, cli, file, writePolicy } = await backedUp({
    policy: EXAMPLE_POLICY + mandate("dropped"),
  });
  writePolicy(EXAMPLE_POLICY + Array.from({ length: 60 }, (_, n) => mandate(`new-${n}`)).join(""));
  await admin.apply();
  expect((await cli("restore", file, "--yes", "--json")).json.lost).toMatchObject({
    unreadable: 0,
    revocations: [{ of: "dropped" }],
  });
});

test("refuses a drill beside the real project, and allows one in another home", async () => {
  const { file, home, ledger } = await backedUp();
  const scratch = temporaryPlace();
  const words = ["restore", file, "--to", "test.db", "--yes"];
  expect(await runCli({ ...scratch, home }, words)).toMatchObject(refused(1, "GRANTBOOK_HOME"));
  expect(readdirSync(scratch.dir)).toEqual([]);
  expect(await runCli(scratch, words)).toMatchObject(refused(0, "may still be live"));
  expect(await ledger.authorize(READ)).toMatchObject(ALLOWED);
});

test("names the store that stays open, when this machine missed a migration", async () => {
  const [store, to] = [newSqliteUrl(), newSqliteUrl()];
  const company = await backedUp({ store });
  const behind = await anotherMachine(store);
  await migrate(company, to);
  expect(await behind.cli("restore", company.file)).toMatchObject(refused(2, to));
  const { json } = await behind.cli("restore", company.file, "--yes", "--json");
  expect(json.notClosed).toContain(to);
});

test.each([
  ["restore", ({ cli, file }) => cli("restore", file, "--yes")],
  ["migrate", ({ cli }) => cli("migrate", "--to", newFile(), "--yes")],
])("%s leaves no payload of an operation in the log that it closes", async (_, leave) => {
  const company = await backedUp();
  await company.ledger.authorize(mail("A private letter."));
  await backUp(company, company.file);
  const old = pathOf(company);
  expect(await leave(company)).toMatchObject({ exit: 0 });
  for (const path of [old, `${old}-wal`].filter(existsSync))
    expect(readFileSync(path).includes("A private letter.")).toBe(false);
  expect(await payloadsIn(urlOf(company))).toContain("A private letter.");
  expect(await company.cli("verify", old)).toMatchObject({ exit: 0 });
});

test("a backup is one file, which verify and restore only read", async () => {
  const company = await backedUp();
  const { cli, file } = company;
  await company.ledger.authorize(READ);
  await backUp(company, file);
  const state = () => [readFileSync(file, "hex"), statSync(dirname(file)).mtimeMs];
  const before = state();
  // The header's mark of a rollback journal. With a write-ahead log it is 2.
  expect(readFileSync(file)[18]).toBe(1);
  const stranger = temporaryPlace();
  for (const source of [file, `sqlite:${file}`])
    expect((await runCli(stranger, ["verify", source, "--json"])).json).toMatchObject({ ok: true });
  expect(existsSync(stranger.home)).toBe(false);
  expect(await cli("restore", file, "--yes")).toMatchObject({ exit: 0 });
  expect(state()).toEqual(before);

  alter(file, "UPDATE payloads SET payload = NULL WHERE position = 2");
  expect(await cli("verify", file, "--json")).toMatchObject({ exit: 1, json: { position: 2 } });
});

test("never turns a backup into the ledger, under any name", async () => {
  const company = await backedUp();
  const { cli, file } = company;
  const [soft, hard] = [newFile(), newFile()];
  symlinkSync(file, soft);
  linkSync(file, hard);
  const before = readFileSync(file, "hex");
  for (const to of [soft, hard])
    expect(await cli("restore", file, "--to", to, "--yes")).toMatchObject(refused(2, "use up"));
  expect(await cli("migrate", "--to", file, "--yes")).toMatchObject({
    ...refused(2, "use up"),
    stdout: "",
  });
  expect(readFileSync(file, "hex")).toBe(before);
  expect(await company.ledger.authorize(READ)).toMatchObject(ALLOWED);
});

test("backup and migrate report a payload that is kept for good and is missing", async () => {
  const company = await backedUp();
  alter(pathOf(company), "UPDATE payloads SET payload = NULL WHERE position = 2");
  const reported = refused(1, "payload of record 2 is missing");
  for (const file of [company.file, newFile()])
    expect(await company.cli("backup", file)).toMatchObject(reported);
  expect(await company.cli("migrate", "--to", newFile(), "--yes")).toMatchObject(reported);
  expect(await (await ledgerAt(company)).authorize(READ)).toMatchObject(ALLOWED);
});

test.each([
  ["garbled", 20, "'{'"],
  ["edited", 20, "replace(record, 'books/1', 'books/2')"],
  ["edited at the end of a page", 1023, "replace(record, 'books/1', 'books/2')"],
])("goes on from what precedes a record that was %s", async (_, position, edit) => {
  const [company, file] = [await openCompany(), newFile()];
  const { cli, ledger } = company;
  await Promise.all(Array.from({ length: position + 10 }, () => ledger.authorize(READ)));
  await company.admin.revoke("clerk-daily/mail");
  await ledger.close();
  const sound = (await recordsIn(urlOf(company))).slice(0, position);
  alter(pathOf(company), `UPDATE records SET record = ${edit} WHERE position = ${position}`);

  for (const _attempt of ["behind the snapshot", "with the gate blocked"])
    expect(await cli("backup", file)).toMatchObject(refused(1, "before the damage"));
  expect(await recordsIn(`sqlite:${file}`)).toEqual(sound);
  expect(await (await ledgerAt(company)).check(READ)).toMatchObject(BLOCKED);
  expect(await cli("restore", file, "--yes")).toMatchObject(refused(0, "clerk-daily/mail"));
  expect(await cli("verify", "--json")).toMatchObject({
    exit: 1,
    json: { faults: [{ kind: "rollback", position }] },
  });
  await cli("recover", "--cause", "a record was damaged", "--yes");
  expect(await cli("verify")).toMatchObject({ exit: 0 });
  expect(await (await ledgerAt(company)).check(READ)).toMatchObject({ reason: "stopped" });
});
