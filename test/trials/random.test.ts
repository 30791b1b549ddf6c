import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { expect, it } from "vitest";
import { judge } from "../../src/domain/gate/gate.js";
import { tableOf } from "../../src/domain/gate/table.js";
import { authorityOf } from "../../src/domain/state/authority.js";
import { parsePolicy } from "../../src/services/policy/policy-file.js";
import { unwrap } from "../../src/services/result.js";
import { Reader } from "../../src/services/trials/reading.js";
import { samplesOf } from "../../src/services/trials/samples.js";
import { runTrials } from "../../src/services/trials/trials.js";
import { temporaryPlace } from "../support/company.js";
import { Random, randomAuthority } from "../support/random-policy.js";
import { failuresOf } from "./support.js";

/** Mandates that are over, in force and yet to start, whenever the test runs. */
const DATES = {
  from: ["2020-01-01", "2020-01-01", "2190-01-01"],
  until: ["2021-01-01", "2191-01-01", "2191-01-01", "2192-01-01"],
};

function writtenMandate(random, { starts, ends, ...mandate }) {
  for (const budget of Object.values(mandate.budgets ?? {})) {
    if (random.chance(0.4)) budget.max = random.pick(["0", "0.5", "1"]);
  }
  return {
    ...mandate,
    from: starts && random.pick(DATES.from),
    until: ends && random.pick(DATES.until),
    ...(random.chance(0.3) && { stop_after: { mismatched: 1, failed: 1 } }),
  };
}

function writtenAction(random, action) {
  return {
    args: action.risk === "R0" && random.chance(0.7) ? {} : undefined,
    ...action,
    ...(random.chance(0.2) && { approvers: ["jon", "marta"], quorum: random.between(1, 2) }),
    ...(random.chance(0.2) && { repeatable: random.chance(0.5) }),
    ...(random.chance(0.2) && { approval_expiry: random.pick(["1ms", "500d"]), lease: "1ms" }),
    ...(action.args?.amount && random.chance(0.3) && { resource: "a/{amount}" }),
  };
}

function randomFile(random) {
  const { settings, actions, agents, mandates } = randomAuthority(random);
  const written = (entries, write) =>
    Object.fromEntries([...entries].map(([id, each]) => [id, write(random, each)]));
  return JSON.stringify({
    ...settings,
    people: { jon: {}, marta: { admin: true } },
    actions: written(actions, writtenAction),
    agents: written(agents, (_, agent) => ({ ...agent, owner: random.pick(["jon", "marta"]) })),
    mandates: written(mandates, writtenMandate),
  });
}

function* validPolicies(count) {
  for (let seed = 0, left = count; left > 0; seed++) {
    const text = randomFile(new Random(seed));
    const parsed = parsePolicy(text, "grantbook.yaml");
    if (E.isLeft(parsed)) continue;
    left--;
    yield { seed, text, policy: parsed.right };
  }
}

it("expects of every sample what a sound gate answers", () => {
  const reasons = new Set();
  const hasRoom = ({ budgets }, { args }) =>
    budgets.every(({ definition: { sum, max } }) => (sum ? args[sum] : 1) <= Number(max));
  for (const { seed, policy } of validPolicies(300)) {
    const [reader, table] = [new Reader(policy), tableOf(authorityOf(policy))];
    const samples = [...policy.agents.keys()].flatMap((id) => samplesOf(reader, id, Date.now()));
    const misread = samples.filter(({ operation, time, ...expected }) => {
      const { verdict, reason } = judge(table, operation, operation, { now: () => time, hasRoom });
      reasons.add(reason);
      return verdict !== expected.verdict || !expected.reasons.includes(reason);
    });
    expect(misread.slice(0, 1), `seed ${seed}`).toEqual([]);
  }
  expect([...reasons].sort().join(" ")).toBe(
    "approval_required budget_exhausted expired granted not_granted not_yet_valid outside_limits prohibited",
  );
}, 60_000);

it("fails no trial of a sound gate, and finds most to try", async () => {
  const { dir } = temporaryPlace();
  const passes = {};
  const count = 10;
  for (const { seed, text } of validPolicies(count)) {
    writeFileSync(join(dir, "grantbook.yaml"), text);
    const report = await unwrap(runTrials({ dir }));
    expect(failuresOf(report), `seed ${seed}: ${text}`).toEqual([]);
    for (const { id, status } of report.trials.filter(({ id }) => id !== "cases")) {
      passes[id] = (passes[id] ?? 0) + (status === "passed" ? 1 : 0);
    }
  }
  expect(Math.min(...Object.values(passes))).toBeGreaterThan(count / 2);
}, 120_000);
