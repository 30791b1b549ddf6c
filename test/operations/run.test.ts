import { expect, test, vi } from "vitest";
import { NoEffectError } from "../../src/api/library.js";
import { MINUTE, openShop, pay, refusal, send } from "./support.js";

const execute = () => "done";
const throwing = (error) => () => {
  throw error;
};

test("what is shown, digested and executed is one frozen copy", async () => {
  const { ledger, tom } = await openShop();
  const operation = { agent: "bot", action: "fetch", args: { to: ["ann"] } };
  const running = ledger.run(operation, { wait: MINUTE, execute: ({ args }) => args });
  operation.args.to.push("eve");
  await expect.poll(() => ledger.requests()).toHaveLength(1);
  const [request] = await ledger.requests();
  await tom.approve(request.requestId);

  const { result } = await running;
  expect([request.args, result]).toEqual([{ to: ["ann"] }, { to: ["ann"] }]);
  expect(() => result.to.push("eve")).toThrow(TypeError);
});

test("unless allowed, nothing is executed", async () => {
  const { ledger, start } = await openShop();
  const [spy, running] = [vi.fn(), pay(1)];
  await start(running);
  for (const operation of [send(), { agent: "bot", action: "banned" }, pay(), running]) {
    expect(await ledger.run(operation, { execute: spy })).not.toHaveProperty("status");
  }
  expect(spy).not.toHaveBeenCalled();
});

test.each([
  ["no function", undefined, "claimed"],
  ["true", () => true, "verified"],
  ["false", () => false, "mismatched"],
  ["null", async () => null, "mismatched"],
  ["the same values", () => ({ amount: "5.00", other: 1 }), "verified"],
  ["the same as a bigint", () => ({ amount: 5n }), "verified"],
  ["another value", () => ({ amount: 50n }), "mismatched"],
  ["nothing comparable", () => ({ outcome: "verified" }), "claimed"],
  ["nothing", () => {}, "unreadable"],
  ["a truthy word", () => "yes", "unreadable"],
  ["an error", throwing(new Error("down")), "unreadable"],
])("a readback that gives %s", async (_, readback, outcome) => {
  const { ledger } = await openShop();
  const ran = await ledger.run(pay(5), { execute, readback });
  expect(ran).toMatchObject({ verdict: "allow", status: "succeeded", outcome, result: "done" });
  expect((await ledger.operation(ran.operationId)).outcome).toBe(outcome);
});

test("a readback function is retried inside within", async () => {
  const { ledger } = await openShop();
  let looks = 0;
  const ran = await ledger.run(pay(5), {
    execute,
    readback: () => ++looks === 3,
    within: 60_000.5,
  });
  expect([ran.outcome, looks]).toEqual(["verified", 3]);
});

test.each([
  [new Error("declined"), "failed", "outcome_unknown"],
  [Object.create(null), "failed", "outcome_unknown"],
  [new TypeError("fetch failed", { cause: { code: "ECONNRESET" } }), "unknown", "outcome_unknown"],
  [
    new Error("sdk", {
      cause: new TypeError("fetch failed", { cause: { code: "UND_ERR_SOCKET" } }),
    }),
    "unknown",
    "outcome_unknown",
  ],
  [new DOMException("slow", "TimeoutError"), "unknown", "outcome_unknown"],
  [new NoEffectError("not sent"), "failed", "granted"],
])("error %# is thrown again, once it is recorded", async (error, status, repeat) => {
  const { ledger, reason } = await openShop();
  const payment = pay(100);
  let id;
  const failing = (_, { operationId }) => {
    id = operationId;
    throw error;
  };
  await expect(ledger.run(payment, { execute: failing, readback: () => false })).rejects.toBe(
    error,
  );
  expect((await ledger.operation(id)).status).toBe(status);
  expect(await reason(payment)).toBe(repeat);
});

test("an error whose effect the readback sees is settled as succeeded", async () => {
  const { ledger } = await openShop();
  const payment = pay(1, {}, { key: "k" });
  const options = { execute: throwing(new Error("502")), readback: () => true };
  await expect(ledger.run(payment, options)).rejects.toThrow("502");
  expect((await ledger.authorize(payment)).recorded).toEqual({
    status: "succeeded",
    outcome: "verified",
  });
});

test.each([
  ["a result", (work) => work.resolve("late"), "succeeded"],
  ["word that nothing happened", (work) => work.reject(new NoEffectError()), "failed"],
])("a timeout is unknown, and %s that comes later is recorded", async (_, end, status) => {
  const { ledger } = await openShop();
  let work;
  const slow = (_, { signal }) =>
    new Promise((resolve, reject) => {
      work = { resolve, reject, signal };
    });
  const ran = await ledger.run(pay(1), { execute: slow, timeout: 1 });
  expect([ran.status, work.signal.aborted]).toEqual(["unknown", true]);
  end(work);
  await expect.poll(() => ledger.operation(ran.operationId)).toMatchObject({ status });
});

test("long work can renew its lease", async () => {
  const { ledger, clock } = await openShop();
  const work = async (_, { operationId, renew }) => {
    clock.advance(1.5 * MINUTE);
    await renew();
    clock.advance(1.5 * MINUTE);
    return (await ledger.operation(operationId)).status;
  };
  expect((await ledger.run(pay(1), { execute: work })).result).toBe("started");
});

test("a ledger that fails after the work does not hide the result", async () => {
  const { ledger } = await openShop();
  expect(await ledger.run(pay(1), { execute: () => ledger.close().then(execute) })).toMatchObject({
    status: "unknown",
    result: "done",
    problem: expect.any(String),
  });
});

test.each([
  undefined,
  { execute: "work" },
  { execute, readback: true },
  { execute, wait: Number.NaN },
  { execute, within: "5s" },
  { execute, within: Number.POSITIVE_INFINITY },
  { execute, timeout: 0 },
  { execute, timeout: 2 ** 31 },
])("the options %o are refused before anything starts", async (options) => {
  const { ledger, start } = await openShop();
  const payment = pay(100);
  await expect(ledger.run(payment, options)).rejects.toMatchObject(refusal("bad_input"));
  await start(payment);
});
