/** Does this agent hold this authority? The one place where the table is judged. */

import type { Reason, Verdict } from "../verdict.js";
import { argumentOf, conditionsFit, type Fit, NO, UNKNOWN, YES } from "./conditions.js";
import { type Defect, type Effect, type Facts, invalid, missing, readFacts } from "./facts.js";
import { restricts } from "./resource.js";
import type { Rule, ScopeTest, Table, TableBudget, TableMandate } from "./table.js";

/**
 * Answers, least permissive first: the agent gets the highest that any mandate gives. Among those
 * that block, a higher one explains more. Each mandate answers alone, so ending one never widens.
 */
const Rank = {
  notGranted: 0,
  outsideLimits: 1,
  notYetValid: 2,
  expired: 3,
  revoked: 4,
  suspended: 5,
  noRoom: 6,
  unsure: 7,
  ask: 8,
  allow: 9,
} as const;
type Rank = (typeof Rank)[keyof typeof Rank];

const BLOCK_REASONS = [
  "not_granted",
  "outside_limits",
  "not_yet_valid",
  "expired",
  "revoked",
  "stopped",
  "budget_exhausted",
] as const;

export interface Judgement {
  readonly verdict: Verdict;
  readonly reason: Reason;
  /** The grant that decided, or came nearest. */
  readonly rule: Rule | undefined;
  readonly prohibition: ScopeTest | undefined;
  /** Absent when the agent or the action is unknown. With `insufficient_data` it has a defect. */
  readonly facts: Facts | undefined;
}

export interface Caller {
  readonly agent: string;
  readonly run?: string | undefined;
}

export interface Circumstances {
  /** Called only when a mandate has dates, since reading the clock is a tenth of a check. */
  now(): number;
  /** Without it, every budget counts as having room. */
  hasRoom?(rule: Rule, facts: Facts): boolean;
}

interface Answer {
  readonly rank: Rank;
  readonly rule: Rule | undefined;
  readonly facts: Facts;
}

/** `ask` and `never` ignore case and form, and cannot rule out a resource that escapes. */
function restrictionFit({ matcher, tests }: ScopeTest, { resource, args }: Facts): Fit {
  const conditions = conditionsFit(tests, args);
  if (matcher === undefined || conditions === NO) return conditions;
  if (resource === undefined) return UNKNOWN;
  if (restricts(matcher, resource)) return conditions;
  return resource.escapes ? UNKNOWN : NO;
}

function allowRank(rule: Rule, facts: Facts, circumstances: Circumstances): Rank {
  const { matcher } = rule;
  const { resource } = facts;
  const isLocated = matcher === undefined || resource !== undefined;
  if (matcher !== undefined && resource !== undefined) {
    if (resource.escapes || !matcher.matches(resource.name)) return Rank.outsideLimits;
  }
  const conditions = conditionsFit(rule.tests, facts.args);
  if (conditions === NO && !rule.otherwiseAsk) return Rank.outsideLimits;
  if (!isLocated || conditions === UNKNOWN || facts.defect !== undefined) return Rank.unsure;
  if (conditions === NO || !rule.unattended) return Rank.ask;
  if (rule.budgets === undefined || (circumstances.hasRoom?.(rule, facts) ?? true))
    return Rank.allow;
  return rule.otherwiseAsk || rule.isMaterial ? Rank.ask : Rank.noRoom;
}

const EXACT_AMOUNT = "an amount that is not negative and has at most 15 significant digits";

/** A double holds any 15 digits exactly; a longer fraction is the residue of rounding. */
const isExactAmount = (amount: unknown): boolean =>
  typeof amount === "number" &&
  amount >= 0 &&
  (Number.isInteger(amount) || Number(amount.toPrecision(15)) === amount);

/** An operation that a budget cannot measure must not run, even with approval. */
function measurable(budgets: readonly TableBudget[], given: Facts): Facts {
  let facts = given;
  for (const { definition } of budgets) {
    const { sum, per } = definition;
    if (per === "run" && facts.run === undefined) facts = withDefect(facts, missing("run"));
    if (sum === undefined) continue;
    const amount = argumentOf(facts.args, sum);
    if (isExactAmount(amount)) continue;
    const defect = amount === undefined ? missing(sum) : invalid(sum, EXACT_AMOUNT);
    facts = withDefect({ ...facts, args: { ...facts.args, [sum]: undefined } }, defect);
  }
  return facts;
}

const withDefect = (facts: Facts, defect: Defect): Facts =>
  facts.defect === undefined ? { ...facts, defect } : facts;

/** What one mandate's grants say: a hole beats an `ask`, which beats an `allow`. */
function grantsAnswer(first: Rule, facts: Facts, circumstances: Circumstances): Answer {
  let rank: Rank = Rank.notGranted;
  let decider: Rule | undefined;
  let ask: Rule | undefined;
  let askFit: Fit = NO;
  let unsureHole: Rule | undefined;
  for (let rule: Rule | undefined = first; rule !== undefined; rule = rule.sibling) {
    const { kind } = rule;
    let offered: Rank = Rank.outsideLimits;
    if (kind === "allow") {
      offered = allowRank(rule, facts, circumstances);
    } else if (kind === "revoked") {
      const wouldServe = allowRank(rule, facts, circumstances) > Rank.outsideLimits;
      offered = wouldServe ? Rank.revoked : Rank.notGranted;
    } else {
      const fit = restrictionFit(rule, facts);
      if (kind === "hole") {
        if (fit === YES) return { rank: Rank.revoked, rule, facts };
        if (fit === UNKNOWN) unsureHole = rule;
        offered = fit === UNKNOWN ? Rank.revoked : Rank.notGranted;
      } else if (fit > askFit) {
        ask = rule;
        askFit = fit;
      }
    }
    if (offered > rank) {
      rank = offered;
      decider = rule;
    }
  }
  if (askFit !== NO) {
    rank = askFit === YES && facts.defect === undefined ? Rank.ask : Rank.unsure;
    decider = ask;
  }
  if (unsureHole !== undefined && rank > Rank.unsure) {
    return { rank: Rank.unsure, rule: unsureHole, facts };
  }
  return { rank, rule: decider, facts };
}

function lapseOf(mandate: TableMandate, circumstances: Circumstances): Rank | undefined {
  if (mandate.revoked !== undefined) return Rank.revoked;
  const now = circumstances.now();
  if (now >= mandate.ends || Number.isNaN(now)) return Rank.expired;
  if (now < mandate.starts) return Rank.notYetValid;
  return mandate.suspended === undefined ? undefined : Rank.suspended;
}

function mandateAnswer(first: Rule, given: Facts, circumstances: Circumstances): Answer {
  let facts = first.budgets === undefined ? given : measurable(first.budgets, given);
  if (first.alwaysInForce) return grantsAnswer(first, facts, circumstances);

  const { run } = first.mandate.definition;
  if (run !== undefined && facts.run === undefined) facts = withDefect(facts, missing("run"));
  const answer = grantsAnswer(first, facts, circumstances);
  const lapse = lapseOf(first.mandate, circumstances);
  const isOtherRun = run !== undefined && facts.run !== undefined && facts.run !== run;
  if (lapse === undefined && !isOtherRun) return answer;
  // A lapse, or the run, is the reason only if the mandate would otherwise have served.
  if (answer.rank === Rank.revoked && !isOtherRun) return answer;
  if (answer.rank > Rank.suspended && (lapse === undefined || !isOtherRun)) {
    return { rank: lapse ?? Rank.outsideLimits, rule: answer.rule, facts };
  }
  return { rank: Rank.notGranted, rule: undefined, facts };
}

/** The fact without which a rule could not be evaluated. The resource comes first. */
function lacking({ matcher, tests }: ScopeTest, { resource, args }: Facts): Defect {
  if (matcher !== undefined) {
    if (resource === undefined) return { reason: "missing_resource", name: "resource" };
    if (resource.escapes) return invalid("resource", "a path that does not climb out with ..");
  }
  const unknown: string[] = [];
  for (let test = tests; test !== undefined; test = test.next) {
    if (test.fit(argumentOf(args, test.name)) === UNKNOWN) unknown.push(test.name);
  }
  const absent = unknown.sort().find((name) => argumentOf(args, name) === undefined);
  return absent === undefined
    ? invalid(unknown[0] as string, "of the type that the rule on it compares")
    : missing(absent);
}

const judged = (
  verdict: Verdict,
  reason: Reason,
  facts?: Facts,
  rule?: Rule,
  prohibition?: ScopeTest,
): Judgement => ({ verdict, reason, rule, prohibition, facts });

function unsure(test: ScopeTest, facts: Facts): Judgement {
  const defect = facts.defect ?? lacking(test, facts);
  return judged("insufficient_data", defect.reason, { ...facts, defect });
}

function isAskedFirst(test: ScopeTest, other: ScopeTest, facts: Facts): boolean {
  const [mine, theirs] = [lacking(test, facts), lacking(other, facts)];
  return mine.reason === theirs.reason ? mine.name < theirs.name : mine.reason < theirs.reason;
}

/** The prohibition that matches, or failing that one which might, whatever their order. */
function nearestProhibition(
  prohibitions: readonly ScopeTest[],
  facts: Facts,
  nearest: readonly [ScopeTest, Fit] | undefined,
): readonly [ScopeTest, Fit] | undefined {
  let found = nearest;
  for (const prohibition of prohibitions) {
    const fit = restrictionFit(prohibition, facts);
    if (fit === YES) return [prohibition, fit];
    if (fit === NO || found?.[1] === YES) continue;
    if (found === undefined || isAskedFirst(prohibition, found[0], facts))
      found = [prohibition, fit];
  }
  return found;
}

export function judge(
  table: Table,
  caller: Caller,
  effect: Effect,
  circumstances: Circumstances,
): Judgement {
  const agent = table.agent(caller.agent);
  if (agent === undefined) return judged("block", "unknown_agent");
  const action = table.action(effect.action);
  if (action === undefined) return judged("block", "unknown_action");
  const facts = readFacts(action, effect, caller.run || undefined);
  if (agent.stop !== undefined) return judged("block", "stopped", facts);
  if (action.isProhibited) return judged("block", "prohibited", facts);

  let nearest = action.prohibitions && nearestProhibition(action.prohibitions, facts, undefined);
  const own = agent.prohibitions?.get(action);
  if (own !== undefined) nearest = nearestProhibition(own, facts, nearest);
  if (nearest?.[1] === YES) return judged("block", "prohibited", facts, undefined, nearest[0]);

  let best: Answer | undefined;
  let first = action.firstRules.get(agent.number);
  for (; first !== undefined && best?.rank !== Rank.allow; first = first.nextMandate) {
    const answer = mandateAnswer(first, facts, circumstances);
    if (best === undefined || answer.rank > best.rank) best = answer;
  }
  if (best === undefined) return judged("block", "not_granted", facts);
  const { rank, rule } = best;
  if (rank < Rank.unsure) return judged("block", BLOCK_REASONS[rank as 0], facts, rule);
  if (rank === Rank.unsure) return unsure(rule as Rule, best.facts);
  if (nearest !== undefined) return unsure(nearest[0], facts);
  return rank === Rank.allow
    ? judged("allow", "granted", facts, rule)
    : judged("needs_approval", "approval_required", facts, rule);
}
