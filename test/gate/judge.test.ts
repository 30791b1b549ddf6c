import { describe, expect, it } from "vitest";
import { explain } from "../../src/domain/gate/explain.js";
import { judge } from "../../src/domain/gate/gate.js";
import { Table } from "../../src/domain/gate/table.js";
import { emptyAuthority } from "../../src/domain/state/authority.js";
import { ACTIONS, DATES, MARK } from "../support/random-policy.js";

const ANYTHING = { grants: { all: { allow: ["*"] } } };

/** One agent, ops, whose first mandate is `m`. */
function ask(setup, action, operation = {}) {
  const { never, revoked = [], suspended, stopped, hasRoom, now = DATES[0], other, ...m } = setup;
  const authority = emptyAuthority();
  authority.settings = { never };
  authority.people.set("marta", { name: "Marta" });
  authority.actions = new Map(Object.entries(ACTIONS));
  authority.actions.set("card.read", {
    risk: "R0",
    args: { id: "string?" },
    resource: "cards/{id}",
  });
  authority.agents.set("ops", { owner: "marta" });
  authority.mandates.set("m", { agent: "ops", ...ANYTHING, ...m });
  if (other) authority.mandates.set("other", { agent: "ops", ...other });
  for (const id of revoked) authority.revoked.set(id, MARK);
  if (suspended) authority.suspended.set("m", { ...MARK, cause: "3 failed" });
  if (stopped) authority.stops.set("ops", MARK);
  const table = new Table(authority);
  const call = { agent: "ops", action, ...operation };
  const judgement = judge(table, call, call, { now: () => now, hasRoom });
  return { ...judgement, message: explain(table, call, call, judgement) };
}
const reasonOf = (...given) => ask(...given).reason;

const budgets = { b: { actions: ["pay.*"], sum: "amount", max: "500", per: "day" } };
const refunds = { ends: DATES[1], budgets, grants: { g: { allow: ["pay.refund"] } } };
const refund = (amount) => ({ args: { amount, label: "red" } });
const full = { hasRoom: () => false };

describe("mandates", () => {
  const grants = { ...ANYTHING.grants, careful: { ask: ["doc.read"], resource: ["a/*"] } };

  it.each([
    ["an ask beats an allow", { grants }, "approval_required"],
    ["a revoked ask leaves a hole", { grants, revoked: ["m/careful"] }, "revoked"],
    ["another mandate lifts an ask", { grants, other: ANYTHING }, "granted"],
    ["the first instant counts", { starts: DATES[0] }, "granted"],
    ["the end does not", { ends: DATES[0] }, "expired"],
    ["a broken clock allows nothing", { ends: DATES[1], now: Number.NaN }, "expired"],
    ["a revoked grant will not start later", { starts: DATES[1], revoked: ["m/all"] }, "revoked"],
    ["a revoked mandate offers no other run", { run: "two", revoked: ["m"] }, "not_granted"],
    ["no grants, nothing allowed", { grants: {} }, "not_granted"],
  ])("%s", (_, setup, reason) => {
    expect(reasonOf(setup, "doc.read", { resource: "a/x", run: "one" })).toBe(reason);
  });

  it("pay in the order in which they end, then by id", () => {
    expect(ask({ other: ANYTHING }, "doc.read").rule.grant).toBe("m/all");
    expect(ask({ other: { ...ANYTHING, ends: DATES[1] } }, "doc.read").rule.grant).toBe(
      "other/all",
    );
  });

  it.each([
    ["all its terms", {}, "granted"],
    ["a wildcard", ANYTHING, "approval_required"],
    ["no end", { ends: undefined }, "approval_required"],
    ["no budget", { budgets: undefined }, "approval_required"],
    [
      "only a budget per run",
      { budgets: { b: { ...budgets.b, per: "run" } } },
      "approval_required",
    ],
    ["a spent budget", full, "approval_required"],
  ])("judge an R3 action with %s", (_, change, reason) => {
    expect(reasonOf({ ...refunds, ...change }, "pay.refund", { ...refund(5), run: "one" })).toBe(
      reason,
    );
  });
});

describe("conditions", () => {
  const inside = { to: { like: ["*@in.example"] } };

  it.each([
    [["a@in.example", "b/c@in.example"], true, true],
    [["a@in.example", "b@out.example"], false, true],
    [[" A@IN.example "], false, true],
    [["b@out.example"], false, false],
    [[], false, false],
  ])("on the list %j: allow %s, never %s", (to, allowed, prohibited) => {
    const grants = { g: { allow: ["mail.send"], when: inside } };
    const never = [{ action: ["mail.send"], when: inside }];
    expect(reasonOf({ grants }, "mail.send", { args: { to } })).toBe(
      allowed ? "approval_required" : "outside_limits",
    );
    expect(reasonOf({ never }, "mail.send", { args: { to } })).toBe(
      prohibited ? "prohibited" : "approval_required",
    );
  });

  it.each([
    [{ min: 100 }, 99.99, "granted"],
    [{ min: 100 }, 100, "prohibited"],
    [{ min: 100 }, "500", "invalid_argument"],
    [{ min: 100 }, undefined, "missing_argument"],
    [{ equals: true }, "true", "invalid_argument"],
    [{ like: ["rm *"] }, { text: "rm x" }, "invalid_argument"],
    [{ like: ["rm *"] }, "rm ", "prohibited"],
    [{ in: ["a"] }, [7, "A"], "prohibited"],
  ])("never %j, with an undeclared %j, is %s", (condition, value, reason) => {
    const never = [{ action: ["*"], when: { value: condition } }];
    expect(reasonOf({ never }, "doc.read", { args: { value } })).toBe(reason);
  });

  it("ask for the same fact, whichever prohibition comes first", () => {
    const never = [
      { action: ["doc.edit"], resource: ["a/*"] },
      { action: ["doc.edit"], when: { label: { equals: "red" } } },
    ];
    const { verdict, message } = ask({ never }, "doc.edit");
    expect(verdict).toBe("insufficient_data");
    expect(ask({ never: never.toReversed() }, "doc.edit").message).toBe(message);
  });
});

describe("arguments", () => {
  it.each([
    ["mail.send", { args: { to: ["a"], bcc: ["b"] } }, "unexpected_argument"],
    ["mail.send", { args: { to: "a" } }, "invalid_argument"],
    ["mail.send", { args: { to: Array(1001).fill("a") } }, "invalid_argument"],
    ["mail.send", { args: { to: null } }, "missing_argument"],
    ["mail.send", { args: Object.create({ to: ["a"] }) }, "invalid_argument"],
    ["doc.edit", { args: { label: null, approved: undefined } }, "granted"],
    ["doc.edit", { args: { label: "a".repeat(8193) } }, "invalid_argument"],
    ["doc.read", { args: [] }, "invalid_argument"],
    ["doc.read", { args: { at: new Date(0) } }, "invalid_argument"],
    ["doc.read", { resource: "a\nb" }, "invalid_argument"],
    ["card.read", { args: { id: "1" }, resource: "./cards/1" }, "granted"],
    ["card.read", { args: { id: "1" }, resource: "cards/2" }, "invalid_argument"],
    ["card.read", { resource: "cards/2" }, "invalid_argument"],
  ])("of %s (%#)", (action, operation, reason) => {
    expect(reasonOf({}, action, operation)).toBe(reason);
  });

  it.each([-1, 0.1 + 0.2, 2 ** 53, Number.NaN, "5"])("cannot spend %s", (amount) => {
    expect(reasonOf(refunds, "pay.refund", refund(amount))).toBe("invalid_argument");
  });

  it("cannot lead a template out of its pattern", () => {
    const grants = { g: { allow: ["card.read"], resource: ["cards/**"] } };
    expect(reasonOf({ grants }, "card.read", { args: { id: "../keys" } })).toBe("outside_limits");
  });

  it("are not asked for when the operation is forbidden whatever they are", () => {
    const never = [{ action: ["doc.edit"], resource: ["protected/**"] }];
    const operation = { resource: "work/../protected/a.txt", args: { label: 7 } };
    expect(reasonOf({ never }, "doc.edit", operation)).toBe("prohibited");
    expect(reasonOf({ grants: {} }, "mail.send")).toBe("not_granted");
  });
});

describe("the message", () => {
  const limited = { grants: { g: { allow: ["pay.quote"], when: { amount: { max: 4 } } } } };

  it.each([
    [{}, "Allowed by grant m/all."],
    [{ grants: { g: { ask: ["pay.*"] } } }, "pay.quote needs approval from Marta."],
    [
      { grants: {} },
      "No mandate grants you pay.quote. Do not try another route; if it is needed, tell Marta.",
    ],
    [limited, "Grant m/g covers pay.quote only when amount is at most 4."],
    [{ run: "two" }, 'only in run "two".'],
    [{ ends: DATES[0] }, "Mandate m ended at 2030-01-01T00:00:00Z."],
    [{ starts: DATES[1] }, "Mandate m does not start until 2031-01-01T00:00:00Z."],
    [{ revoked: ["m"] }, "Mandate m has been revoked."],
    [{ revoked: ["m/all"] }, "Grant m/all has been revoked."],
    [{ suspended: true }, "Mandate m is suspended after bad outcomes (3 failed)."],
    [{ stopped: true }, "You have been stopped"],
    [{ budgets, ...full }, "the budget of mandate m: amount may add up to 500 per day."],
    [{ never: [{ action: ["pay.*"] }] }, "pay.quote is prohibited, and no approval can allow it."],
    [{ never: [{ action: ["pay.*"], resource: ["a"] }] }, "Name the resource and try again."],
  ])("says what decided (%#)", (setup, words) => {
    expect(ask(setup, "pay.quote", { ...refund(5), run: "one" }).message).toContain(words);
  });

  it("suggests a near name", () => {
    expect(ask({}, "doc.raed").message).toContain('Did you mean "doc.read"?');
    expect(ask({}, "doc.read", { agent: "opps" }).message).toContain('Did you mean "ops"?');
  });

  it("names an argument harmlessly, and never quotes its value", () => {
    expect(ask({}, "doc.edit", { args: { "a\n\x1b": 1 } }).message).toContain('"a\\n\\u{1b}"');
    expect(ask({}, "pay.quote", refund("hunter2")).message).toBe(
      '"amount" must be a number, not text, that has lost no digits. Correct it and try again.',
    );
  });
});
