import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  allLedgers,
  ledgerFolder,
  readAddress,
  writeAddress,
} from "../../src/services/project/home.js";
import { openCompany } from "../support/company.js";
import { clientFor, spawnServer } from "../support/server.js";

const patiently = { timeout: 30_000 };
const LOOK = { action: "stock.read", resource: "books/1" };

/** With `preload`, each of the server's threads first runs that script. */
async function running(preload) {
  const company = await openCompany();
  const script = join(company.dir, "preload.cjs");
  writeFileSync(script, preload ?? "");
  const server = await spawnServer(company, [], { NODE_OPTIONS: `--require "${script}"` });
  const holder = async (...words) => {
    const { json } = await company.cli("token", "create", ...words, "--yes", "--json");
    return clientFor(server.url, json.token);
  };
  return {
    ...company,
    ...server,
    clerk: () => holder("--agent", "clerk"),
    auditor: () => holder("--auditor"),
  };
}

const statusOf = (client, path) => async () => (await client.get(path)).status;

test("a server follows a migration, on both threads", async () => {
  const server = await running();
  const [clerk, auditor] = [await server.clerk(), await server.auditor()];
  expect((await server.cli("migrate", "--to", "sqlite:moved.db", "--yes")).exit).toBe(0);
  await expect.poll(statusOf(clerk, "/health"), patiently).toBe(200);
  expect((await clerk.post("/authorize", LOOK)).json.verdict).toBe("allow");
  expect((await auditor.get("/report")).json.totals.total).toBe(1);
  server.child.kill("SIGTERM");
  expect(await server.exited).toBe(0);
});

test("a server follows a restore, and takes the recovery that ends it", async () => {
  const server = await running();
  const before = await server.clerk();
  await server.cli("backup", "backup.db");
  await server.cli("restore", "backup.db", "--yes");
  const answer = async () => (await before.post("/authorize", LOOK)).text;
  await expect.poll(answer, patiently).toContain("restored from a backup");
  for (const act of [["recover"], ["resume", "--all"]]) {
    const done = await server.cli(...act, "--cause", "checked", "--yes", "--server", server.url);
    expect(done).toMatchObject({ exit: 0 });
  }
  expect((await before.post("/authorize", LOOK)).status).toBe(401);
  expect((await (await server.clerk()).post("/authorize", LOOK)).json.verdict).toBe("allow");
  await expect.poll(statusOf(before, "/health"), patiently).toBe(200);
});

test("a server says why it cannot follow, and goes on trying", async () => {
  const { home, dir, log, cli } = await running();
  const folder = ledgerFolder(home, allLedgers(home)[0]);
  await cli("backup", "backup.db");
  writeAddress(folder, { ...readAddress(folder), store: `sqlite:${join(dir, "away.db")}` });
  await expect.poll(log, patiently).toMatch(/"error","event":"store".*cannot be opened/);
  renameSync(join(dir, "backup.db"), join(dir, "away.db"));
  await expect.poll(log, patiently).toContain("served from its new store");
});

/** Notes that the main thread has parsed a record with this run. */
const NOTING = `
  const { parse } = JSON;
  if (require("node:worker_threads").isMainThread)
    JSON.parse = (text, reviver) => {
      if (String(text).includes("by-another-process")) require("node:fs").writeFileSync("read", "");
      return parse(text, reviver);
    };`;

test("an idle server reads what others write, before any request needs it", async () => {
  const { ledger, dir } = await running(NOTING);
  await ledger.authorize({ agent: "clerk", ...LOOK, run: "by-another-process" });
  await expect.poll(() => existsSync(join(dir, "read")), patiently).toBe(true);
});

/** While the file is there, the second thread dies on starting and on any question. */
const CRASHING = `
  const { parentPort } = require("node:worker_threads");
  const crashIfTold = () => {
    if (require("node:fs").existsSync("crash")) throw new Error("A planted crash.");
  };
  if (parentPort) {
    crashIfTold();
    const { on } = parentPort;
    parentPort.on = (name, hear) => on.call(parentPort, name, (message) => hear(crashIfTold() ?? message));
  }`;

test("a second thread that crashes is replaced, and the gate answers meanwhile", async () => {
  const server = await running(CRASHING);
  const [clerk, auditor] = [await server.clerk(), await server.auditor()];
  expect((await auditor.get("/report")).status).toBe(200);
  writeFileSync(join(server.dir, "crash"), "");
  expect((await auditor.get("/report")).status).toBe(500);
  await expect
    .poll(() => auditor.get("/report"), patiently)
    .toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  expect((await clerk.post("/authorize", LOOK)).json.verdict).toBe("allow");

  const crashes = () => server.log().match(/"thread","cause":"A planted crash/g)?.length;
  await expect.poll(crashes, patiently).toBeGreaterThan(1);
  rmSync(join(server.dir, "crash"));
  await expect.poll(statusOf(auditor, "/report"), patiently).toBe(200);
  server.child.kill("SIGTERM");
  expect(await server.exited).toBe(0);
});
