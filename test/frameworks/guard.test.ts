import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { GuardError } from "../../src/api/library.js";
import { CLERK, openDesk, POLICY } from "./support.js";

const REFUND = { ...CLERK, action: "order.refund" };

test("a plain function runs on what was authorised, or throws a GuardError", async () => {
  const { ledger, refund, paid } = await openDesk();
  const guarded = ledger.guard(refund, REFUND);
  const input = { amount: 5 };
  const running = guarded(input);
  input.amount = 5000;
  expect(await running).toBe("refunded 5");
  const error = await guarded({ amount: 90 }).catch((error) => error);
  expect(error).toBeInstanceOf(GuardError);
  expect(error.decision).toMatchObject({ verdict: "needs_approval", requestId: /req-/ });
  await expect(guarded({ amount: 13 })).rejects.toThrow("The bank is closed.");
  await ledger.close();
  await expect(guarded({ amount: 5 })).rejects.toThrow("ledger_fault");
  expect(paid()).toEqual([5, 13]);
});

test("positional arguments need an operation, which may give the key", async () => {
  const { ledger, refund, paid } = await openDesk();
  const pay = (_order, amount) => refund({ amount });
  await expect(ledger.guard(pay, REFUND)("o-1", 5)).rejects.toThrow("only the first argument");
  const operation = (key, amount) => ({ key, args: { amount } });
  const guarded = ledger.guard(pay, { ...REFUND, operation });
  expect([await guarded("o-1", 5), await guarded("o-1", 5)]).toEqual(["refunded 5", "refunded 5"]);
  expect(paid()).toEqual([5]);
});

test.each([
  [async (amount) => ({ args: { amount } }), "must be a plain object"],
  [() => {}, "must be a plain object"],
  [(amount) => ({ amount }), 'not "amount"'],
  [() => ({ key: "k" }), "only the first argument"],
])("an operation that would hide the arguments is an error: %#", async (operation, message) => {
  const { ledger, refund, paid } = await openDesk();
  await expect(ledger.guard(refund, { ...REFUND, operation })(5, "o-1")).rejects.toThrow(message);
  expect(paid()).toEqual([]);
});

test("what an operation leaves out keeps its default", async () => {
  const { ledger, refund, paid } = await openDesk();
  const guarded = ledger.guard(refund, { ...REFUND, operation: () => ({ key: undefined }) });
  await guarded({ amount: 5 }, { toolCallId: "a" });
  await guarded({ amount: 5 }, { toolCallId: "a" });
  await expect(guarded({ amount: 90 }, { toolCallId: "b" })).rejects.toThrow("needs approval");
  expect(paid()).toEqual([5]);
});

test("a stream that is no longer read goes no further, and is unknown", async () => {
  const { ledger, refund, paid } = await openDesk();
  const guarded = ledger.guard(async function* (input) {
    yield "working";
    yield await refund(input);
  }, REFUND);
  for await (const _ of guarded({ amount: 5 })) break;
  await expect(guarded({ amount: 5 }).next()).rejects.toThrow("outcome_unknown");
  expect(paid()).toEqual([]);
});

test("a mismatch is thrown with the result, and again on a rerun", async () => {
  const { ledger, refund, paid } = await openDesk();
  const guarded = ledger.guard(refund, { ...REFUND, readback: () => ({ amount: 50 }) });
  const attempt = () => guarded({ amount: 5 }, { toolCallId: "c".repeat(300) });
  await expect(attempt()).rejects.toMatchObject({
    message: expect.stringContaining("amount: expected 5, found 50"),
    decision: { outcome: "mismatched", result: "refunded 5" },
  });
  await expect(attempt()).rejects.toThrow("mismatched");
  expect(paid()).toEqual([5]);
});

test("a tool that streams is finished when its stream is", async () => {
  const { ledger, refund, paid } = await openDesk();
  async function* execute(input) {
    yield "working";
    yield await refund(input);
  }
  const guarded = ledger.guard({ execute }, REFUND);
  async function values(amount, toolCallId) {
    const seen = [];
    for await (const value of guarded.execute({ amount }, { toolCallId })) seen.push(value);
    return seen;
  }
  expect(await values(5, "a")).toEqual(["working", "refunded 5"]);
  expect(await values(5, "a")).toEqual(["refunded 5"]);
  await expect(values(13, "b")).rejects.toThrow("The bank is closed.");
  await expect(values(13, "c")).rejects.toThrow("failed but may have had its effect");
  expect(paid()).toEqual([5, 13]);
});

test("under mode: observe a refused tool is offered and runs, until a stop", async () => {
  const desk = await openDesk(POLICY.replace("owner: ines", "owner: ines, mode: observe"));
  const { wipe } = await desk.ledger.allowedTools({ wipe: () => "wiped" }, CLERK);
  expect(await wipe()).toBe("wiped");
  expect(JSON.stringify(await desk.ledger.log())).toContain("prohibited");
  await desk.admin.stop("clerk");
  await expect(wipe()).rejects.toThrow("stopped");
});

test("allowedTools keeps a guard's own action, and refuses what it cannot enforce", async () => {
  const { ledger, refund } = await openDesk();
  const pay = ledger.guard(refund, REFUND);
  expect(await ledger.allowedTools({ pay }, CLERK)).toEqual({ pay });
  expect(await ledger.allowedTools({ refund }, { agent: "chief" })).toEqual({});
  await expect(ledger.allowedTools([pay], { agent: "chief" })).rejects.toThrow("another agent");
  await expect(ledger.allowedTools([], { agent: "clark" })).rejects.toThrow("Did you mean");
  await expect(ledger.allowedTools({ search: {} }, CLERK)).rejects.toThrow("runs in this process");
  await expect(ledger.allowedTools(new Map(), CLERK)).rejects.toThrow("as an array");
  expect(() => ledger.guard(refund, { ...REFUND, readBack() {} })).toThrow('not "readBack"');
  expect(() => ledger.guard(pay, REFUND)).toThrow("guarded already");
  expect(() => ledger.guard({ execute: refund }, CLERK)).toThrow("has no name");
});

test("tools keep their types", () => {
  const { stdout, status } = spawnSync("npx", ["tsc", "-p", "test/frameworks"], {
    encoding: "utf8",
  });
  expect([stdout, status]).toEqual(["", 0]);
});
