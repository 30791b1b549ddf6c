import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../src/ledger/crypto.js";
import { openCompany, runCli, temporaryPlace } from "../support/company.js";
import { backUp, payloadsIn } from "./moves.js";
import {
  alter,
  BLOCKED,
  folderOf,
  ledgerAt,
  mail,
  newFile,
  newSqliteUrl,
  READ,
  recordsIn,
  refused,
  urlOf,
} from "./support.js";

test("backs up to a private file, and restores over a ledger that no longer opens", async () => {
  const company = await openCompany();
  const { cli, dir } = company;
  await company.ledger.close();
  expect(await cli("backup", "shop.db", "--json")).toMatchObject({
    exit: 0,
    json: { store: `sqlite:${dir}/shop.db` },
  });
  expect(readdirSync(dir).filter((name) => name.startsWith("shop"))).toEqual(["shop.db"]);
  expect(statSync(join(dir, "shop.db")).mode & 0o777).toBe(0o600);
  const damaged = join(folderOf(company), "ledger.db");
  writeFileSync(damaged, "not a database any more");

  expect(await cli("restore", "shop.db", "--yes")).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining("recover"),
  });
  expect(readFileSync(damaged, "utf8")).toBe("not a database any more");
  const check = async () => (await cli("check", "clerk", "stock.read", "books/1", "--json")).json;
  expect(await check()).toMatchObject(BLOCKED);
  expect(await cli("recover", "--cause", "the disk failed", "--yes")).toMatchObject({ exit: 0 });
  expect(await check()).toMatchObject({ reason: "stopped" });
  await cli("resume", "--all", "--cause", "checked", "--yes");
  expect(await check()).toMatchObject({ verdict: "allow" });
});

test("a restore halts a process whose log was deleted under it", async () => {
  const [company, file] = [await openCompany(), newFile()];
  await backUp(company, file);
  rmSync(join(folderOf(company), "ledger.db"));
  expect(await company.cli("restore", file, "--yes")).toMatchObject(
    refused(0, "could not be closed"),
  );
  expect(await company.ledger.authorize(READ)).toMatchObject(BLOCKED);
});

test("restores on a new machine, which then needs only an admin's key", async () => {
  const [company, file, place] = [await openCompany(), newFile(), temporaryPlace()];
  await backUp(company, file);
  expect(await runCli(place, ["restore", file, "--yes"])).toMatchObject(
    refused(0, "may still be live"),
  );
  const ledger = await ledgerAt(place);
  expect(await ledger.authorize(READ)).toMatchObject(BLOCKED);
  cpSync(join(folderOf(company), "keys"), join(folderOf(place), "keys"), { recursive: true });
  await (await ledger.signAs("ines")).recover("the machine was lost");
  expect(await ledger.authorize(READ)).toMatchObject({ reason: "stopped" });
});

test("undoes a mistaken restore from the log that it set aside", async () => {
  const [company, file] = [await openCompany(), newFile()];
  await backUp(company, file);
  await company.admin.revoke("clerk-daily/stock");
  const { setAside } = (await company.cli("restore", file, "--json", "--yes")).json;
  expect(await company.cli("restore", setAside, "--yes")).toMatchObject({ exit: 0 });
  const ledger = await ledgerAt(company);
  const admin = await ledger.signAs("ines");
  await admin.recover("the restore was a mistake");
  await admin.resume("*", "checked");
  expect(await ledger.authorize(READ)).toMatchObject({ reason: "revoked" });
});

test("copies a log of many pages and batches", async () => {
  const [company, file] = [await openCompany(), newFile()];
  const letter = (_, index) =>
    company.ledger.authorize(mail(`${index} ${"x".repeat(index % 100 ? 1 : 500_000)}`));
  await Promise.all(Array.from({ length: 1100 }, letter));
  await backUp(company, file);
  await Promise.all(Array.from({ length: 2100 }, () => company.ledger.authorize(READ)));
  expect(await backUp(company, file)).toMatchObject({ added: 2100 });
  expect(await recordsIn(`sqlite:${file}`)).toEqual(await recordsIn(urlOf(company)));
  expect(sha256(await payloadsIn(`sqlite:${file}`))).toBe(sha256(await payloadsIn(urlOf(company))));
});

test.each([
  ["record", "UPDATE records SET record = replace(record, 'clerk', 'scout') WHERE position = 1"],
  ["payload", "UPDATE payloads SET payload = payload || ' ' WHERE position > 0"],
  ["digest key", "DELETE FROM payloads WHERE position = 0"],
])("refuses a backup with a damaged %s, and changes nothing", async (_, statement) => {
  const [company, file] = [await openCompany(), newFile()];
  await backUp(company, file);
  alter(file, statement);
  const before = readdirSync(folderOf(company));
  expect(await company.cli("restore", file, "--yes")).toMatchObject(
    refused(1, "cannot be read past record"),
  );
  expect(readdirSync(folderOf(company))).toEqual(before);
  expect(await (await ledgerAt(company)).authorize(READ)).toMatchObject({ verdict: "allow" });
});

test("does not call a backup good when a payload in it has been altered since", async () => {
  const [company, file] = [await openCompany(), newFile()];
  await backUp(company, file);
  alter(file, "UPDATE payloads SET payload = payload || ' ' WHERE position > 0");
  expect(await company.cli("backup", file)).toMatchObject(refused(1, "left as it is"));
});

test("overwrites nothing that it is pointed at by mistake", async () => {
  const [company, stranger] = [await openCompany(), await openCompany()];
  const [theirs, ours, database, text] = [newFile(), newFile(), newFile(), newFile()];
  await Promise.all([backUp(stranger, theirs), backUp(company, ours)]);
  alter(database, "CREATE TABLE customers (name)");
  writeFileSync(text, "Dear diary, ".repeat(100));
  const contents = () => [theirs, ours, database, text].map((path) => readFileSync(path, "hex"));
  const before = contents();
  const { cli } = company;

  expect(await cli("backup", theirs)).toMatchObject(refused(1, "other records, from record 0"));
  expect(await cli("backup", urlOf(company))).toMatchObject(refused(1, "not a backup"));
  expect(await cli("backup", database)).toMatchObject(refused(1, "something else"));
  expect(await cli("backup", text)).toMatchObject(refused(1, "not a database"));
  expect(await cli("restore", theirs, "--yes")).toMatchObject(refused(1, "already has a ledger"));
  expect(await cli("restore", ours, "--to", ours, "--yes")).toMatchObject(
    refused(2, "use up the backup"),
  );
  expect(await cli("restore", "missing.db", "--yes")).toMatchObject(refused(1, "missing.db"));
  expect(await cli("migrate", "--to", urlOf(stranger), "--yes")).toMatchObject(
    refused(1, "other records"),
  );
  expect(await cli("migrate", "--to", urlOf(company), "--yes")).toMatchObject(
    refused(1, "already in"),
  );
  expect(contents()).toEqual(before);
  expect(existsSync(join(company.dir, "missing.db"))).toBe(false);
  expect(await company.ledger.authorize(READ)).toMatchObject({ verdict: "allow" });
});

test("migrates only on an admin's signature, and never back into a closed store", async () => {
  const [company, to] = [await openCompany(), newFile()];
  const { cli } = company;
  const old = urlOf(company);
  await company.enrol("tom");
  expect(await cli("migrate", "--to", to, "--as", "tom", "--yes")).toMatchObject(
    refused(1, "Only an admin"),
  );
  expect(await cli("migrate", "--to", to, "--as", "ines")).toMatchObject(
    refused(2, `reopen it in sqlite:${to}`),
  );
  expect(existsSync(to)).toBe(false);
  expect(await cli("migrate", "--to", to, "--as", "ines", "--yes", "--json")).toMatchObject({
    exit: 0,
    json: { from: old, store: `sqlite:${to}`, by: "ines" },
  });
  expect(await cli("migrate", "--to", old, "--as", "ines", "--yes")).toMatchObject({
    ...refused(1, "has been in use"),
    stdout: "",
  });
  expect(await cli("authorize", "clerk", "stock.read", "books/1")).toMatchObject({ exit: 0 });
});

test("attaches by URL, and pins the first record", async () => {
  const [store, file, place] = [newSqliteUrl(), newFile(), temporaryPlace()];
  const [company, stranger] = [await openCompany({ store }), await openCompany()];
  const root = sha256((await recordsIn(store))[0]);
  const attach = (...words) => runCli(place, ["attach", ...words]);
  await backUp(company, file);

  expect(await attach("--store", `sqlite:${file}`)).toMatchObject(refused(1, "is a backup"));
  expect(await attach("--store", store, "--root", "0".repeat(64))).toMatchObject(refused(1, root));
  expect(await attach("postgres://ines:s3cret@db/shop")).toMatchObject({
    exit: 2,
    stderr: expect.not.stringContaining("s3cret"),
  });
  expect(existsSync(place.home)).toBe(false);
  expect(await attach("--store", store, "--root", root.toUpperCase(), "--json")).toMatchObject({
    json: { ledger: basename(folderOf(company)), root },
  });
  const [{ key }] = await company.ledger.keys();
  expect(await attach("--store", store, "--root", key)).toMatchObject({ exit: 0 });
  expect(await attach("--store", store, "--root", "0".repeat(24))).toMatchObject(refused(1, key));
  expect(await attach("--store", urlOf(stranger))).toMatchObject(
    refused(1, "already has a ledger"),
  );

  const [swapped, other] = [store, urlOf(stranger)].map((url) => url.slice("sqlite:".length));
  alter(
    swapped,
    `ATTACH '${other}' AS other; DELETE FROM records; INSERT INTO records SELECT * FROM other.records`,
  );
  expect(await (await ledgerAt(place)).authorize(READ)).toMatchObject({
    ...BLOCKED,
    message: expect.stringContaining("not the first record"),
  });
});

test("keeps a password out of errors and file names, wherever it is given", async () => {
  const { cli, dir } = await openCompany();
  const before = readdirSync(dir);
  const keywords = "host=db password=s3cret dbname=shop";
  for (const words of [
    ["verify", "postgress://ines:s3cret@db/shop"],
    ["verify", "--checkpoint", "postgres://ines:x@s3cret@db/shop"],
    ["plan", "postgres://ines:my s3cret@db/shop"],
    ["plan", "postgres://db/shop?password=s3cret"],
    ["plan", keywords],
    ["backup", keywords],
  ]) {
    const { exit, stdout, stderr } = await cli(...words, "--json");
    expect(exit).toBe(2);
    expect(stdout + stderr).not.toContain("s3cret");
  }
  expect(readdirSync(dir)).toEqual(before);
});

test("loads no database client for a ledger in a file", async () => {
  const { dir, home } = await openCompany();
  const words = ["authorize", "clerk", "stock.read", "books/1"];
  const { stderr } = await runCli({ dir, home }, words, { env: { NODE_DEBUG: "module" } });
  expect(stderr).toContain("node_modules/better-sqlite3");
  expect(stderr).not.toMatch(/node_modules\/(pg|@eventstore|@grpc)/);
});
