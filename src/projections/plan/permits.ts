/** Which permits of one table the other does not also give. Doubt counts as a difference. */
import Big from "big.js";
import type { TableBudget } from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import type { Budget, Mandate } from "../../domain/policy/policy.js";
import { grouped } from "../collections.js";
import {
  type Holding,
  outlasts,
  type Permit,
  type Restriction,
  type Restrictions,
  restrictionsOn,
} from "../permissions/effective.js";
import { isApart, MAX_COMPARED, type Reach, ReachSet } from "../permissions/reach.js";

export interface Comparison {
  readonly now: number;
  /** A new time zone moves the edges of budget periods. */
  readonly isSameZone: boolean;
}

/** The periods that contain each period whole. */
const CONTAINING: Readonly<Record<Budget["per"], readonly Budget["per"][]>> = {
  hour: ["hour", "day", "week", "month", "total"],
  day: ["day", "week", "month", "total"],
  week: ["week", "total"],
  month: ["month", "total"],
  run: ["run"],
  total: ["total"],
};

export const isCalendar = ({ per }: Budget): boolean => per !== "run" && per !== "total";

/** Computes once for each pair, since many permits share their budgets and restrictions. */
function perPair<A extends object, B extends object, V>(compute: (a: A, b: B) => V) {
  const results = new WeakMap<A, WeakMap<B, V>>();
  return (a: A, b: B): V =>
    entryOf(
      entryOf(results, a, () => new WeakMap()),
      b,
      () => compute(a, b),
    );
}

const countsAllOf = perPair((tight: TableBudget, loose: TableBudget) => {
  const counted = new Set(tight.actions);
  return loose.actions.every((action) => counted.has(action));
});

/** Whether keeping to the first budget keeps to the second. */
function implies(tight: TableBudget, loose: TableBudget, { isSameZone }: Comparison): boolean {
  const [a, b] = [tight.definition, loose.definition];
  return (
    a.sum === b.sum &&
    CONTAINING[b.per].includes(a.per) &&
    (isSameZone || !isCalendar(a)) &&
    new Big(a.max).lte(b.max) &&
    countsAllOf(tight, loose)
  );
}

type StopAfter = Mandate["stop_after"];

const stopsAsSoon = (tight: StopAfter, loose: StopAfter): boolean =>
  (["mismatched", "failed"] as const).every(
    (outcome) => (tight?.[outcome] ?? Infinity) <= (loose?.[outcome] ?? Infinity),
  );

/** Spending and bad outcomes are counted by mandate id, so under another id they start afresh. */
function keepsCounts(wide: Permit, narrow: Permit, comparison: Comparison): boolean {
  const { mandate } = narrow.holding;
  const budgets = wide.effect === "allow" ? wide.holding.budgets : [];
  const { id, definition } = wide.holding.mandate;
  if (id !== mandate.id) return budgets.length === 0 && stopsAsSoon({}, definition.stop_after);
  // An approved operation may exceed a budget, so an `ask` keeps to none.
  const kept = narrow.effect === "allow" ? narrow.holding.budgets : [];
  return (
    stopsAsSoon(mandate.definition.stop_after, definition.stop_after) &&
    budgets.every((loose) => kept.some((tight) => implies(tight, loose, comparison)))
  );
}

const notCoveredBy = perPair((items: readonly Restriction[], set: Restrictions) =>
  set.items.length === 0 ? items : items.filter(({ reach }) => !set.covers(reach)),
);

/** The restrictions of one holding on this effect that the other holding lacks, set by set. */
export const lackedBy = (other: Holding, holding: Holding, effect: Permit["effect"]) =>
  restrictionsOn(holding, effect).map(({ items }) =>
    restrictionsOn(other, effect).reduce(notCoveredBy, items),
  );

function serves(wide: Permit, narrow: Permit, reach: Reach, comparison: Comparison): boolean {
  const { holding, effect } = narrow;
  return (
    (wide.effect === "allow" || effect === "ask") &&
    outlasts(wide.holding.mandate, holding.mandate, comparison.now) &&
    keepsCounts(wide, narrow, comparison) &&
    lackedBy(holding, wide.holding, effect).every(
      (lacked) =>
        lacked.length <= MAX_COMPARED &&
        lacked.every((restriction) => isApart(holding.action, reach, restriction.reach)),
    )
  );
}

const actionOf = ({ holding }: Permit): string => holding.action.id;

/** One agent's permits in one table. */
export class Permits {
  private readonly sets = new Map<string, ReachSet<Permit>>();
  private readonly byGrant = new Map<string, Permit>();

  constructor(
    readonly all: readonly Permit[],
    private readonly comparison: Comparison,
  ) {
    for (const group of grouped(all, actionOf))
      this.sets.set(actionOf(group[0]), new ReachSet(group));
    for (const permit of all) this.byGrant.set(Permits.keyOf(permit), permit);
  }

  private static keyOf = (permit: Permit, effect = permit.effect) =>
    `${permit.rule.grant} ${actionOf(permit)} ${effect}`;

  /** What the same grant gives here for the same action. */
  counterpart(permit: Permit, effect = permit.effect): Permit | undefined {
    return this.byGrant.get(Permits.keyOf(permit, effect));
  }

  /** Whether the permit has a budget, and here its action had one under another mandate. */
  isCountedElsewhere(permit: Permit): boolean {
    const isBudgeted = ({ effect, holding }: Permit) =>
      effect === "allow" && holding.budgets.length > 0;
    const others = this.sets.get(actionOf(permit))?.items.slice(0, MAX_COMPARED) ?? [];
    return (
      isBudgeted(permit) &&
      others.some((other) => isBudgeted(other) && other.rule.mandate.id !== permit.rule.mandate.id)
    );
  }

  /** Whether these give at least what the permit does, within the reach. */
  give(permit: Permit, reach = permit.reach): boolean {
    const accepts = (wide: Permit) => serves(wide, permit, reach, this.comparison);
    const same = this.counterpart(permit);
    // A set compares with few of its items, and this one must be among them.
    if (same !== undefined && new ReachSet([same]).covers(reach, accepts)) return true;
    return this.sets.get(actionOf(permit))?.covers(reach, accepts) ?? false;
  }
}
