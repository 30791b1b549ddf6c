/** The shared random policies, with the features that only the prose has words for. */
import { DATES, randomAuthority, soundOperation } from "../support/random-policy.js";

const HOUR = 3_600_000;
const SITE = "https://x.example";

function embellishScope(random, scope) {
  if (scope.resource && random.chance(0.15)) {
    scope.resource = [...scope.resource, random.pick([`${SITE}/a/*`, `${SITE}/**`, "a/x!", "A/*"])];
  }
  if (scope.when?.label && random.chance(0.3)) {
    scope.when = { ...scope.when, label: { in: ["red", "blue"], like: ["*e*d", "c*"] } };
  }
}

function embellishMandate(random, mandate) {
  if (random.chance(0.3)) mandate.purpose = "Keep things going.";
  if (random.chance(0.15))
    mandate.stop_after = random.pick([{ failed: 1 }, { mismatched: 2, failed: 3 }]);
  if (mandate.ends && random.chance(0.3)) mandate.ends += 9.5 * HOUR;
  for (const budget of Object.values(mandate.budgets ?? {})) {
    if (random.chance(0.3)) budget.per = random.pick(["week", "month"]);
    if (budget.sum === undefined && random.chance(0.5)) budget.max = "1";
  }
  for (const grant of Object.values(mandate.grants)) embellishScope(random, grant);
}

export function richAuthority(random) {
  const authority = randomAuthority(random);
  const { settings, actions, agents, people, mandates } = authority;
  const change = (map, id, fields) => map.set(id, { ...map.get(id), ...fields });
  people.set("jon", { name: "Jon Berg" });
  if (random.chance(0.5)) settings.timezone = random.pick(["Europe/Warsaw", "America/New_York"]);
  if (random.chance(0.3)) {
    change(actions, "mail.send", { approvers: ["jon", "marta"], quorum: random.between(1, 2) });
  }
  if (random.chance(0.2)) change(actions, "doc.draft", { confidential: true, enforced: false });
  if (random.chance(0.3)) change(actions, "pay.quote", { resource: "a/{amount}" });
  if (random.chance(0.2)) actions.delete("keys.export");
  if (random.chance(0.1)) {
    change(agents, "ops", { ungated_routes: [{ actions: ["doc.*"], route: "a shell" }] });
  }
  if (random.chance(0.1)) {
    const never = ["a/xy", "b/*", "x", "a/.*"].map((path) => ({
      action: ["doc.*"],
      resource: [path],
    }));
    change(agents, "ops", { never });
  }
  for (const prohibition of settings.never ?? []) embellishScope(random, prohibition);
  for (const mandate of mandates.values()) embellishMandate(random, mandate);
  return authority;
}

/** It has every argument that a rule could name, even where its action declares none. */
export function richOperation(random, { actions }) {
  const operation = { ...soundOperation(random), agent: "ops" };
  if (operation.action === "doc.read") {
    for (let count = 0; count < 200 && Object.keys(operation.args).length < 4; count++) {
      const { path: _path, body: _body, ...args } = soundOperation(random).args;
      Object.assign(operation.args, args);
    }
  }
  if (actions.get(operation.action)?.resource) delete operation.resource;
  else if (random.chance(0.1))
    operation.resource = random.pick([`${SITE}/a/x?y=/z`, `${SITE}/b`, "a/x!"]);
  return operation;
}

/** Now, or at the edge of a later start or end: a text must stay true until it is written again. */
export const laterTime = (random, now) =>
  random.chance(0.6)
    ? now
    : Math.max(now, random.pick(DATES) + random.pick([0, 9.5 * HOUR]) - random.between(0, 1));
