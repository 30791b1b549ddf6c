import { expect, onTestFinished, test, vi } from "vitest";
import { sha256 } from "../../src/ledger/crypto.js";
import { followLog } from "../../src/services/history/audit-log.js";
import { openClocked } from "../replay/support.js";
import { EXAMPLE_POLICY, openCompany } from "../support/company.js";
import { addRefusals, logOf, numberIn, READ, refund, tamper } from "./support.js";

const FAULT = { code: "ledger_fault" };
const BLOCKED = { verdict: "block", reason: "ledger_fault" };

/** Three approved refunds behind a snapshot, so that the gate does not read them again. */
async function withRefunds(later = 200) {
  const company = await openClocked();
  const ids = [];
  for (const amount of [52, 53, 54]) ids.push(await company.perform(refund(`${amount}`, amount)));
  await addRefusals(company.ledger, later);
  await company.ledger.close();
  company.writePolicy(EXAMPLE_POLICY.replace("max: 40", "max: 60"));
  const edit = (from, to, where = "1") =>
    tamper(
      company,
      `UPDATE records SET record = replace(record, '${from}', '${to}') WHERE ${where}`,
    );
  const inflate = (where) => edit('"amount":54', '"amount":9000', where);
  return { ...company, ledger: await company.reopen(), id: ids[2], edit, inflate };
}

const faultIn = ({ fault }) => expect(fault).toMatch(/cannot be read past record/);
const rejects = (answer) => expect(answer).rejects.toMatchObject(FAULT);

async function planFails({ ledger }) {
  const told = await ledger.plan().then(({ history, warnings }) => history ?? warnings[0], String);
  expect(told).toMatch(/cannot be read past record/);
}

test.each([
  ["review", ({ ledger }) => rejects(ledger.review())],
  ["report", ({ ledger }) => rejects(ledger.report())],
  ["replay", ({ ledger }) => rejects(ledger.replay())],
  ["plan", planFails],
  ["log", async ({ ledger }) => faultIn(await ledger.log())],
  ["why", async ({ ledger }) => faultIn(await ledger.why(5))],
  ["a view of the past", ({ ledger }) => rejects(ledger.view({ at: 5 }))],
  ["a closed operation", ({ ledger, id }) => rejects(ledger.operation(id))],
])("%s meets an edited record, and the gate then blocks", async (_, meet) => {
  const company = await withRefunds();
  company.inflate();
  expect(await company.ledger.check(READ)).toMatchObject({ verdict: "allow" });
  await meet(company);
  for (const ledger of [company.ledger, await company.reopen()])
    expect(await ledger.check(READ)).toMatchObject(BLOCKED);
});

test.each(["review", "report"])("%s checks what it reads after its summary", async (name) => {
  const { ledger, inflate } = await withRefunds(1100);
  await ledger[name]();
  inflate();
  await rejects(ledger[name]());
});

test("links that were made good again do not lead to the head", async () => {
  const company = await withRefunds();
  const { ledger, id, inflate, edit } = company;
  const { store } = await logOf(company);
  const position = numberIn(id);
  const hash = async () => sha256((await store.read(position, 1))[0]);
  const before = await hash();
  inflate(`position = ${position}`);
  edit(before, await hash());
  await rejects(ledger.review());
});

test("plan checks a policy that is older than its recent records", async () => {
  const company = await withRefunds(5100);
  company.edit('max\\":40', 'max\\":41');
  await planFails(company);
});

test("following outlasts a store that goes away, and says so once each time", async () => {
  const company = await openCompany();
  const log = await logOf(company);
  const onOutage = vi.fn();
  const pages = followLog(log, { verdict: "allow" }, { onOutage });
  onTestFinished(() => pages.return(undefined));
  expect((await pages.next()).value).toEqual([]);
  const { read } = log.store;
  const reading = vi.spyOn(log.store, "read");
  const away = () => Promise.reject(new Error("the database is restarting"));
  // It goes away while the follower waits, and then while it catches up.
  for (const [round, reads] of [
    [away, away],
    [read, read, away],
  ].entries()) {
    const { operationId } = await company.ledger.authorize(READ);
    for (const each of reads) reading.mockImplementationOnce(each);
    expect((await pages.next()).value).toMatchObject([{ position: numberIn(operationId) }]);
    expect(onOutage).toHaveBeenCalledTimes(round + 1);
  }
  expect(onOutage.mock.calls[1][0]).toMatch(/the database is restarting\. Trying again/);
});

test("following ends at damage", async () => {
  const { ledger, inflate } = await withRefunds();
  inflate();
  const entries = ledger.follow({ limit: 1 });
  expect((await entries.next()).value.unchecked).toBe(true);
  await rejects(entries.next());
  expect(await ledger.check(READ)).toMatchObject(BLOCKED);
});
