/** The narrowest mandate that covers some approved operations. */
import Big from "big.js";
import type { RecordedEffect } from "../../domain/events.js";
import type { TableAction } from "../../domain/gate/table.js";
import { isRecorded, type Parameter } from "../../domain/policy/catalogue.js";
import type { Condition } from "../../domain/policy/policy.js";
import { counted, visible } from "../../domain/text.js";
import { distinct, grouped, present } from "../collections.js";

export interface Draft {
  /** As it is written in a policy file. */
  readonly mandate: object;
  /** What the mandate does not limit. */
  readonly free: readonly string[];
}

/** More resources than this in one folder are taken to be any of that folder. */
const MAX_NAMED_IN_FOLDER = 8;
const MAX_CHOICES = 100;

const folderOf = (resource: string) => resource.slice(0, resource.lastIndexOf("/") + 1);

function patternsFor(resources: readonly string[]): string[] {
  return grouped(distinct(resources).sort(), folderOf).flatMap((siblings) =>
    siblings.length > MAX_NAMED_IN_FOLDER ? `${folderOf(siblings[0])}*` : siblings,
  );
}

function conditionFor(values: readonly (string | number | boolean)[]): Condition {
  const choices = distinct(values);
  if (choices.length === 1) return { equals: choices[0] };
  const numbers = choices.filter((value) => typeof value === "number");
  return numbers.length === choices.length
    ? { min: Math.min(...numbers), max: Math.max(...numbers) }
    : { in: choices.sort() };
}

/** A reader must be able to see all that they sign. */
const isPlain = (value: unknown) => typeof value !== "string" || visible(value) === value;

function budgetsFor(
  action: TableAction,
  effects: readonly RecordedEffect[],
  summed: readonly string[],
) {
  const terms = { actions: action.id, per: "total" };
  const sums = summed.map((sum, index) => {
    const total = effects.reduce((all, { args }) => all.plus(args?.[sum] as number), new Big(0));
    return [index === 0 ? "sum" : `sum-${index + 1}`, { ...terms, sum, max: total.toNumber() }];
  });
  return { count: { ...terms, max: effects.length }, ...Object.fromEntries(sums) };
}

/**
 * It allows as many operations again, until the date given. Nothing, if what was approved cannot
 * be written as a rule: a `*` in a resource would become a wildcard.
 */
export function narrowestMandate(
  agent: string,
  action: TableAction,
  effects: readonly RecordedEffect[],
  until: string,
): Draft | undefined {
  const resources = effects.flatMap(({ resource }) => resource ?? []);
  const resource = resources.length === effects.length ? patternsFor(resources) : undefined;
  const parameters = (action.parameters ?? []).filter(
    ({ name }) => !(resource && action.template?.includes(name)),
  );
  // A condition cannot ask that an argument be absent, or hold when it is.
  const isLimited = ({ name, type }: Parameter) =>
    isRecorded(type) && effects.every(({ args = {} }) => Object.hasOwn(args, name));
  const valuesOf = (name: string) => effects.flatMap(({ args }) => args?.[name] ?? []);
  const limited = parameters.filter(isLimited);
  const when = limited.map(({ name }) => [name, conditionFor(valuesOf(name))] as const);
  const lists = [resource ?? [], ...when.map(([, each]) => each.in ?? [each.equals])];
  if (resources.some((each) => each.includes("*"))) return undefined;
  if (lists.some((values) => values.length > MAX_CHOICES || !values.every(isPlain)))
    return undefined;

  const amounts = limited.filter(
    ({ name, type }) => type === "number" && valuesOf(name).every((value) => Number(value) >= 0),
  );
  const summed = action.definition.category === "money" ? amounts.map(({ name }) => name) : [];
  const grant = {
    allow: action.id,
    ...(resource && { resource }),
    ...(when.length > 0 && { when: Object.fromEntries(when) }),
  };
  return {
    mandate: {
      agent,
      purpose: `Do without asking what was approved ${counted(effects.length, "time")}.`,
      until,
      budgets: budgetsFor(action, effects, summed),
      grants: { approved: grant },
    },
    free: present([
      resource === undefined && "the resource",
      action.parameters === undefined && "the arguments",
      ...parameters.filter((each) => !isLimited(each)).map(({ name }) => visible(name)),
    ]),
  };
}
