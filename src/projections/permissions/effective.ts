/**
 * Effective authority: the table's rules restated as permits, which `grants`, `who-can`, the prose
 * and `plan` all read. A permit stands alone: it serves the operations in its reach that none of
 * its restrictions touch, and an operation gets the most permissive permit that serves it.
 */
import type {
  Rule,
  ScopeTest,
  Table,
  TableAction,
  TableAgent,
  TableBudget,
  TableMandate,
} from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { compareText } from "../../domain/text.js";
import { grouped } from "../collections.js";
import { isApart, isNothing, MAX_COMPARED, type Reach, ReachSet, reachOf } from "./reach.js";

export interface Restriction {
  readonly kind: "never" | "hole" | "ask";
  /** Absent for a prohibition. */
  readonly grant: string | undefined;
  readonly test: ScopeTest;
  readonly reach: Reach;
}

export type Restrictions = ReachSet<Restriction>;

export interface Permit {
  readonly effect: "allow" | "ask";
  readonly reach: Reach;
  readonly rule: Rule;
  /** The `ask` that an `allow` turns into past its conditions or budget. */
  readonly isFallback: boolean;
  readonly holding: Holding;
}

/** What one mandate gives for one action. */
export interface Holding {
  readonly action: TableAction;
  readonly mandate: TableMandate;
  /** They limit what is allowed; an approved operation spends from them but may exceed them. */
  readonly budgets: readonly TableBudget[];
  readonly prohibitions: Restrictions;
  readonly holes: Restrictions;
  readonly asks: Restrictions;
  /** By grant id, without those that their restrictions leave nothing of. */
  readonly permits: readonly Permit[];
}

const NONE: Restrictions = new ReachSet([]);

const looseReaches = new WeakMap<object, Reach>();

function restrictions(kind: Restriction["kind"], tests: readonly ScopeTest[]): Restrictions {
  if (tests.length === 0) return NONE;
  const items = tests.map((test) => ({
    kind,
    grant: (test as Partial<Rule>).grant,
    test,
    reach: entryOf(looseReaches, test.scope, () => reachOf(test.scope, true)),
  }));
  return new ReachSet(
    items
      .filter(({ reach }) => !isNothing(reach))
      .sort((a, b) => compareText(a.reach.key, b.reach.key)),
  );
}

const generalProhibitions = new WeakMap<TableAction, Restrictions>();

/** Those on every agent and, given an agent, its own too. */
export function prohibitionsOn(action: TableAction, agent?: TableAgent): Restrictions {
  const general = action.prohibitions ?? [];
  const own = agent?.prohibitions?.get(action);
  if (own !== undefined) return restrictions("never", [...general, ...own]);
  return entryOf(generalProhibitions, action, () => restrictions("never", general));
}

/** An `ask` carves out of what its own mandate allows, and out of no other mandate. */
export const restrictionsOn = (holding: Holding, effect: Permit["effect"]): Restrictions[] =>
  effect === "allow"
    ? [holding.prohibitions, holding.holes, holding.asks]
    : [holding.prohibitions, holding.holes];

/** The restrictions that may touch these permits, which share a holding. */
export function touching(
  permits: readonly Permit[],
  { items }: Restrictions,
): readonly Restriction[] {
  if (Math.min(permits.length, items.length) > MAX_COMPARED) return items;
  return items.filter((restriction) =>
    permits.some(({ holding, reach }) => !isApart(holding.action, reach, restriction.reach)),
  );
}

function permitsOfAllow(rule: Rule, holding: Holding): Permit[] {
  const reach = reachOf(rule.scope, false);
  const asking = rule.otherwiseAsk ? reachOf({ resource: rule.scope.resource }, false) : reach;
  const ask: Permit = { effect: "ask", reach: asking, rule, isFallback: rule.unattended, holding };
  if (!rule.unattended) return [ask];
  const allow: Permit = { effect: "allow", reach, rule, isFallback: false, holding };
  const canMiss = reach.when.size > 0 || holding.budgets.length > 0;
  return rule.isMaterial || (rule.otherwiseAsk && canMiss) ? [allow, ask] : [allow];
}

function holdingOf(action: TableAction, rules: readonly Rule[], never: Restrictions): Holding {
  const { mandate, budgets = [] } = rules[0] as Rule;
  const ofKind = (kind: Rule["kind"]) => rules.filter((rule) => rule.kind === kind);
  const permits: Permit[] = [];
  const holding: Holding = {
    action,
    mandate,
    budgets,
    prohibitions: never,
    holes: restrictions("hole", ofKind("hole")),
    asks: restrictions("ask", ofKind("ask")),
    permits,
  };
  for (const rule of rules) {
    if (rule.kind !== "allow" && rule.kind !== "ask") continue;
    const shadows = restrictionsOn(holding, rule.kind);
    const offered: Permit[] =
      rule.kind === "allow"
        ? permitsOfAllow(rule, holding)
        : [{ effect: "ask", reach: reachOf(rule.scope, true), rule, isFallback: false, holding }];
    for (const permit of offered) {
      const { reach } = permit;
      if (!isNothing(reach) && !shadows.some((set) => set.covers(reach))) permits.push(permit);
    }
  }
  return holding;
}

/** Neither revoked nor over. It may be suspended, or yet to start. */
export const isLive = ({ revoked, ends }: TableMandate, now: number): boolean =>
  revoked === undefined && now < ends;

/** What the agent's live mandates give for one action. A stop is left to the caller. */
export function holdingsFor(
  table: Table,
  agent: TableAgent,
  action: TableAction,
  now: number,
): Holding[] {
  if (action.isProhibited) return [];
  const rules = table.permission(agent, action).rules.filter((rule) => isLive(rule.mandate, now));
  if (rules.length === 0) return [];
  const never = prohibitionsOn(action, agent);
  return grouped(rules, (rule) => rule.mandate).map((group) => holdingOf(action, group, never));
}

/** By mandate id, then by action id. */
export const holdingsOf = (table: Table, agent: TableAgent, now: number): Holding[] =>
  agent.granted
    .flatMap((action) => holdingsFor(table, agent, action, now))
    .sort((a, b) => compareText(a.mandate.id, b.mandate.id));

/** Whether the first mandate serves at every time from now on, and in every run, that the second does. */
export const outlasts = (first: TableMandate, second: TableMandate, now: number): boolean =>
  first.starts <= Math.max(second.starts, now) &&
  first.ends >= second.ends &&
  (first.suspended === undefined || second.suspended !== undefined) &&
  (first.definition.run === undefined || first.definition.run === second.definition.run);

/** The permits, less each `ask` that some `allow` makes needless for as long as it lasts. */
export function withoutLiftedAsks(permits: readonly Permit[], now: number): Permit[] {
  const isOutright = ({ effect, holding: { budgets, holes, asks } }: Permit) =>
    effect === "allow" && budgets.length + holes.items.length + asks.items.length === 0;
  const outright = new Map(
    grouped(permits.filter(isOutright), ({ holding }) => holding.action).map((group) => [
      group[0].holding.action,
      new ReachSet(group),
    ]),
  );
  const isLifted = ({ reach, holding }: Permit) =>
    outright
      .get(holding.action)
      ?.covers(reach, (allow) => outlasts(allow.holding.mandate, holding.mandate, now));
  return permits.filter((permit) => permit.effect === "allow" || !isLifted(permit));
}
