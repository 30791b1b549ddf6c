/** Rules said in words, for the gate's messages and for every projection. */
import type { Approvers, Budget, Condition, Policy, Scope } from "./policy/policy.js";
import { listed, quoted, sortedByKey, visible } from "./text.js";

/** Marks off a name, pattern or value from the words around it. */
export type Quote = (text: string) => string;

export function describeCondition(condition: Condition, quote: Quote = quoted): string {
  const say = (value: string | number | boolean) =>
    typeof value === "string" ? quote(value) : String(value);
  const { equals, like, min, max } = condition;
  const bounds =
    min !== undefined && max !== undefined
      ? `is from ${min} to ${max}`
      : (min !== undefined && `is at least ${min}`) || (max !== undefined && `is at most ${max}`);
  const tests = [
    equals !== undefined && `is ${say(equals)}`,
    condition.in && `is ${listed(condition.in.map(say), "or")}`,
    like && `matches ${listed(like.map(say), "or")}`,
    bounds,
  ];
  return tests.filter(Boolean).join(" and ") || "has a value";
}

/** `on "contacts/*" when amount is at most 100`, or nothing for a rule without limits. */
export function describeScope({ resource, when = {} }: Scope): string {
  const conditions = sortedByKey(Object.entries(when)).map(
    ([name, condition]) => `${visible(name)} ${describeCondition(condition)}`,
  );
  return [
    resource && `on ${listed(resource.map(quoted), "or")}`,
    conditions.length > 0 && `when ${conditions.join(" and ")}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** `at most 3 times per week`, or `amount may add up to 500 per day`. */
export function describeBudget({ sum, max, per }: Budget, quote: Quote = visible): string {
  const period = per === "total" ? "in total" : `per ${per}`;
  if (sum !== undefined) return `${quote(sum)} may add up to ${max} ${period}`;
  return `at most ${max === "1" ? "once" : `${max} times`} ${period}`;
}

export const personName = (policy: Policy, id: string): string => policy.people.get(id)?.name ?? id;

/** `Jon or Marta`, `both Jon and Marta`, `any 2 of Ann, Jon and Marta`. */
export function describeApprovers(
  policy: Policy,
  { people, quorum }: Approvers,
  quote: Quote = visible,
): string {
  const names = people.map((id) => quote(personName(policy, id)));
  if (quorum === 1) return listed(names, "or");
  if (quorum !== names.length) return `any ${quorum} of ${listed(names, "and")}`;
  return `${quorum === 2 ? "both" : "all of"} ${listed(names, "and")}`;
}
