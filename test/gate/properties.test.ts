import { describe, expect, it } from "vitest";
import { explain } from "../../src/domain/gate/explain.js";
import { judge } from "../../src/domain/gate/gate.js";
import { tableOf } from "../../src/domain/gate/table.js";
import { draftOf } from "../../src/domain/state/authority.js";
import {
  MARK,
  Random,
  randomAuthority,
  randomOperation,
  randomProhibition,
  randomTime,
  reordered,
  revocableIds,
} from "../support/random-policy.js";
import { referenceGate, VERDICTS } from "../support/reference-gate.js";

/** 10,000 cases: ten operations on each of a thousand policies. A seed replays its policy. */
function* cases(firstSeed) {
  for (let seed = firstSeed; seed < firstSeed + 1000; seed++) {
    const random = new Random(seed);
    const authority = randomAuthority(random);
    for (let count = 0; count < 10; count++) {
      const full = [...authority.mandates.keys()].filter(() => random.chance(0.4));
      const [operation, now] = [randomOperation(random), randomTime(random)];
      yield { seed, random, authority, operation, now, full };
    }
  }
}

const judgementOf = ({ authority, operation, now, full }) =>
  judge(tableOf(authority), operation, operation, {
    now: () => now,
    ...(full && { hasRoom: (rule) => !full.includes(rule.mandate.id) }),
  });

function decide(given) {
  const { verdict, reason, rule } = judgementOf(given);
  return { verdict, reason, grant: rule?.grant };
}

const label = ({ seed, operation, now, full }) => JSON.stringify({ seed, operation, now, full });

const REASONS = `granted approval_required unknown_agent unknown_action stopped prohibited
  not_granted not_yet_valid expired revoked outside_limits missing_argument invalid_argument
  unexpected_argument missing_resource`.split(/\s+/);

describe("the reference gate agrees on 10,000 cases", () => {
  it.each([
    ["without budgets", 0, { full: undefined }, REASONS],
    ["with budgets", 1000, {}, [...REASONS, "budget_exhausted"]],
  ])("%s", (_, firstSeed, change, reasons) => {
    const seen = {};
    let single = 0;
    for (const each of cases(firstSeed)) {
      const given = { ...each, ...change };
      const expected = referenceGate(given.authority, given.operation, given.now, given.full);
      const { verdict, reason, grant } = decide(given);
      expect(verdict, label(given)).toBe(expected.verdict);
      expect(expected.reasons, label(given)).toContain(reason);
      if (verdict === "allow") expect(grant, label(given)).toBe(expected.grant);
      for (const key of [verdict, reason]) seen[key] = (seen[key] ?? 0) + 1;
      if (new Set(expected.reasons).size === 1) single++;
    }
    for (const verdict of VERDICTS) expect(seen[verdict], verdict).toBeGreaterThan(500);
    for (const reason of reasons) expect(seen[reason], reason).toBeGreaterThan(40);
    expect(single).toBeGreaterThan(8000);
  });
});

it("gives the same verdict, reason and grant in any order of the policy and the arguments", () => {
  for (const given of cases(2000)) {
    const [authority, operation] = [given.authority, given.operation].map((each) =>
      reordered(given.random, each),
    );
    expect(decide({ ...given, authority, operation }), label(given)).toEqual(decide(given));
  }
});

it("explains every judgement in whole sentences", () => {
  for (const given of cases(3000)) {
    const { authority, operation } = given;
    const message = explain(tableOf(authority), operation, operation, judgementOf(given));
    expect(message, label(given)).toMatch(/^\S.*[.?]$/);
    expect(message, label(given)).not.toMatch(/undefined|NaN|only \./);
  }
});

describe("authority never widens", () => {
  const someMandate = (draft, random) => random.pick([...draft.mandates.keys()]);

  it.each([
    [
      "revocation",
      (draft, { random }) => draft.revoked.set(random.pick(revocableIds(draft)), MARK),
    ],
    ["suspension", (draft, { random }) => draft.suspended.set(someMandate(draft, random), MARK)],
    [
      "expiry",
      (draft, { random, now }) => {
        const id = someMandate(draft, random);
        draft.mandates.set(id, { ...draft.mandates.get(id), ends: now });
      },
    ],
    [
      "a prohibition on all",
      (draft, { random }) => {
        draft.settings = { never: [...(draft.settings.never ?? []), randomProhibition(random)] };
      },
    ],
    [
      "a prohibition on the agent",
      (draft, { random }) => {
        const card = draft.agents.get("ops");
        draft.agents.set("ops", {
          ...card,
          never: [randomProhibition(random), ...(card.never ?? [])],
        });
      },
    ],
  ])("by %s", (_, narrow) => {
    let narrowed = 0;
    for (const given of cases(4000)) {
      const authority = draftOf(given.authority);
      narrow(authority, given);
      const [before, after] = [given, { ...given, authority }].map((each) =>
        VERDICTS.indexOf(decide(each).verdict),
      );
      expect(after, label(given)).toBeLessThanOrEqual(before);
      if (after < before) narrowed++;
    }
    expect(narrowed).toBeGreaterThan(200);
  });
});
