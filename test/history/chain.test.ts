import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { readCall } from "../../src/domain/gate/call.js";
import { orThrow } from "../../src/domain/refusal.js";
import { Fold } from "../../src/ledger/fold.js";
import { authorize } from "../../src/services/operations/gate.js";
import {
  EXAMPLE_POLICY,
  manualClock,
  openCompany,
  runCli,
  temporaryPlace,
} from "../support/company.js";
import { addRefusals, logOf, READ } from "./support.js";

/** Every record, checked from the first by a fold that has no cache. */
async function chainOf(place) {
  const fold = new Fold();
  const entries = [];
  for await (const { texts } of (await logOf(place)).pages(0))
    entries.push(...texts.map((text) => fold.read(text)));
  return entries;
}

const eventsOf = (entries, type) =>
  entries.flatMap(({ events }) => events.filter((each) => each.type === type));

test("processes that append at once make one chain, with no gaps", async () => {
  const company = await openCompany();
  const resources = Array.from({ length: 8 }, (_, n) => `books/${n}`);
  const [answers] = await Promise.all([
    Promise.all(
      resources.map((resource) =>
        company.cli("authorize", "clerk", "stock.read", resource, "--json"),
      ),
    ),
    addRefusals(company.ledger, 2000),
  ]);
  const chain = await chainOf(company);
  expect(chain).toHaveLength(5 + 8 + 2000);
  const recorded = answers.map(
    ({ json }) =>
      eventsOf([chain[Number(json.operationId.slice(3))]], "operation_started")[0].effects[0]
        .resource,
  );
  expect(recorded).toEqual(resources);
});

test("processes that create the ledger at once make one genesis, which its founder can use", async () => {
  const place = temporaryPlace();
  writeFileSync(join(place.dir, "grantbook.yaml"), EXAMPLE_POLICY);
  const answers = await Promise.all(
    Array.from({ length: 5 }, () =>
      runCli(place, ["init", "--owner", "ines", "--no-passphrase", "--json"]),
    ),
  );
  expect(answers.filter(({ exit }) => exit === 0)).toHaveLength(1);
  expect((await runCli(place, ["apply", "--yes"])).exit).toBe(0);
  expect(eventsOf(await chainOf(place), "ledger_created")).toHaveLength(1);
});

test("times and numbers that have several forms come back from the store as they went in", async () => {
  const clock = manualClock(Date.parse("2020-07-06T10:00:00.000Z"));
  const company = await openCompany({ clock });
  const counts = [0.1 + 0.2, 1e15, 1e-7, 5e-324, 2 ** 53 - 1, 100, -1.5];
  const times = [];
  for (const count of counts) {
    times.push(clock());
    await company.ledger.authorize({
      agent: "clerk",
      action: "stock.update",
      args: { isbn: "007", count },
    });
    clock.advance(110);
  }
  await company.ledger.close();

  const calls = (await chainOf(company)).slice(5);
  expect(calls.map(({ time }) => time)).toEqual(times);
  expect(calls.map(({ events }) => events.at(-1).effects[0].args)).toEqual(
    counts.map((count) => ({ isbn: "007", count })),
  );
  expect(await company.cli("log", "--json")).toMatchObject({
    exit: 0,
    json: { head: 4 + counts.length },
  });
});

test("past round numbers of records nothing is trimmed, and an append reads and writes no more", {
  timeout: 60_000,
}, async () => {
  const company = await openCompany();
  const log = await logOf(company);
  const call = orThrow(readCall(READ));
  const costOfAppend = async () => {
    await authorize(log, call);
    const [read, append] = [vi.spyOn(log.store, "read"), vi.spyOn(log.store, "append")];
    const { operationId } = await authorize(log, call);
    const pages = await Promise.all(read.mock.results.map(({ value }) => value));
    const cost = [pages.flat().length, append.mock.calls.flatMap(([, records]) => records).length];
    vi.restoreAllMocks();
    return { cost, length: Number(operationId.slice(3)) + 1 };
  };
  const first = await costOfAppend();
  let { length } = first;
  for (const round of [100, 1000, 1024, 4096, 10_000]) {
    await addRefusals(company.ledger, round - 1 - length);
    const next = await costOfAppend();
    expect(next).toEqual({ cost: first.cost, length: round + 1 });
    length = next.length;
  }
  expect(await chainOf(company)).toHaveLength(10_001);
});
