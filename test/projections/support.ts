import fc from "fast-check";
import { judge } from "../../src/domain/gate/gate.js";
import { tableOf } from "../../src/domain/gate/table.js";
import { authorityAfter, authorityOf } from "../../src/domain/state/authority.js";

export const NOW = Date.UTC(2050, 0, 15, 12);
export const DAY = 86_400_000;

export const ACTIONS = {
  "doc.read": { title: "read documents", risk: "R0" },
  "doc.edit": { title: "edit documents", risk: "R2", recovery: "revert" },
  "mail.send": { title: "send email", risk: "R2", args: { to: "string[]", tag: "string?" } },
  pay: { title: "pay", risk: "R3", args: { amount: "number", tag: "string?" } },
  root: { title: "become root", risk: "R4" },
};

/** A table from a policy in stored form, with two people and the agent `bot` unless it says otherwise. */
export function tableFrom({ events = [], ...policy }) {
  const {
    settings = {},
    people = { ann: { name: "Ann", admin: true }, bob: { name: "Bob" } },
    actions = ACTIONS,
    agents = { bot: { owner: "ann" } },
    mandates = {},
  } = policy;
  const maps = Object.entries({ people, actions, agents, mandates }).map(([name, entries]) => [
    name,
    new Map(Object.entries(entries)),
  ]);
  const authority = authorityOf({ settings, ...Object.fromEntries(maps) });
  const stamp = { position: 7, time: NOW - DAY, signer: { person: "ann", key: "k" } };
  return tableOf(authorityAfter(authority, events, stamp));
}

export const mandate = (grants, terms = {}) => ({ agent: "bot", grants, ...terms });
export const revoked = (id) => ({ type: "revoked", id });
export const suspended = (id) => ({
  type: "mandate_suspended",
  mandate: id,
  after: "failed",
  count: 1,
});

const sometimes = (arbitrary, freq = 2) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: freq }, { arbitrary, weight: 1 });
const some = (...values) =>
  fc.uniqueArray(fc.constantFrom(...values), { minLength: 1, maxLength: 2 });
const json = (value) => JSON.parse(JSON.stringify(value));

const PATTERNS = ["a/*", "a/**", "a/x*", "A/*", "a/x", "b/*", "**", "**/x", "*/x", "a", "./a/*/*"];
const patterns = some(...PATTERNS);
const when = fc.oneof(
  fc.record({ amount: fc.constantFrom({ max: 5 }, { max: 50 }, { min: 10 }, { min: 5, max: 10 }) }),
  fc.record({ amount: fc.record({ in: some(1, 10, 99) }) }),
  fc.record({ to: fc.record({ like: some("*@in", "*@out", "a*", "*") }) }),
  fc.record({ to: fc.record({ in: some("a@in", "b@out") }) }),
  fc.record({ tag: fc.record({ in: some("red", "RED", "blue") }) }),
  fc.constant({ tag: { equals: "red" }, amount: { max: 50 } }),
);
const named = some("doc.read", "doc.edit", "doc.*", "mail.send", "pay", "pay", "*");
const scope = { resource: sometimes(patterns, 1), when: sometimes(when) };
const grant = fc.oneof(
  {
    weight: 2,
    arbitrary: fc.record({ allow: named, ...scope, otherwise: sometimes(fc.constant("ask")) }),
  },
  { weight: 1, arbitrary: fc.record({ ask: named, ...scope }) },
);
const never = fc.array(
  fc.record({ action: named, resource: sometimes(patterns, 0), when: scope.when }),
  {
    maxLength: 1,
  },
);
const limit = {
  max: fc.constantFrom("1", "20"),
  per: fc.constantFrom("day", "week", "run", "total"),
};
const budget = fc.oneof(
  fc.record({ actions: named, ...limit }),
  fc.record({ actions: fc.constant(["pay"]), sum: fc.constant("amount"), ...limit }),
);
const randomMandate = fc.record({
  agent: fc.constant("bot"),
  grants: fc.record({ g: grant, h: sometimes(grant, 0), i: sometimes(grant, 1) }),
  budgets: sometimes(fc.record({ b: budget, c: sometimes(budget) }), 1),
  starts: sometimes(fc.constantFrom(NOW - 2 * DAY, NOW + DAY), 4),
  ends: sometimes(fc.constantFrom(NOW - DAY, NOW + 2 * DAY, NOW + 4 * DAY, NOW + 4 * DAY), 1),
  run: sometimes(fc.constantFrom("r1", "r2"), 6),
});
const variant = (id, ...changes) =>
  fc.constantFrom(...[{}, {}, ...changes].map((change) => ({ ...ACTIONS[id], ...change })));

/** Small policies over few names, so that rules often overlap. */
export const randomPolicy = fc
  .record({
    settings: fc.record({ never }),
    actions: fc.record({
      "doc.read": variant("doc.read", { risk: "R4" }),
      "doc.edit": variant("doc.edit", { args: { tag: "string" }, resource: "a/{tag}" }),
      "mail.send": variant("mail.send", { args: { to: "string[]" } }, { risk: "R3" }),
      pay: variant("pay", { risk: "R2" }, { args: { amount: "number", tag: "string" } }),
      root: variant("root"),
    }),
    agents: fc.record({ bot: fc.record({ owner: fc.constant("ann"), never }) }),
    mandates: fc.record({ m: randomMandate, n: sometimes(randomMandate, 1) }),
    events: fc.subarray([revoked("m/h"), revoked("m/i"), revoked("n"), suspended("n")], {
      maxLength: 2,
    }),
  })
  .map(json);

const ARGS = {
  "doc.read": [{}, { amount: 10, tag: "red", to: ["a@in"] }, { amount: 1, tag: "x", to: "b@out" }],
  "doc.edit": [{ tag: "x" }, { tag: "red" }, { amount: 99, tag: "blue", to: ["b@out"] }],
  "mail.send": [["a@in"], ["A@IN"], ["b@out"], ["a@in", "b@out"], []].flatMap((to) =>
    [undefined, "red", "blue"].map((tag) => json({ to, tag })),
  ),
  pay: [1, 7, 10, 99].flatMap((amount) =>
    [undefined, "red", "RED"].map((tag) => json({ amount, tag })),
  ),
};
const RESOURCES = [undefined, "a", "a/x", "a/y", "A/X", "a/y/x", "b/x", "x", "../x"];

export const OPERATIONS = Object.entries(ARGS).flatMap(([action, all]) =>
  all.flatMap((args) => RESOURCES.map((resource) => ({ action, resource, args }))),
);

/** The gate's verdict, with each action of each mandate having been done `spent` times today for 1. */
export function verdictOf(table, operation, { now = NOW, run = undefined, spent = 0 } = {}) {
  const hasRoom = (rule, facts) =>
    rule.budgets.every(({ definition: { sum, max }, actions }) => {
      return spent * actions.length + (sum ? facts.args[sum] : 1) <= Number(max);
    });
  return judge(table, { agent: "bot", run }, operation, { now: () => now, hasRoom }).verdict;
}
