/** Slips that callers make, none of which may allow more or record a secret. */
import { expect, test } from "vitest";
import { openCompany } from "../support/company.js";

const args = { order: "1", amount: 5, currency: "EUR" };
const refund = { agent: "clerk", action: "order.refund", args };

test("null for an optional argument is the same operation as leaving it out", async () => {
  const { ledger } = await openCompany();
  expect((await ledger.authorize(refund)).verdict).toBe("allow");
  expect((await ledger.authorize({ ...refund, args: { ...args, card: null } })).reason).toBe(
    "in_progress",
  );
});

test("an id cannot step out of a prohibition through the resource's template", async () => {
  const view = await (await openCompany()).ledger.view();
  const update = (isbn) =>
    view.check({ agent: "clerk", action: "stock.update", args: { isbn, count: 1 } });
  expect(update("1/../7").reason).toBe("invalid_argument");
  expect(update("rare-1/../7").reason).toBe("prohibited");
  expect(update("rare-1/7").reason).toBe("prohibited");
  expect(update("x/../rare-1").reason).toBe("prohibited");
  expect(update("7..9").verdict).toBe("allow");
});

test("a view judges every effect of a call", async () => {
  const view = await (await openCompany()).ledger.view();
  const read = { action: "stock.read", resource: "books/1" };
  expect(view.check({ agent: "clerk", effects: [read, read] }).verdict).toBe("allow");
  expect(view.check({ agent: "clerk", effects: [read, { action: "staff.access" }] }).reason).toBe(
    "prohibited",
  );
});

test("arguments typed without --args are recorded nowhere", async () => {
  const { cli } = await openCompany();
  const json = '{"card":"4111111111111111"}';
  const runs = [
    await cli("authorize", "clerk", "order.refnd", json),
    await cli("authorize", "clerk", json),
    await cli("export"),
  ];
  expect(runs.map(({ exit }) => exit)).toEqual([3, 2, 0]);
  expect(JSON.stringify(runs)).not.toContain("41111111");
});

test("a field under another library's name is refused rather than dropped", async () => {
  const { ledger } = await openCompany();
  await expect(ledger.authorize({ ...refund, idempotencyKey: "a" })).rejects.toThrow(
    'It is called "key"',
  );
  await expect(ledger.requests({ agent: "clerc" })).rejects.toThrow('Did you mean "clerk"');
});

test("a readback function that finds only the id verifies nothing", async () => {
  const { ledger } = await openCompany();
  const run = (order, readback) =>
    ledger.run({ ...refund, args: { ...args, order } }, { execute: () => 1, readback });
  expect(await run("1", () => ({ order: "1", cents: 999_900 }))).toMatchObject({
    outcome: "claimed",
    problem: expect.stringContaining("amount or currency"),
  });
  expect(await run("2", () => ({ amount: 5, currency: "EUR" }))).toMatchObject({
    outcome: "verified",
  });

  const effects = ["3", "4"].map((order) => ({ action: "order.refund", args: { ...args, order } }));
  const seen = [effects[0].args, { ...effects[1].args, amount: 6 }];
  expect(
    await ledger.run({ agent: "clerk", effects }, { execute: () => 1, readback: () => seen }),
  ).toMatchObject({ outcome: "mismatched" });
});
