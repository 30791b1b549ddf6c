/** The resource patterns and conditions of a grant or a prohibition. */

import { ArgumentTest } from "../../gate/conditions.js";
import { canMeet } from "../../gate/table.js";
import { listed, quoted } from "../../text.js";
import { type CatalogueEntry, isRecorded, typeOf } from "../catalogue.js";
import type { ArgumentType, Condition, Scope } from "../policy.js";
import { Flag, Quantity } from "../values.js";
import type { Path } from "./damage.js";
import { CURLY_QUOTES, canProduce, LIKE_TRAPS, resourceTrap, trapIn } from "./patterns.js";
import type { Review } from "./review.js";
import type { Selection } from "./selection.js";

export interface ScopedRule {
  readonly path: Path;
  readonly kind: "allow" | "ask" | "never";
  readonly scope: Scope;
  readonly selection: Selection;
}

export const isGrantable = ({ definition }: CatalogueEntry): boolean => definition.risk !== "R4";

const elementOf = (type: ArgumentType) => (type === "string[]" ? "string" : type);

function checkResources(review: Review, { path, kind, scope, selection }: ScopedRule): void {
  // A prohibition on a wildcard may be meant for actions that are still to come.
  const isOpen = kind === "never" && selection.named.length < selection.actions.length;
  const isJudged = selection.isComplete && !isOpen;
  for (const [index, pattern] of (scope.resource ?? []).entries()) {
    const place = [...path, "resource", `${index}`];
    const trap = resourceTrap(pattern);
    const fits = ({ definition: { resource } }: CatalogueEntry) =>
      resource === undefined || canProduce(resource, pattern, kind !== "allow");
    if (trap !== undefined) review.report(place, trap);
    else if (isJudged && !selection.find(`${kind} on ${pattern}`, fits)) {
      const { id, definition } = selection.actions[0] as CatalogueEntry;
      const form = `the resource of ${id} is always ${quoted(definition.resource as string)}`;
      review.report(place, `${quoted(pattern)} can never match: ${form}. Follow that form.`);
    }
  }
}

/** Why the rule's actions give no condition a hold on this argument. */
function argumentFault(review: Review, { selection }: ScopedRule, name: string) {
  const lacking = selection.named.find((action) => typeOf(action, name) === undefined);
  const types = selection.arguments.get(name);
  if (lacking !== undefined) {
    const known = review.selector.select([lacking.id]).arguments;
    const hint = review.hint(name, [known], 'Add it to the "args" of that action.');
    return `${lacking.id} declares no argument ${quoted(name)}.${hint}`;
  }
  if (types === undefined) {
    const hint = review.hint(name, [selection.arguments], 'Add it to the "args" of one.');
    return `None of these actions declares an argument ${quoted(name)}.${hint}`;
  }
  for (const [type, { id }] of types) {
    if (isRecorded(type)) continue;
    return `${quoted(name)} of ${id} is ${type}, which the ledger does not record. A condition needs a string, string[], number or boolean.`;
  }
  if (new Set([...types.keys()].map(elementOf)).size === 1) return undefined;
  const uses = [...types].map(([type, { id }]) => `${type} in ${id}`);
  return `${quoted(name)} is ${listed(uses, "and")}. Write a rule for each type.`;
}

function* typeFaults(name: string, type: string, condition: Condition): Generator<[Path, string]> {
  const needs = (key: string, wanted: string, fix: string): [Path, string] => [
    [key],
    `"${key}" needs a ${wanted}, and ${quoted(name)} is a ${type}. Use ${fix}.`,
  ];
  for (const key of ["min", "max"] as const) {
    if (condition[key] === undefined || type === "number") continue;
    yield needs(key, "number", '"equals" or "in", or declare it a number');
  }
  if (condition.like && type !== "string") {
    yield needs("like", "string", type === "number" ? '"min", "max" or "in"' : '"equals"');
  }
  const literals = (condition.in ?? []).map((value, index) => ({ value, at: ["in", `${index}`] }));
  if (condition.equals !== undefined) literals.push({ value: condition.equals, at: ["equals"] });
  for (const { value, at } of literals) {
    const wanted = { number: Quantity.name, boolean: Flag.name }[type] ?? "text";
    const fault =
      typeof value === type
        ? trapIn(String(value), [CURLY_QUOTES])
        : `${quoted(name)} is a ${type}, and ${quoted(String(value))} is not. Write ${wanted}.`;
    if (fault !== undefined) yield [at, fault];
  }
}

function contradictionIn(name: string, condition: Condition, loose: boolean): string | undefined {
  const { min, max, equals } = condition;
  if (min !== undefined && max !== undefined && min > max) {
    return `This can never hold: min ${min} is above max ${max}. Swap them.`;
  }
  const choices = equals === undefined ? condition.in : [equals];
  if (choices === undefined || Object.keys(condition).length === 1) return undefined;
  const test = new ArgumentTest(name, condition, loose, undefined);
  if (choices.some((choice) => test.holdsFor(choice))) return undefined;
  const keys = listed(Object.keys(condition).map(quoted), "and");
  return `This can never hold: no value of ${quoted(name)} meets ${keys} at once. Remove one.`;
}

function checkCondition(review: Review, rule: ScopedRule, name: string, condition: Condition) {
  const place = [...rule.path, "when", name];
  for (const [index, pattern] of (condition.like ?? []).entries()) {
    const trap = trapIn(pattern, LIKE_TRAPS);
    if (trap !== undefined) review.report([...place, "like", `${index}`], trap);
  }
  if (!rule.selection.isComplete || !review.isSoundIn(rule.selection, "args")) return;
  const fault = argumentFault(review, rule, name);
  if (fault !== undefined) return review.report(place, fault, true);
  const [type] = rule.selection.arguments.get(name)?.keys() ?? [];
  const faults = [...typeFaults(name, elementOf(type as ArgumentType), condition)];
  for (const [at, message] of faults) review.report([...place, ...at], message);
  const contradiction = contradictionIn(name, condition, rule.kind !== "allow");
  if (faults.length === 0 && contradiction) review.report(place, contradiction, true);
}

/** Each condition is sound by itself. Together they must still reach the rule's actions. */
function checkReach(review: Review, { path, kind, scope, selection }: ScopedRule): void {
  const place = [...path, "when"];
  const names = Object.keys(scope.when ?? {});
  if (!selection.find(`meets ${names.join(" ")}`, (action) => canMeet(action, scope))) {
    const all = listed(names.map(quoted), "and");
    review.report(place, `None of these actions declares ${all} together. Split the rule.`, true);
  }
  if (kind === "allow") return;
  const open = selection.find("open", (action) => !action.parameters && isGrantable(action));
  if (open === undefined) return;
  const cause = `This rule also matches ${open.id}, which declares no "args", so its conditions cannot be judged there.`;
  review.report(place, `${cause} Declare them ("args: {}" for none), or narrow the rule.`, true);
}

export function checkScope(review: Review, rule: ScopedRule): void {
  checkResources(review, rule);
  const { selection, scope } = rule;
  if (scope.when === undefined) return;
  const before = review.problems.length;
  for (const [name, condition] of Object.entries(scope.when)) {
    checkCondition(review, rule, name, condition);
  }
  const isJudged = selection.isComplete && review.isSoundIn(selection, "args");
  if (isJudged && review.problems.length === before) checkReach(review, rule);
}
