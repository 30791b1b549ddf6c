/**
 * What goes in the three lists of the identity prose. Each entry holds by itself, with its own
 * exceptions, so an agent needs no rules of precedence between mandates.
 */

import type {
  Table,
  TableAction,
  TableAgent,
  TableBudget,
  TableMandate,
} from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { describeApprovers, describeBudget } from "../../domain/phrases.js";
import { approversOf } from "../../domain/policy/policy.js";
import { listed } from "../../domain/text.js";
import { distinct, type Group, grouped, present } from "../collections.js";
import { code, plain } from "../markdown.js";
import {
  holdingsOf,
  type Permit,
  prohibitionsOn,
  restrictionsOn,
  touching,
  withoutLiftedAsks,
} from "../permissions/effective.js";
import { isApart, MAX_COMPARED } from "../permissions/reach.js";
import { describeReaches } from "../permissions/wording.js";

export const INSTRUCTION_ONLY = "Instruction only";

/** Past this many, an entry points to the list of prohibitions instead of repeating them. */
const MAX_REPEATED_PROHIBITIONS = 3;
const QUOTES = { name: code, value: code };

export interface Entry {
  readonly action: TableAction;
  /** Absent for a prohibition. */
  readonly mandate?: TableMandate;
  /** Alternatives. With none, the entry covers the whole action. */
  readonly scopes: readonly string[];
  readonly exceptions: readonly string[];
  readonly notes: readonly string[];
}

export const isInstruction = ({ notes }: Entry): boolean => notes.includes(`${INSTRUCTION_ONLY}.`);

export interface Rules {
  readonly allowed: readonly Entry[];
  readonly asked: readonly Entry[];
  readonly never: readonly Entry[];
  /** Budgets that several actions spend from, as sentences. */
  readonly sharedBudgets: ReadonlyMap<TableMandate, readonly string[]>;
  readonly permits: readonly Permit[];
}

function exceptionsOf(permits: Group<Permit>): string[] {
  const [{ holding, effect }] = permits;
  const isLong = holding.prohibitions.items.length > MAX_REPEATED_PROHIBITIONS;
  const reaches = restrictionsOn(holding, effect)
    .filter((set) => !(isLong && set === holding.prohibitions))
    .flatMap((set) => touching(permits, set))
    .map(({ reach }) => reach);
  const texts = describeReaches(holding.action, reaches, QUOTES);
  return isLong ? [...texts, "as listed under Never"] : texts;
}

/** Whether an `allow` of the same action may serve some of what these permits ask for. */
const mayBeAllowed = (asks: Group<Permit>, allows: readonly Permit[]): boolean =>
  allows.length > MAX_COMPARED ||
  allows.some((allow) =>
    asks.some(
      ({ reach, holding }) =>
        !reach.loose || (holding !== allow.holding && !isApart(holding.action, allow.reach, reach)),
    ),
  );

/** The actions that the permits let spend from each budget. */
function spendersOf(permits: readonly Permit[]): Map<TableBudget, string[]> {
  const spenders = new Map<TableBudget, string[]>();
  for (const { budgets, action } of distinct(permits.map(({ holding }) => holding))) {
    for (const budget of budgets) entryOf(spenders, budget, () => []).push(action.id);
  }
  return spenders;
}

function sharedBudgetsOf(allows: readonly Permit[], spenders: Map<TableBudget, string[]>) {
  const sentences = grouped(allows, ({ holding }) => holding.mandate).map((group) => {
    const budgets = distinct(group.map(({ holding }) => holding)).flatMap((each) => each.budgets);
    const texts = distinct(budgets).flatMap((budget) => {
      const actions = (spenders.get(budget) ?? []).map(code);
      const limit = describeBudget(budget.definition, code);
      return actions.length > 1
        ? [`One budget for ${listed(actions, "and")} together: ${limit}.`]
        : [];
    });
    return [group[0].holding.mandate, texts.sort()] as const;
  });
  return new Map(sentences);
}

function budgetNote({ holding }: Permit, spenders: Map<TableBudget, string[]>): string | false {
  const own = holding.budgets.filter((budget) => spenders.get(budget)?.length === 1);
  const limits = distinct(own.map(({ definition }) => describeBudget(definition, code))).sort();
  if (own.length < holding.budgets.length) limits.push("shared, see below");
  return limits.length > 0 && `Budget: ${limits.join("; ")}.`;
}

function enforcementNotes(table: Table, agent: TableAgent): (action: TableAction) => string[] {
  const routes = agent.card.ungated_routes ?? [];
  const ungated = new Set(routes.flatMap(({ actions }) => table.expand(actions)));
  return (action) =>
    action.definition.enforced === false || ungated.has(action) ? [`${INSTRUCTION_ONLY}.`] : [];
}

const handlingNotes = ({ definition }: TableAction): string[] =>
  present([
    definition.risk === "R1" && "Anything you write with it must stay marked as a draft.",
    definition.confidential && "The data is confidential: do not pass it on.",
  ]);

function prohibitionEntries(table: Table, agent: TableAgent): Omit<Entry, "notes">[] {
  return table.catalogue().flatMap((action) => {
    const reaches = prohibitionsOn(action, agent).items.map(({ reach }) => reach);
    if (!action.isProhibited && reaches.length === 0) return [];
    const scopes = action.isProhibited ? [] : describeReaches(action, reaches, QUOTES);
    return [{ action, scopes, exceptions: [] }];
  });
}

export function rulesOf(table: Table, agent: TableAgent, now: number): Rules {
  const { authority } = table;
  const held = (agent.stop === undefined ? holdingsOf(table, agent, now) : [])
    .filter(({ mandate }) => mandate.suspended === undefined)
    .flatMap((holding) => holding.permits);
  const permits = withoutLiftedAsks(held, now);
  const allows = permits.filter(({ effect }) => effect === "allow");
  const asks = permits.filter(({ effect }) => effect === "ask");
  const allowsByAction = new Map(
    grouped(allows, ({ holding }) => holding.action).map((all) => [all[0].holding.action, all]),
  );
  const budgeted = new Set(allows.map(({ holding }) => holding.budgets[0] && holding.action));
  const spenders = spendersOf(held);
  const enforcement = enforcementNotes(table, agent);

  const entry = (group: Group<Permit>, notes: (string | false)[]): Entry => {
    const { action, mandate } = group[0].holding;
    const reaches = group.map(({ reach }) => reach);
    return {
      action,
      mandate,
      scopes: describeReaches(action, reaches, QUOTES),
      exceptions: exceptionsOf(group),
      notes: present([...notes, ...handlingNotes(action), ...enforcement(action)]),
    };
  };
  const askEntry = (group: Group<Permit>): Entry => {
    const { action } = group[0].holding;
    const approvers = approversOf(authority, agent.card, action.definition);
    const who = describeApprovers(authority, approvers, plain);
    const rivals = allowsByAction.get(action) ?? [];
    if (!mayBeAllowed(group, rivals)) return entry(group, [`Ask ${who}.`]);
    const within = budgeted.has(action) ? " and within budget" : "";
    return entry(group, [`Unless it is allowed above${within}, ask ${who}.`]);
  };
  const byHolding = (some: Permit[]) => grouped(some, ({ holding }) => holding);
  return {
    allowed: byHolding(allows).map((group) => entry(group, [budgetNote(group[0], spenders)])),
    asked: byHolding(asks).map(askEntry),
    never: prohibitionEntries(table, agent).map((each) => ({
      ...each,
      notes: enforcement(each.action),
    })),
    sharedBudgets: sharedBudgetsOf(allows, spenders),
    permits,
  };
}
