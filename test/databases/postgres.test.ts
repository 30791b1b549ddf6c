import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { addressPath } from "../../src/services/project/home.js";
import { restore } from "../../src/services/project/restore.js";
import { unwrap } from "../../src/services/result.js";
import { conformance } from "../stores/conformance.js";
import { TestServer } from "../stores/eventstoredb-server.js";
import { backUp, migrate, moves } from "../stores/moves.js";
import { outages } from "../stores/outages.js";
import {
  anotherMachine,
  BLOCKED,
  folderOf,
  ledgerAt,
  newFile,
  newName,
  newSqliteUrl,
  opened,
  payloadAt,
  READ,
  recordsIn,
} from "../stores/support.js";
import { openCompany, runCli, temporaryPlace } from "../support/company.js";
import { PostgresServer } from "./postgres-server.js";

const server = new PostgresServer();
const eventStore = new TestServer();

beforeAll(async () => {
  await Promise.all([server.create(), eventStore.start()]);
  // Nothing may depend on the database's encoding or defaults.
  await server.sql("CREATE DATABASE odd ENCODING 'LATIN1' TEMPLATE template0");
  await server.sql(`
    ALTER DATABASE odd SET bytea_output = 'escape';
    ALTER DATABASE odd SET synchronous_commit = off;
    ALTER DATABASE odd SET default_transaction_isolation = 'serializable'`);
});
afterAll(() => Promise.all([server.destroy(), eventStore.stop()]));

const newUrl = () => server.url(newName());
const newEventStoreUrl = () => eventStore.url(newName());

async function newDatabase() {
  const name = newName();
  await server.sql(`CREATE DATABASE "${name}"`);
  return name;
}

conformance(newUrl);
describe("in a Latin-1 database with odd defaults", () =>
  conformance(() => server.url(newName(), "odd")));
outages(newUrl, (url) => url);
describe("from SQLite", () => moves(newSqliteUrl, newUrl));
describe("to SQLite", () => moves(newUrl, newSqliteUrl));
describe("from EventStoreDB", () => moves(newEventStoreUrl, newUrl));
describe("to EventStoreDB", () => moves(newUrl, newEventStoreUrl));

test.each([
  "UPDATE grantbook_records SET record = ''",
  "DELETE FROM grantbook_records",
  "TRUNCATE grantbook_records",
  "SET session_replication_role = replica; DELETE FROM grantbook_records",
])("refuses %s", async (statement) => {
  const store = await opened(newUrl());
  await store.append(0, ["a"], []);
  await expect(server.sql(statement)).rejects.toThrow("append-only");
  expect(await store.read(0, 10)).toEqual(["a"]);
});

test("commits synchronously, whatever the database's default", async () => {
  const database = await newDatabase();
  await server.sql(`ALTER DATABASE "${database}" SET synchronous_commit = off`);
  const store = await opened(server.url("main", database));
  await server.sql("ALTER TABLE grantbook_records ADD mode text", database);
  await server.sql(
    "ALTER TABLE grantbook_records ALTER mode SET DEFAULT current_setting('synchronous_commit')",
    database,
  );
  await store.append(0, ["a"], []);
  expect(await server.sql("SELECT mode FROM grantbook_records", database)).toEqual([
    { mode: "on" },
  ]);
});

test("stores no record of a batch whose payload fails", async () => {
  const store = await opened(newUrl());
  await expect(
    store.append(0, ["a"], [payloadAt(0, "one"), payloadAt(0, "two")]),
  ).rejects.toThrow();
  expect(await store.read(0, 10)).toEqual([]);
});

test("of several who found a ledger in a new database at once, one does", async () => {
  const store = server.url("main", await newDatabase());
  const words = ["init", "--owner", "ines", "--no-passphrase", "--store", store, "--json"];
  const answers = await Promise.all([1, 2, 3, 4].map(() => runCli(temporaryPlace(), words)));
  const codes = answers.map(({ json }) => json.error?.code ?? "founded");
  expect(codes.sort()).toEqual(["conflict", "conflict", "conflict", "founded"]);
});

test("makes writers take turns, and goes past one that has frozen", async () => {
  const url = newUrl();
  const [frozen, other] = [await opened(url), await opened(url)];
  const steps = [];
  let waiting;
  await frozen.exclusively(async () => {
    waiting = other.exclusively(async () => steps.push("second"));
    const waiters = () => server.sql("SELECT FROM pg_locks WHERE NOT granted");
    await expect.poll(waiters).toHaveLength(1);
    steps.push("first");
    await waiting;
    expect(await server.sql("SELECT FROM pg_locks WHERE NOT granted")).toEqual([]);
    expect(await other.exclusively(() => other.append(0, ["other"], []))).toBe(true);
    expect(await frozen.append(0, ["thawed"], [])).toBe(false);
  });
  expect(steps).toEqual(["first", "second"]);
  expect(await frozen.exclusively(() => frozen.append(1, ["again"], []))).toBe(true);
});

test("says when the password is missing", async () => {
  await expect(anotherMachine(newUrl().replace(/:[^:]*@/, "@"))).rejects.toThrow(
    "wants a password",
  );
});

test("will not read from a standby", async () => {
  const name = newName();
  await openCompany({ store: server.url(name) });
  const standby = new PostgresServer();
  onTestFinished(() => standby.destroy());
  await standby.create(server);
  await expect(anotherMachine(standby.url(name))).rejects.toThrow("standby");
});

test("serves a role with the least rights, and follows its new password", async () => {
  await opened(newUrl());
  await server.sql(`
    CREATE ROLE gate LOGIN PASSWORD 'first';
    GRANT SELECT, INSERT ON grantbook_records TO gate;
    GRANT SELECT, INSERT, UPDATE, DELETE ON grantbook_payloads TO gate`);
  const url = newUrl();
  const login = (password) => url.replace(/\/\/.*@/, `//gate:${password}@`);
  const { cli } = await openCompany({ store: login("first") });
  const authorize = async () =>
    (await cli("authorize", "clerk", "stock.read", "books/1", "--json")).json;
  await server.sql("ALTER ROLE gate PASSWORD 'n@w: p%ss+&'");
  expect(await authorize()).toMatchObject({
    ...BLOCKED,
    message: expect.stringContaining("password"),
  });
  expect(await cli("attach", "--store", login(encodeURIComponent("n@w: p%ss+&")))).toMatchObject({
    exit: 0,
  });
  expect(await authorize()).toMatchObject({ verdict: "allow" });
});

test("restores into the ledger's own database once that is empty, and not before", async () => {
  const [database, from] = [await newDatabase(), newFile()];
  const company = await openCompany({ store: server.url("main", database) });
  await backUp(company, from);
  await company.ledger.authorize(READ);
  await expect(unwrap(restore({ ...company, from }))).rejects.toThrow("another ledger=NAME");
  await server.sql("DROP TABLE grantbook_records, grantbook_payloads", database);
  expect(await company.ledger.authorize(READ)).toMatchObject(BLOCKED);
  await unwrap(restore({ ...company, from }));
  expect(await company.ledger.authorize(READ)).toMatchObject(BLOCKED);
  await company.admin.recover("the tables were dropped");
  expect(await (await ledgerAt(company)).authorize(READ)).toMatchObject({ reason: "stopped" });
});

/** Addresses with one label: each role has its own schema, beside a ledger in `public`. */
async function tenants(count) {
  const database = await newDatabase();
  await openCompany({ store: server.url("main", database) });
  const roles = Array.from({ length: count }, newName);
  for (const role of roles) {
    await server.sql(
      `CREATE ROLE "${role}" LOGIN PASSWORD 'x'; CREATE SCHEMA AUTHORIZATION "${role}"`,
      database,
    );
  }
  return roles.map((role) => server.url("main", database).replace(/\/\/.*@/, `//${role}:x@`));
}

test("closes the old log when it restores into another schema of the same database", async () => {
  const [[store, to], from] = [await tenants(2), newFile()];
  const company = await openCompany({ store });
  const other = await anotherMachine(store);
  await backUp(company, from);
  expect(await unwrap(restore({ ...company, from, to }))).toMatchObject({ notClosed: undefined });
  expect(await other.ledger.authorize(READ)).toMatchObject(BLOCKED);
});

test("migrates between schemas, but not to itself, nor a second time from the closed one", async () => {
  const [store, to, third] = await tenants(3);
  const company = await openCompany({ store });
  await expect(migrate(company, `${store}&host=127.0.0.1`)).rejects.toThrow("already in");
  const address = readFileSync(addressPath(folderOf(company)));
  await migrate(company, to);
  expect(await (await anotherMachine(to)).ledger.authorize(READ)).toMatchObject({
    verdict: "allow",
  });
  // As a machine that missed the move.
  writeFileSync(addressPath(folderOf(company)), address);
  await expect(migrate(company, third)).rejects.toThrow("has moved");
});

test("the documented statements remove one ledger, and leave the table append-only", async () => {
  const database = await newDatabase();
  const [old, kept] = ["main", "kept"].map((name) => server.url(name, database));
  for (const url of [old, kept]) await (await opened(url)).append(0, ["a"], [payloadAt(0, "b")]);
  const [statements] = /^BEGIN;.*?^COMMIT;/ms.exec(readFileSync("docs/stores.md", "utf8"));
  await server.sql(statements, database);
  expect([await recordsIn(old), await recordsIn(kept)]).toEqual([[], ["a"]]);
  expect(await server.sql("SELECT ledger FROM grantbook_payloads", database)).toEqual([
    { ledger: "kept" },
  ]);
  await expect(server.sql("DELETE FROM grantbook_records", database)).rejects.toThrow(
    "append-only",
  );
});
