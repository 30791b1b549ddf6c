import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { operationId } from "../../src/domain/verdict.js";
import { Fold } from "../../src/ledger/fold.js";
import { anotherMachine, newFile, opened } from "../stores/support.js";
import { BUILT_LIBRARY, manualClock, openCompany } from "../support/company.js";
import { PostgresServer } from "./postgres-server.js";

const [ORDERS, BUDGET] = [2000, 1500];

const policy = `
version: 1
people:
  ines: { admin: true, categories: [money] }
actions:
  order.refund:
    risk: R3
    category: money
    args: { order: string, amount: number, note: text }
agents:
  clerk: { owner: ines, purpose: Refund orders. }
mandates:
  refunds:
    agent: clerk
    purpose: Refund orders.
    until: 2099-12-31
    budgets:
      all: { actions: order.refund, sum: amount, max: ${BUDGET}, per: total }
    grants:
      any: { allow: order.refund }
`;

test("three machines under load, with one killed and the database crashed midway", async () => {
  const server = new PostgresServer();
  onTestFinished(() => server.destroy());
  await server.create();
  const [store, clock, effects] = [server.url("main"), manualClock(), newFile()];
  await openCompany({ store, policy, clock });
  const machines = await Promise.all([1, 2, 3].map(() => anotherMachine(store, clock)));
  writeFileSync(effects, "");
  const done = () => readFileSync(effects, "utf8").split("\n").slice(0, -1);
  const reach = (count) =>
    expect.poll(() => done().length, { timeout: 60_000, interval: 10 }).toBeGreaterThan(count);

  const [killed, ...survivors] = machines.map(({ dir, home }) => {
    const job = { library: BUILT_LIBRARY, dir, home, effects, orders: ORDERS, now: clock() };
    const child = spawn(process.execPath, ["test/databases/writer.mjs", JSON.stringify(job)], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, exit: once(child, "exit"), faults: text(child.stdout) };
  });
  await reach(300);
  killed.child.kill("SIGKILL");
  await reach(600);
  await server.crash();
  await sleep(200);
  expect(done().length).toBeLessThan(BUDGET - 100);
  await server.start();
  expect(await killed.exit).toEqual([null, "SIGKILL"]);
  for (const { exit, faults } of survivors) {
    expect(await exit).toEqual([0, null]);
    expect(Number(await faults)).toBeGreaterThan(0);
  }

  // One valid chain, with every payload that it names.
  const [log, fold, started] = [await opened(store), new Fold(), new Map()];
  for (const record of await log.read(0, 1_000_000)) {
    const { position, payload: hash, events } = fold.read(record);
    if (hash) expect(await log.readPayload({ position, hash })).toBeDefined();
    const start = events.find(({ type }) => type === "operation_started");
    if (start) started.set(operationId(position), start.key);
  }
  // The budget is spent exactly, and no order twice.
  expect(started.size).toBe(BUDGET);
  expect(new Set(started.values()).size).toBe(BUDGET);
  // Each effect happened once and has its record. Only calls in flight can have a record alone.
  const acknowledged = done().map((line) => line.split(" "));
  expect(new Set(acknowledged.map(([order]) => order)).size).toBe(acknowledged.length);
  for (const [order, id] of acknowledged) expect(started.get(id)).toBe(order);
  expect(acknowledged.length).toBeGreaterThanOrEqual(BUDGET - 12);
});
