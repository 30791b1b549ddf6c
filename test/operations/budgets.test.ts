import { expect, test } from "vitest";
import { budget, DAY, HOUR, MINUTE, note, openShop, pay } from "./support.js";

const NO_EFFECT = { status: "failed", noEffect: true };

/** Shows that exactly this much is left, and spends none of it. */
async function expectRoom({ ledger }, amount, details) {
  const verdict = async (sum) => (await ledger.check(pay(sum, {}, details))).verdict;
  expect([await verdict(amount), await verdict(amount + 0.5)]).toEqual(["allow", "needs_approval"]);
}

test("four parallel spends of 0.15 against 0.45 allow exactly three", async () => {
  const { reason } = await openShop({ mandate: budget({ sum: "amount", max: 0.45, per: "day" }) });
  const reasons = await Promise.all([1, 2, 3, 4].map(() => reason(pay(0.15))));
  expect(reasons).toEqual(["granted", "granted", "granted", "approval_required"]);
});

test("below R3, an exhausted budget blocks", async () => {
  const budgets = { notes: { actions: "note", max: 1, per: "hour" } };
  const { reason, clock } = await openShop({ mandate: { budgets } });
  expect([await reason(note("a")), await reason(note("b"))]).toEqual([
    "granted",
    "budget_exhausted",
  ]);
  clock.advance(HOUR);
  expect(await reason(note("b"))).toBe("granted");
});

test.each([-1, 0.1 + 0.2, Number.NaN, "5", 2 ** 60])(
  "an amount of %j is invalid",
  async (amount) => {
    expect(await (await openShop()).reason(pay(amount))).toBe("invalid_argument");
  },
);

test("the command line refuses an amount that would lose digits", async () => {
  const { cli } = await openShop({ live: true, actions: { fetch: { risk: "R1" } } });
  const reason = async (action, args) =>
    (await cli("check", "bot", action, "--args", args, "--json")).json.reason;
  expect(await reason("pay", '{"to":"a","amount":100.00000000000000001}')).toBe("invalid_argument");
  expect(await reason("pay", '{"to":"a","amount":99.50}')).toBe("granted");
  expect(await reason("fetch", '{"a\\"__proto__":1,"n":12345678901234567890}')).toBe(
    "invalid_argument",
  );
  expect(await reason("pay", '{"to":"a","amount":1,"__proto__":{}}')).toBe("unexpected_argument");
});

test("an approved operation spends too, even past the limit", async () => {
  const shop = await openShop();
  const large = pay(150);
  await shop.tom.approve(await shop.ask(large));
  const id = await shop.start(large);
  await shop.ask(pay(0.01));
  await shop.ledger.finish(id, NO_EFFECT);
  await expectRoom(shop, 100);
});

test("budget comes back only with no effect, and only to the period that spent it", async () => {
  const shop = await openShop();
  const [old, failed] = [await shop.start(pay(30)), await shop.start(pay(20))];
  await shop.ledger.finish(failed, { status: "failed" });
  await expectRoom(shop, 50);
  shop.clock.advance(DAY);
  await shop.start(pay(60));
  await shop.ledger.finish(old, NO_EFFECT);
  await expectRoom(shop, 40);
});

test.each([
  ["hour", "Asia/Kathmandu", "2030-01-07T09:15Z", "2030-01-07T10:15Z"],
  ["day", "Pacific/Auckland", "2030-01-06T11:00Z", "2030-01-07T11:00Z"],
  ["day", "America/New_York", "2030-03-10T05:00Z", "2030-03-11T04:00Z"],
  ["day", "America/New_York", "2030-11-03T04:00Z", "2030-11-04T05:00Z"],
  ["week", "Asia/Tokyo", "2030-01-27T15:00Z", "2030-02-03T15:00Z"],
  ["month", "Europe/Lisbon", "2030-03-01T00:00Z", "2030-03-31T23:00Z"],
])("one %s in %s runs from %s to %s", async (per, timezone, from, to) => {
  const start = new Date(Date.parse(from) - 1).toISOString();
  const shop = await openShop({
    start,
    timezone,
    mandate: budget({ sum: "amount", max: 100, per }),
  });
  await shop.start(pay(100));
  shop.clock.advance(1);
  await shop.start(pay(70));
  shop.clock.advance(Date.parse(to) - Date.parse(from) - 1);
  await shop.start(pay(10));
  await expectRoom(shop, 20);
  shop.clock.advance(1);
  await expectRoom(shop, 100);
});

test("renaming a budget, or changing its measure or period, resets nothing", async () => {
  const shop = await openShop({ mandate: budget({ max: 5, per: "day" }) });
  await shop.start(pay(40));
  shop.clock.advance(DAY);
  await shop.start(pay(30));
  const renamed = (per) => ({ budgets: { cash: { actions: "pay", sum: "amount", max: 90, per } } });
  for (const [per, room] of Object.entries({ day: 60, week: 20, total: 20, hour: 60 })) {
    await shop.amend({ mandate: renamed(per) });
    await expectRoom(shop, room);
  }
});

test("changing the time zone forgets no spending of the new zone's period", async () => {
  const shop = await openShop({ start: "2030-01-07T23:00Z" });
  await shop.start(pay(60));
  shop.clock.advance(2 * HOUR);
  await shop.start(pay(10));
  await shop.amend({ timezone: "America/New_York" });
  await expectRoom(shop, 30);
  shop.clock.advance(4 * HOUR);
  await expectRoom(shop, 100);
});

test("what was spent under a clock that ran ahead counts now, and refunds no later day", async () => {
  const shop = await openShop();
  await shop.start(pay(20));
  shop.clock.advance(40 * DAY);
  const misdated = await shop.start(pay(50));
  shop.clock.advance(-40 * DAY + MINUTE);
  expect(await shop.reason(pay(1))).toBe("ledger_fault");
  await shop.admin.recover("the clock was wrong");
  await expectRoom(shop, 30);

  shop.clock.advance(DAY);
  await shop.start(pay(90));
  await shop.ledger.finish(misdated, NO_EFFECT);
  await expectRoom(shop, 10);
});

test("a per-run budget is kept for each run, across a restart, and needs a run", async () => {
  const budgets = {
    each: { actions: "pay", sum: "amount", max: 10, per: "run" },
    all: { actions: "pay", max: 99, per: "day" },
  };
  const shop = await openShop({ mandate: { budgets } });
  expect(await shop.reason(pay(1))).toBe("missing_argument");
  const id = await shop.start({ agent: "bot", run: "a", effects: [pay(3), pay(4)] });
  await expectRoom({ ledger: await shop.reopen() }, 3, { run: "a" });
  await expectRoom(shop, 10, { run: "b" });
  await shop.ledger.finish(id, NO_EFFECT);
  await expectRoom(shop, 10, { run: "a" });
});

test("a mandate bound to a run lifts an ask in that run alone", async () => {
  const errand = { agent: "bot", run: "r1", grants: { go: { allow: "fetch" } } };
  const { reason } = await openShop({ mandates: { errand } });
  const fetch = (run) => reason({ agent: "bot", action: "fetch", resource: `x/${run}`, run });
  expect([await fetch("r1"), await fetch("r2"), await fetch()]).toEqual([
    "granted",
    "approval_required",
    "approval_required",
  ]);
});

test("the mandate that ends first pays, while it has room", async () => {
  const short = {
    agent: "bot",
    until: "2031-01-01",
    grants: { pay: { allow: "pay" } },
    ...budget({ max: 1, per: "total" }),
  };
  const { ledger } = await openShop({ mandates: { short } });
  const payer = async () => (await ledger.authorize(pay(5))).grant;
  expect([await payer(), await payer()]).toEqual(["short/pay", "work/pay"]);
});
