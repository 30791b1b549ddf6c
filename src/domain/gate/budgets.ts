/** Whether budgets have room for a call, and the events that keep per-run spending. */
import Big from "big.js";
import { periodsAt } from "../calendar.js";
import type { OperationState, Periods, RecordEvent, Tally } from "../events.js";
import { mandateOf, timezoneOf } from "../policy/policy.js";
import { HOUR } from "../policy/values.js";
import { type Moment, runName } from "../state/activity.js";
import {
  type Amounts,
  accountName,
  measure,
  NOTHING_SPENT,
  spentOf,
  tallied,
} from "../state/spending.js";
import type { Args } from "./conditions.js";
import type { Facts } from "./facts.js";
import type { Rule, TableAction, TableBudget } from "./table.js";

/** The recorded periods serve until their hour ends, which spares most calls the zone tables. */
export function currentPeriods({ authority, activity: { periods }, now }: Moment): Periods {
  const timezone = timezoneOf(authority);
  const isCurrent =
    periods.timezone === timezone && now >= periods.hour && now < periods.hour + HOUR;
  return isCurrent ? periods : periodsAt(now, timezone);
}

/** Every number counts as spent, so that a budget added later sees it. */
export function amountsOf({ parameters = [] }: TableAction, args: Args): Amounts | undefined {
  let amounts: Record<string, string> | undefined;
  for (const { name, type } of parameters) {
    const value = args[name];
    if (type !== "number" || typeof value !== "number" || value < 0) continue;
    amounts ??= {};
    amounts[name] = Number.isInteger(value) ? String(value) : new Big(value).toFixed();
  }
  return amounts;
}

const runTally = ({ activity }: Moment, mandate: string, action: string, run: string): Tally =>
  activity.archived<Tally>(runName(mandate, action, run)) ?? NOTHING_SPENT;

export function budgetUsed(
  moment: Moment,
  mandate: string,
  { definition, actions }: TableBudget,
  run: string | undefined,
): Big {
  const periods = currentPeriods(moment);
  const usedBy = (action: string) =>
    definition.per === "run" && run !== undefined
      ? measure(runTally(moment, mandate, action, run), definition)
      : spentOf(moment.activity.accounts.get(accountName(mandate, action)), definition, periods);
  return actions.reduce((total, action) => total.plus(usedBy(action)), new Big(0));
}

/** What one effect of a call will spend. */
export interface Charge {
  readonly rule: Rule;
  readonly action: string;
  readonly amounts: Amounts | undefined;
}

/** `earlier` are the charges of the same call: its effects add up. */
export function hasRoom(
  moment: Moment,
  earlier: readonly Charge[],
  rule: Rule,
  facts: Facts,
): boolean {
  return (rule.budgets ?? []).every((budget) => {
    const { sum, max } = budget.definition;
    let used = budgetUsed(moment, rule.mandate.id, budget, facts.run);
    for (const charge of earlier) {
      if (!charge.rule.budgets?.includes(budget)) continue;
      used = used.plus(sum === undefined ? 1 : (charge.amounts?.[sum] ?? 0));
    }
    return used.plus(sum === undefined ? 1 : (facts.args[sum] as number)).lte(max);
  });
}

type RunCharge = { mandate: string; action: string; amounts?: Amounts | undefined };

function runEvents(moment: Moment, run: string, charges: readonly RunCharge[], sign: 1 | -1) {
  const events = new Map<string, Extract<RecordEvent, { type: "run_spent" }>>();
  for (const { mandate, action, amounts } of charges) {
    const name = accountName(mandate, action);
    const before = events.get(name)?.tally ?? runTally(moment, mandate, action, run);
    events.set(name, {
      type: "run_spent",
      mandate,
      action,
      run,
      tally: tallied(before, amounts, sign),
    });
  }
  return [...events.values()];
}

export const countsPerRun = ({ budgets }: Rule): boolean =>
  budgets?.some(({ definition }) => definition.per === "run") === true;

export function runSpending(
  moment: Moment,
  run: string,
  charges: readonly Charge[],
): RecordEvent[] {
  const counted = charges.filter(({ rule }) => countsPerRun(rule));
  const runCharges = counted.map((charge) => ({ ...charge, mandate: charge.rule.mandate.id }));
  return runEvents(moment, run, runCharges, 1);
}

export function runRefunds(moment: Moment, { run, effects }: OperationState): RecordEvent[] {
  const counted = effects.filter(({ perRun }) => perRun);
  const runCharges = counted.map((effect) => ({ ...effect, mandate: mandateOf(effect.grant) }));
  return run === undefined ? [] : runEvents(moment, run, runCharges, -1);
}
