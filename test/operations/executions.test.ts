import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { unlock } from "../../src/services/people/keyring.js";
import { resolve } from "../../src/services/people/settling.js";
import { keyFor, perform } from "../../src/services/people/signing.js";
import { openProject } from "../../src/services/project/project.js";
import { unwrap } from "../../src/services/result.js";
import { budget, DAY, HOUR, MINUTE, note, openShop, pay, refusal } from "./support.js";

const SUCCEEDED = { status: "succeeded" };
const NO_EFFECT = { status: "failed", noEffect: true };

describe("keys", () => {
  test("a step rerun with its key makes one effect, and gets what was recorded", async () => {
    const { ledger, reopen, clock } = await openShop();
    const payment = pay(5, {}, { key: "step-1" });
    let effects = 0;
    const execute = () => ({ receipt: ++effects });
    const { operationId } = await ledger.run(payment, { execute });
    await ledger.close();
    clock.advance(2 * DAY);

    expect(await (await reopen()).run(payment, { execute })).toMatchObject({
      verdict: "block",
      reason: "already_done",
      operationId,
      recorded: { status: "succeeded", outcome: "claimed", result: { receipt: 1 } },
    });
    expect(effects).toBe(1);
  });

  test("a key is its agent's, is used up only by allow, and never allows again", async () => {
    const { ledger, reason, start, clock } = await openShop();
    const payment = pay(5, {}, { key: "k" });
    expect(await reason(pay(500, {}, { key: "k" }))).toBe("approval_required");
    const id = await start(payment);
    expect(await reason(pay(6, {}, { key: "k" }))).toBe("key_reused");
    await start(pay(6, {}, { key: "k", agent: "other" }));
    expect(await reason(payment)).toBe("in_progress");
    expect(await reason({ ...payment, key: "fresh" })).toBe("in_progress");
    clock.advance(HOUR);
    expect(await reason(payment)).toBe("outcome_unknown");
    await ledger.finish(id, NO_EFFECT);
    expect(await reason(payment)).toBe("already_done");
    await start({ ...payment, key: "fresh" });
  });
});

test.each([
  ["pay", SUCCEEDED, "granted"],
  ["pay", { status: "failed" }, "outcome_unknown"],
  ["pay", NO_EFFECT, "granted"],
  ["pay", { status: "unknown" }, "outcome_unknown"],
  ["note", { status: "failed" }, "granted"],
  ["note", { status: "unknown" }, "outcome_unknown"],
  ["look", { status: "unknown" }, "granted"],
])("%s after %j is %s", async (action, report, expected) => {
  const { ledger, start, reason } = await openShop();
  const operation = { pay: pay(1), note: note("a"), look: { agent: "bot", action } }[action];
  await ledger.finish(await start(operation), report);
  expect(await reason(operation)).toBe(expected);
});

test("a lease can be renewed while it runs, and a late finish is still recorded", async () => {
  const { ledger, start, clock } = await openShop();
  const id = await start(pay(1));
  clock.advance(MINUTE);
  expect(await ledger.renew(id)).toMatchObject({ leaseEnds: "2030-01-07T10:03:00Z" });
  clock.advance(2 * MINUTE - 1);
  expect((await ledger.operation(id)).status).toBe("started");
  clock.advance(1);
  await expect(ledger.renew(id)).rejects.toMatchObject(refusal("conflict", "is unknown. Report"));
  expect(await ledger.finish(id, SUCCEEDED)).toMatchObject({ outcome: "claimed" });
  await expect(ledger.renew(id)).rejects.toThrow(/it has succeeded\.$/);
});

test("an operation that closed by itself can be finished long afterwards", async () => {
  const { ledger, start, clock } = await openShop();
  const look = { agent: "bot", action: "look", key: "k" };
  const id = await start(look);
  clock.advance(3 * DAY);
  await start(note("later"));
  await ledger.finish(id, { ...SUCCEEDED, result: 7 });
  expect((await ledger.authorize(look)).recorded).toMatchObject({ ...SUCCEEDED, result: 7 });
});

test("finish can be repeated but not contradicted, and bad input records nothing", async () => {
  const { ledger, start } = await openShop();
  const id = await start(pay(1));
  for (const bad of [
    undefined,
    { status: "verified" },
    { ...SUCCEEDED, noEffect: true },
    { ...SUCCEEDED, wait: Number.NaN },
  ]) {
    await expect(ledger.finish(id, bad)).rejects.toMatchObject(refusal("bad_input"));
  }
  await expect(ledger.finish(undefined, SUCCEEDED)).rejects.toMatchObject(refusal("bad_input"));
  await expect(ledger.finish("op-1", SUCCEEDED)).rejects.toMatchObject(refusal("not_found"));
  expect((await ledger.operation(id)).status).toBe("started");

  const circular = { outcome: "verified" };
  circular.self = circular;
  const done = await ledger.finish(id, { ...SUCCEEDED, result: circular });
  expect(done.outcome).toBe("claimed");
  expect(await ledger.finish(id, SUCCEEDED)).toEqual(done);
  await expect(ledger.finish(id, NO_EFFECT)).rejects.toThrow("Only a person");
});

test("the command keeps every digit of a result", async () => {
  const { ledger, start, cli } = await openShop({ live: true });
  const payment = pay(1, {}, { key: "k" });
  const result = '{"id":12345678901234567890}';
  const done = await cli(
    "finish",
    await start(payment),
    "--status",
    "succeeded",
    "--result",
    result,
    "--json",
  );
  expect(done).toMatchObject({ exit: 0, json: { status: "succeeded", outcome: "claimed" } });
  expect((await ledger.authorize(payment)).recorded.result).toEqual({ id: "12345678901234567890" });
});

describe("resolve", () => {
  const twoNotes = { mandate: { budgets: { n: { actions: "note", max: 2, per: "total" } } } };

  async function expectOneLeft({ reason }) {
    expect([await reason(note("x")), await reason(note("y"))]).toEqual([
      "granted",
      "budget_exhausted",
    ]);
  }

  test("a closed operation gives its budget back once, whoever says so and however often", async () => {
    const shop = await openShop(twoNotes);
    const { ledger, tom, start, clock } = shop;
    const [id] = [await start(note("a")), await start(note("b"))];
    await ledger.finish(id, { status: "failed" });
    clock.advance(DAY);
    const other = await shop.reopen();
    await Promise.allSettled([
      tom.resolve(id, NO_EFFECT),
      other.finish(id, NO_EFFECT),
      ledger.finish(id, NO_EFFECT),
    ]);
    clock.advance(DAY);
    await ledger.finish(id, NO_EFFECT);
    await expect(tom.resolve(id, NO_EFFECT)).rejects.toMatchObject(refusal("conflict"));
    await expectOneLeft(shop);
  });

  test("it is refused if the agent reported while the person was reading", async () => {
    const shop = await openShop(twoNotes);
    const [id] = [await shop.start(note("a")), await shop.start(note("b"))];
    const project = await unwrap(openProject(shop));
    onTestFinished(() => project.log.close());
    const file = await unwrap(keyFor(project, "tom"));
    const act = await unwrap(resolve(id, NO_EFFECT)(project, file));
    await shop.ledger.finish(id, NO_EFFECT);

    await expect(unwrap(perform(project, act, () => unlock(file).right))).rejects.toThrow(
      "Look again",
    );
    await expectOneLeft(shop);
  });

  test("a person can overrule a claimed success", async () => {
    const { ledger, tom, start } = await openShop({ mandate: budget({ max: 1, per: "total" }) });
    const id = await start(pay(1));
    await ledger.finish(id, SUCCEEDED);
    expect(await tom.resolve(id, NO_EFFECT)).toMatchObject({ status: "failed", by: "tom" });
    await start(pay(1));
  });

  test("a later report is recorded, and the person's word stands", async () => {
    const { ledger, tom, start, reason } = await openShop();
    const payment = pay(100, {}, { key: "k" });
    const id = await start(payment);
    await tom.resolve(id, SUCCEEDED);
    expect(await ledger.finish(id, { ...NO_EFFECT, result: "declined" })).toMatchObject({
      status: "succeeded",
      problem: expect.stringContaining("resolved it as succeeded"),
    });
    expect((await ledger.authorize(payment)).recorded.result).toBe("declined");
    expect(await reason(pay(1))).toBe("approval_required");
    await expect(tom.resolve(id, NO_EFFECT)).rejects.toThrow("already been resolved");
  });
});

test("stop_after suspends the mandate until resume, which starts the count again", async () => {
  const { ledger, tom, start, reason, clock } = await openShop({
    mandate: { stop_after: { failed: 2 } },
  });
  const fail = async () =>
    (await ledger.finish(await start(pay(1)), { status: "failed" })).suspended;
  expect([await fail(), await fail()]).toEqual([undefined, ["work"]]);
  clock.advance(90 * DAY);
  expect(await reason(note("a"))).toBe("stopped");
  await start(pay(1, {}, { agent: "other" }));
  expect(await tom.resume("bot", "mended")).toMatchObject({ mandates: ["work"] });
  expect([await fail(), await fail()]).toEqual([undefined, ["work"]]);
});

test("stop lists what is in flight, lets it finish, and is lifted only by resume", async () => {
  const { ledger, tom, start, reason, clock } = await openShop();
  await ledger.finish(await start(pay(1)), SUCCEEDED);
  const [lost, failed] = [await start(pay(1)), await start(pay(1))];
  await ledger.finish(failed, { status: "failed" });
  clock.advance(HOUR);
  const running = await start(pay(1));
  await start(pay(1, {}, { agent: "other" }));

  const { inFlight } = await tom.stop("bot", "odd payments");
  expect(inFlight.map(({ operationId, status }) => [operationId, status])).toEqual([
    [lost, "unknown"],
    [failed, "failed"],
    [running, "started"],
  ]);
  await ledger.finish(running, SUCCEEDED);
  clock.advance(365 * DAY);
  expect(await reason(note("a"))).toBe("stopped");
  await expect(tom.resume("bot")).rejects.toMatchObject(refusal("bad_input", "cause"));
  await tom.resume("bot", "checked");
  await start(note("a"));
});

test("a withdrawal has an owner and a check, says what cannot be recalled, and refunds nothing", async () => {
  const { ledger, tom, enrol, start, reason, cli } = await openShop({ live: true });
  const vic = await enrol("vic");
  const id = await start(pay(100));
  await ledger.finish(id, SUCCEEDED);
  for (const bad of [undefined, { cause: "a", check: "b" }, { cause: "a", unrecalled: "b" }]) {
    await expect(tom.withdraw(id, bad)).rejects.toMatchObject(refusal("bad_input"));
  }
  await expect(tom.withdraw(id, { check: "gone" })).rejects.toThrow("No withdrawal");
  await expect(vic.withdraw(id, { cause: "wrong" })).rejects.toMatchObject(refusal("forbidden"));

  const opened = await cli(
    "withdraw",
    id,
    "--cause",
    "wrong payee",
    "--owner",
    "vic",
    "--as",
    "tom",
    "--yes",
  );
  expect(opened.stdout).toMatch(/for vic.*wrong payee.*cannot be recalled/s);
  await expect(tom.withdraw(id, { cause: "again" })).rejects.toThrow("already open, with vic");
  expect(await vic.withdraw(id, { check: "bank statement", unrecalled: "the fee" })).toMatchObject({
    status: "closed",
    owner: "vic",
  });
  expect(await reason(pay(1))).toBe("approval_required");
});

describe("a failure whose effect the readback finds", () => {
  /** The file is there from an earlier payment, so the readback finds it whatever this one does. */
  async function paidBefore() {
    const readback = { file: "{to}", expect: "paid" };
    const args = { to: "string", amount: "number" };
    const shop = await openShop({ actions: { pay: { risk: "R3", args, lease: "2m", readback } } });
    writeFileSync(join(shop.dir, "ana"), "paid");
    const id = await shop.start(pay(60, { to: "ana" }, { key: "k" }));
    return { ...shop, id, attention: async () => (await shop.ledger.report()).attention };
  }

  test.each(["before", "after"])("reported %s it, is for a person to correct", async (order) => {
    const { ledger, tom, id, attention, clock, reason, start } = await paidBefore();
    const steps = [() => ledger.finish(id, { status: "failed" }), () => ledger.readback()];
    clock.advance(HOUR);
    for (const step of order === "before" ? steps : steps.reverse()) {
      await step();
      await attention();
    }
    expect(await ledger.operation(id)).toMatchObject({ outcome: "verified" });
    expect(await attention()).toMatchObject([{ kind: "disputed", operationId: id }]);
    expect((await ledger.check(pay(60))).verdict).toBe("needs_approval");

    expect(await tom.resolve(id, NO_EFFECT)).toMatchObject({ outcome: "failed" });
    expect(await ledger.readback()).toEqual([]);
    expect(await ledger.report()).toMatchObject({
      attention: [],
      totals: { failed: 1, verified: 0 },
    });
    expect(await ledger.check(pay(60, { to: "ana" }, { key: "k" }))).toMatchObject({
      recorded: { status: "failed" },
    });
    await start(pay(100));
    expect(await reason(pay(1))).toBe("approval_required");
    await expect(tom.resolve(id, SUCCEEDED)).rejects.toThrow("already been resolved");
    expect(await ledger.replay()).toMatchObject({ different: 0, undecided: 0 });
  });

  test("is settled too by a person who agrees with the readback", async () => {
    const { ledger, tom, id, attention } = await paidBefore();
    await ledger.finish(id, { status: "failed" });
    await ledger.readback();
    await tom.resolve(id, SUCCEEDED);
    expect(await attention()).toEqual([]);
    expect((await ledger.check(pay(60))).verdict).toBe("needs_approval");
  });
});
