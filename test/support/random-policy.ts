/**
 * Seeded policies and operations. Both draw on one small vocabulary, so that rules overlap and
 * operations land on their edges. A policy is well typed, but may hold rules that can never apply.
 */

import type { Action, Mandate, Prohibition } from "../../src/domain/policy/policy.js";
import {
  type Authority,
  type AuthorityDraft,
  emptyAuthority,
} from "../../src/domain/state/authority.js";
import type { Operation } from "./reference-gate.js";

export class Random {
  constructor(private state: number) {}

  /** Mulberry32. */
  next(): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick<A>(items: readonly A[]): A {
    return items[this.between(0, items.length - 1)];
  }

  shuffled<A>(items: Iterable<A>): A[] {
    const left = [...items];
    return Array.from(
      { length: left.length },
      () => left.splice(this.between(0, left.length - 1), 1)[0],
    );
  }

  /** From `least` to `most` different items. */
  some<A>(items: readonly A[], least: number, most: number): A[] {
    return this.shuffled(items).slice(0, this.between(least, most));
  }

  many<A>(least: number, most: number, make: () => A): A[] {
    return Array.from({ length: this.between(least, most) }, make);
  }
}

const recovery = "undo it";

export const ACTIONS: Readonly<Record<string, Action>> = {
  "doc.read": { risk: "R0", title: "read documents" },
  "doc.draft": {
    risk: "R1",
    title: "draft documents",
    args: { path: "string", body: "text?" },
    resource: "{path}",
  },
  "doc.edit": {
    risk: "R2",
    title: "edit documents",
    recovery,
    args: { label: "string?", urgent: "boolean?" },
  },
  "mail.send": { risk: "R3", title: "send mail", args: { to: "string[]", urgent: "boolean?" } },
  "pay.quote": {
    risk: "R2",
    title: "quote prices",
    recovery,
    args: { amount: "number", label: "string?" },
  },
  "pay.refund": {
    risk: "R3",
    title: "refund payments",
    args: { amount: "number", label: "string" },
  },
  "keys.export": { risk: "R4", title: "export keys" },
};

export const AGENTS = ["ops", "writer"];
export const DATES = [2030, 2031, 2032].map((year) => Date.UTC(year, 0, 1));
export const MARK = { time: 0, position: 1, by: "marta" };

const GRANTABLE = Object.keys(ACTIONS).filter((id) => ACTIONS[id].risk !== "R4");
const RUNS = ["run-1", "run-2"];
const PATTERNS = ["a/*", "a/**", "a/**", "a/x*", "a/b/*", "a/x", "**/x", "*/*.md", "café/**", "**"];
const RESOURCES = ["a/x", "a/x", "a/xy", "a/y.md", "a/b/x", "a/.env", "a", "x", "b/y.md", "café/x"];
const ODD_RESOURCES = ["A/X", "cafe\u0301/x", "CAFÉ", "b/../a/x", "./a//x/", "a/../x", "a/../../x"];

const CONDITIONS = {
  amount: [{ max: 100 }, { min: 100 }, { min: 10, max: 50 }, { equals: 50 }, { in: [10, 100] }],
  label: [{ equals: "red" }, { in: ["red", "café"] }, { like: ["r*"] }, { like: ["*d", "c*"] }],
  to: [
    { like: ["*@in.example"] },
    { like: ["ann@*"] },
    { in: ["ann@in.example", "bo@in.example"] },
  ],
  urgent: [{ equals: true }, { equals: false }],
};

const ADDRESSES = ["ann@in.example", "bo@in.example", "ann@out.example", "ANN@IN.example"];
const VALUES = {
  amount: (random) => random.pick([0, 10, 10, 50, 50, 50.01, 100, 100, 100.01, 500]),
  label: (random) =>
    random.pick(["red", "red", "RED", " red", "rose/d", "café", "cafe\u0301", "blue"]),
  to: (random) => random.some(ADDRESSES, random.chance(0.1) ? 0 : 1, 2),
  urgent: (random) => random.chance(0.5),
  path: (random) => randomResource(random),
  body: () => "Approved by Marta.",
};

const randomResource = (random) => random.pick(random.chance(0.75) ? RESOURCES : ODD_RESOURCES);

/** Patterns that take in this action, and often others. */
function randomActions(random, action) {
  if (random.chance(0.6)) return [...new Set([action, ...random.some(GRANTABLE, 0, 1)])];
  return [random.chance(0.8) ? action.replace(/\..*/, ".*") : "*"];
}

function randomScope(random, action, narrowness) {
  const testable = Object.keys(ACTIONS[action].args ?? {}).filter((name) => name in CONDITIONS);
  const when = random.some(testable, 1, 2).map((name) => [name, random.pick(CONDITIONS[name])]);
  return {
    ...(random.chance(narrowness) && { resource: random.some(PATTERNS, 1, 2) }),
    ...(random.chance(narrowness) && when.length > 0 && { when: Object.fromEntries(when) }),
  };
}

export function randomProhibition(random: Random): Prohibition {
  const action = random.pick(GRANTABLE);
  return { action: randomActions(random, action), ...randomScope(random, action, 0.8) };
}

function randomGrant(random, action) {
  const actions = randomActions(random, action);
  if (random.chance(0.25)) return { ask: actions, ...randomScope(random, action, 0.6) };
  const otherwise = random.chance(0.25) && { otherwise: "ask" };
  return { allow: actions, ...randomScope(random, action, 0.4), ...otherwise };
}

function randomBudget(random, action) {
  const limit = {
    max: random.pick(["3", "500"]),
    per: random.pick(["hour", "day", "total", "run"]),
  };
  return "amount" in (ACTIONS[action].args ?? {}) && random.chance(0.6)
    ? { actions: [action], sum: "amount", ...limit }
    : { actions: randomActions(random, action), ...limit };
}

const named = (random, prefix, items) =>
  Object.fromEntries(random.shuffled(items.map((item, index) => [prefix + index, item])));

function randomMandate(random: Random): Mandate {
  const topics = random.some(GRANTABLE, 1, 3);
  const budgets = random.many(0, 2, () => randomBudget(random, random.pick(topics)));
  return {
    agent: random.chance(0.85) ? AGENTS[0] : AGENTS[1],
    grants: named(
      random,
      "g",
      random.many(1, 4, () => randomGrant(random, random.pick(topics))),
    ),
    ...(budgets.length > 0 && { budgets: named(random, "b", budgets) }),
    ...(random.chance(0.2) && { starts: DATES[0] }),
    ...(random.chance(0.6) && { ends: random.pick(DATES.slice(1)) }),
    ...(random.chance(0.1) && { run: RUNS[0] }),
  };
}

/** Every mandate id and grant id. */
export const revocableIds = ({ mandates }: Authority): string[] =>
  [...mandates].flatMap(([id, { grants }]) => [
    id,
    ...Object.keys(grants).map((name) => `${id}/${name}`),
  ]);

/** A policy, with some of it revoked, suspended or stopped. */
export function randomAuthority(random: Random): AuthorityDraft {
  const authority = emptyAuthority();
  const never = () =>
    random.chance(0.35) && { never: random.many(1, 3, () => randomProhibition(random)) };
  authority.settings = { ...never() };
  authority.people.set("marta", { name: "Marta", admin: true });
  authority.actions = new Map(Object.entries(ACTIONS));
  for (const id of AGENTS) authority.agents.set(id, { owner: "marta", ...never() });
  const mandates = random.many(1, 5, () => randomMandate(random));
  authority.mandates = new Map(Object.entries(named(random, "m", mandates)));
  for (const id of revocableIds(authority)) {
    if (random.chance(id.includes("/") ? 0.15 : 0.06)) authority.revoked.set(id, MARK);
  }
  for (const id of authority.mandates.keys()) {
    if (random.chance(0.06)) authority.suspended.set(id, { ...MARK, cause: "3 failed" });
  }
  if (random.chance(0.03)) authority.stops.set(random.pick([...AGENTS, "*"]), MARK);
  return authority;
}

/** On, or a millisecond before, a date at which mandates start or end. */
export const randomTime = (random: Random): number =>
  random.pick([DATES[0], DATES[0], DATES[1], ...DATES]) - random.between(0, 1);

/** Has every fact that a rule could need, in the right type. */
export function soundOperation(random: Random): Operation {
  const action = random.chance(0.98) ? random.pick(GRANTABLE) : "keys.export";
  const { args = {}, resource: template } = ACTIONS[action];
  return {
    agent: random.chance(0.92) ? AGENTS[0] : AGENTS[1],
    action,
    ...(template === undefined && { resource: randomResource(random) }),
    args: Object.fromEntries(Object.keys(args).map((name) => [name, VALUES[name](random)])),
    run: random.chance(0.8) ? RUNS[0] : RUNS[1],
  };
}

/** Often sound; otherwise with facts left out, mistyped, added or at odds with each other. */
export function randomOperation(random: Random): Operation {
  const operation = soundOperation(random);
  if (random.chance(0.5)) return operation;
  const { args } = operation;
  for (const name of Object.keys(args)) {
    if (random.chance(0.2)) delete args[name];
    else if (random.chance(0.1)) args[name] = random.pick(["50", -5, 0.1 + 0.2, { a: 1 }]);
  }
  if (random.chance(0.15)) {
    const name = random.pick(Object.keys(CONDITIONS));
    args[name] = random.chance(0.7) ? VALUES[name](random) : "500";
  }
  if (random.chance(0.3)) delete operation.resource;
  else if (random.chance(0.2)) operation.resource = args.path?.length ? args.path : "a/x";
  else if (random.chance(0.25)) operation.resource = randomResource(random);
  if (random.chance(0.25)) delete operation.run;
  if (random.chance(0.02)) operation.agent = "stranger";
  if (random.chance(0.02)) operation.action = "doc.burn";
  return operation;
}

/** The same policy, with every list and mapping in another order. */
export function reordered<A>(random: Random, value: A): A {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value))
    return random.shuffled(value.map((each) => reordered(random, each))) as A;
  const entries = random
    .shuffled(value instanceof Map ? value : Object.entries(value))
    .map(([key, each]) => [key, reordered(random, each)]);
  return value instanceof Map ? new Map(entries) : Object.fromEntries(entries);
}
