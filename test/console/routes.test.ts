import { expect, test } from "vitest";
import { EXAMPLE_POLICY, manualClock } from "../support/company.js";
import { serveCompany } from "../support/server.js";

const DAY = 86_400_000;

const refund = (amount, order = `${amount}`) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order, amount, currency: "EUR" },
});

async function served(options) {
  const clock = manualClock();
  const company = await serveCompany({ clock, ...options });
  const get = async (path, person) => (await (await company.asPerson(person)).get(path)).json;
  return { ...company, clock, get };
}

test("the inbox puts the reader's own first, and pages", async () => {
  const { ledger, enrol, get, clock } = await served();
  const tom = await enrol("tom");
  const lost = await ledger.authorize(refund(10));
  await ledger.finish(lost.operationId, { status: "unknown" });
  const args = { to: ["a@example.com"], subject: "Hello", body: "Hello" };
  const mail = await ledger.authorize({ agent: "clerk", action: "mail.send", args });
  const removal = await ledger.authorize({ agent: "clerk", action: "stock.delete" });
  await tom.approve(removal.requestId);
  const question = await ledger.escalate({ agent: "scout", question: "Room?", domain: "finance" });
  const listed = ({ items }) => items.map(({ id, yours }) => [id, yours]);

  expect(listed(await get("/inbox", "tom"))).toEqual([
    [question.escalationId, true],
    [lost.operationId, true],
    [mail.requestId, false],
    [removal.requestId, false],
  ]);
  const first = await get("/inbox?limit=3");
  expect(first).toMatchObject({ total: 4, yours: 3 });
  expect(first.items.map(({ kind }) => kind)).toEqual(["request", "request", "unknown"]);
  expect((await get(`/inbox?after=${first.next}`)).items).toMatchObject([{ question: "Room?" }]);
  expect(listed(await get(`/inbox?id=${lost.operationId}`))).toEqual([[lost.operationId, true]]);

  clock.advance(8 * DAY);
  expect(listed(await get("/inbox"))).toEqual([[lost.operationId, true]]);
});

test("a budget is exact, never has less than nothing left, and renews with its period", async () => {
  const { ledger, admin, get, clock } = await served();
  const balance = async () => (await get("/agents/clerk")).fullest;
  await ledger.authorize(refund(0.1));
  await ledger.authorize(refund(0.2));
  expect(await balance()).toMatchObject({ name: "daily", used: "0.3", left: "199.7" });
  await admin.approve((await ledger.authorize(refund(500))).requestId);
  await ledger.authorize(refund(500));
  expect(await balance()).toMatchObject({ used: "500.3", left: "0", share: 1 });
  clock.advance(DAY);
  expect(await balance()).toMatchObject({ used: "0", left: "200", share: 0 });
});

test("an agent shows what was revoked, and is found by name whatever its case and accents", async () => {
  const { admin, get } = await served({ policy: EXAMPLE_POLICY.replace("Clara", "Zoë") });
  await admin.revoke("clerk-daily/mail", "Too chatty");
  await admin.revoke("clerk-refunds");
  expect((await get("/agents/clerk")).mandates).toMatchObject([
    { status: "active", revokedGrants: [{ id: "clerk-daily/mail", cause: "Too chatty" }] },
    { status: "revoked", halted: { by: "ines" }, grants: [] },
  ]);
  expect((await get("/agents?search=ZOE")).items).toMatchObject([
    { id: "clerk", allowed: 2, asked: 1 },
  ]);
  expect(await get("/agents/clark")).toMatchObject({ code: "not_found" });
});

test("the matrix gives each standing, now and in the past", async () => {
  const { admin, get } = await served();
  const { position } = await admin.stop("clerk");
  async function rowOf(agent, query = "") {
    const { actions, items } = await get(`/matrix?agents=${agent}${query}`);
    return Object.fromEntries(actions.map(({ id }, index) => [id, items[0].cells[index]]));
  }
  expect(await rowOf("clerk", `&at=${position - 1}`)).toMatchObject({
    "mail.send": "ask",
    "order.refund": "limited",
    "review.draft": "none",
    "staff.access": "never",
  });
  expect(await rowOf("clerk", "&actions=refund")).toEqual({ "order.refund": "paused" });
  expect(await rowOf("scout", "&actions=stock.read")).toEqual({ "stock.read": "allow" });
});

test("trends have every day of the period, across a change of clocks", async () => {
  const { ledger, get, clock } = await served();
  clock.advance(Date.parse("2030-03-29T12:00:00Z") - clock());
  await ledger.run(refund(5), { execute: () => undefined, readback: () => true });
  await ledger.authorize(refund(65));
  // In Lisbon this is already the second of April.
  clock.advance(Date.parse("2030-04-01T23:30:00Z") - clock());
  await ledger.run(refund(6), { execute: () => undefined });
  const { days, weeks, agents } = await get("/trends?days=7");
  expect(days.map(({ date, verified, claimed }) => `${date} ${verified} ${claimed}`)).toEqual([
    "2030-03-27 0 0",
    "2030-03-28 0 0",
    "2030-03-29 1 0",
    "2030-03-30 0 0",
    "2030-03-31 0 0",
    "2030-04-01 0 0",
    "2030-04-02 0 1",
  ]);
  expect(weeks).toMatchObject([
    { date: "2030-03-25", requests: 1 },
    { date: "2030-04-01", requests: 0 },
  ]);
  expect(agents).toMatchObject([{ agent: "clerk", total: 2 }]);
});
