import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { BLOCK, extended, marked, unionOf } from "../../src/ledger/audit/postings.js";
import { readLog } from "../../src/services/history/audit-log.js";
import { standpointAt } from "../../src/services/history/standpoint.js";
import { storyOf } from "../../src/services/history/story.js";
import { why } from "../../src/services/history/why.js";
import { unwrap } from "../../src/services/result.js";
import { openCompany } from "../support/company.js";
import {
  addRefusals,
  indexFiles,
  logOf,
  numberIn,
  positionsOf,
  READ,
  refund,
  removeIndex,
  runSql,
  tamper,
} from "./support.js";

test("a set of positions reads back the same as a list or as a bitmap, however it grew", () => {
  const sizes = fc.constantFrom(0, 1, 40, 4095, 4096, 4097, 9000);
  fc.assert(
    fc.property(sizes, fc.nat(), fc.nat(BLOCK - 1), (size, cut, shift) => {
      const offsets = Array.from({ length: size }, (_, n) => (n * 7 + shift) % BLOCK);
      const positions = offsets.map((offset) => 3 * BLOCK + offset).sort((a, b) => a - b);
      const at = cut % (size + 1);
      const stored = extended(extended(undefined, positions.slice(0, at)), positions.slice(at));
      const [first, last] = [3 * BLOCK, 4 * BLOCK - 1];
      const read = (from, to) => [...marked(unionOf([stored]), from, to)].join();
      expect(read(first, last)).toBe(positions.join());
      expect(read(last, first + shift)).toBe(
        positions
          .filter((each) => each >= first + shift)
          .reverse()
          .join(),
      );
    }),
    { seed: 5, numRuns: 60 },
  );
});

test.each([
  ["deleted", removeIndex],
  ["overwritten", (place) => writeFileSync(indexFiles(place)[0], "not a database".repeat(999))],
  [
    "edited",
    (place) =>
      runSql(
        indexFiles(place)[0],
        "UPDATE texts SET text = replace(text, 'clerk-daily', 'other') WHERE kind != 'label'",
      ),
  ],
  [
    "flawed in its postings",
    (place) => runSql(indexFiles(place)[0], "UPDATE postings SET positions = x'0100'"),
  ],
  [
    "short of a change",
    (place) => runSql(indexFiles(place)[0], "DELETE FROM texts WHERE kind = 'change'"),
  ],
  [
    "without its label",
    (place) => runSql(indexFiles(place)[0], "DELETE FROM texts WHERE kind = 'label'"),
  ],
])("an index that is %s gives the same answers", async (_, spoil) => {
  const company = await openCompany();
  const { ledger, admin } = company;
  const { operationId } = await ledger.authorize(READ);
  await admin.revoke("clerk-daily");
  const answers = async () => [
    (await ledger.view({ at: 6 })).grants(),
    await ledger.log(),
    await ledger.why(operationId),
  ];
  const before = await answers();
  spoil(company);
  expect(await answers()).toEqual(before);
});

test("a record edited after it was indexed never reaches a past Authority or a story", async () => {
  const company = await openCompany();
  const { ledger } = company;
  const { operationId } = await ledger.authorize(refund("17"));
  await ledger.authorize(READ);
  await ledger.log();
  tamper(
    company,
    `UPDATE records SET record = replace(record, 'books/*', '**') WHERE position = 1`,
  );
  expect((await ledger.view({ at: 1 })).check({ ...READ, resource: "maps/1" }).verdict).toBe(
    "block",
  );
  tamper(company, `UPDATE records SET record = replace(record, 'EUR', 'USD') WHERE position = 5`);
  await expect(ledger.why(operationId)).rejects.toMatchObject({ code: "ledger_fault" });
});

test("several processes build the index at once, while the log grows", async () => {
  const { ledger, cli } = await openCompany();
  await addRefusals(ledger, 3000);
  const readers = Array.from({ length: 4 }, () =>
    cli("log", "--limit", "3000", "--before", "3000", "--json"),
  );
  await addRefusals(ledger, 2000);
  for (const { json } of await Promise.all(readers))
    expect(positionsOf(json)).toEqual([...Array(3000).keys()]);
  expect((await ledger.log({ verdict: "block", limit: 10_000 })).entries).toHaveLength(5000);
});

test("commits and recent stories do not build the index", async () => {
  const company = await openCompany();
  const { ledger } = company;
  const { operationId } = await ledger.authorize(READ);
  await ledger.finish(operationId, { status: "succeeded" });
  expect((await ledger.operation(operationId)).status).toBe("succeeded");
  expect(indexFiles(company)).toEqual([]);
});

test("on a long log, warm questions read only the records that they show", {
  timeout: 120_000,
}, async () => {
  const company = await openCompany();
  const { ledger, admin } = company;
  const { operationId } = await ledger.authorize(refund("17"));
  const start = numberIn(operationId);
  await addRefusals(ledger, BLOCK + 100);
  await admin.resolve(operationId, { status: "failed" });
  const log = await logOf(company);
  const story = async () => (await storyOf(log, start)).map(({ position }) => position);
  const end = start + BLOCK + 101;
  expect(await story()).toEqual([start, end]);
  await ledger.authorize(READ);
  await unwrap(readLog(log, {}));

  const read = vi.spyOn(log.store, "read");
  const found = async (filter) => positionsOf(await unwrap(readLog(log, filter)));
  expect(await found({ agent: "scout", verdict: "allow" })).toEqual([]);
  expect(await found({ action: "order.refund", since: start, until: end })).toEqual([start, end]);
  expect(await found({ verdict: "block", after: BLOCK - 3, limit: 4 })).toEqual(
    [-2, -1, 0, 1].map((n) => BLOCK + n),
  );
  expect(await found({ verdict: "block", before: BLOCK + 2, limit: 4 })).toEqual(
    [-2, -1, 0, 1].map((n) => BLOCK + n),
  );
  expect((await unwrap(why(log, operationId))).outcome).toBe("failed");
  expect((await unwrap(standpointAt(log, BLOCK))).authority.version).toBe(1);
  expect(await story()).toEqual([start, end]);
  const pages = await Promise.all(read.mock.results.map(({ value }) => value));
  expect(pages.flat().length).toBeLessThan(100);
});
