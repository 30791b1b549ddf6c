/** Exact spending per mandate and action. Budgets only read it, so changing one resets nothing. */
import Big from "big.js";
import type { Periods, Stamp, Tally } from "../events.js";
import type { Budget } from "../policy/policy.js";

export type Amounts = Readonly<Record<string, string>>;

const CALENDAR = ["hour", "day", "week", "month"] as const;

/**
 * The running total before a period's first operation. `until` is when the last of that total was
 * spent, so it serves any period that began later, whatever has become of the zone or the clock.
 */
type Baseline = readonly [until: number, total: Tally, firstPosition: number];

export interface Account {
  /** When it last spent. */
  readonly last: number;
  readonly total: Tally;
  /** For the hour, day, week and month of `last`. */
  readonly baselines: readonly Baseline[];
}

export const NOTHING_SPENT: Tally = { count: 0 };

export const accountName = (mandate: string, action: string): string => `${mandate} ${action}`;

const sumOf = ({ sums }: Tally, name: string): string =>
  sums !== undefined && Object.hasOwn(sums, name) ? (sums[name] as string) : "0";

/** Whole numbers this short add up exactly as doubles, and far sooner. */
const isSmallInteger = (amount: string) => amount.length <= 15 && !amount.includes(".");

function added(total: string, amount: string, sign: 1 | -1): string {
  if (isSmallInteger(total) && isSmallInteger(amount))
    return String(Math.max(0, Number(total) + sign * Number(amount)));
  const after = sign === 1 ? new Big(total).plus(amount) : new Big(total).minus(amount);
  return after.s < 0 ? "0" : after.toFixed();
}

/** The tally with one operation more, or with `sign` -1 one fewer. */
export function tallied(tally: Tally, amounts: Amounts | undefined, sign: 1 | -1 = 1): Tally {
  const count = Math.max(0, tally.count + sign);
  if (amounts === undefined) return tally.sums ? { count, sums: tally.sums } : { count };
  const sums = { ...tally.sums };
  for (const name in amounts) {
    sums[name] = added(sumOf(tally, name), amounts[name] as string, sign);
  }
  return { count, sums };
}

export function spend(
  account: Account | undefined,
  amounts: Amounts | undefined,
  { position, time }: Stamp,
  periods: Periods,
): Account {
  const last = account?.last ?? -1;
  const total = account?.total ?? NOTHING_SPENT;
  const baselines =
    account !== undefined && last >= periods.hour && last >= periods.day
      ? account.baselines
      : CALENDAR.map(
          (per, index): Baseline =>
            (last >= periods[per] && account?.baselines[index]) || [last, total, position],
        );
  return { last: time, total: tallied(total, amounts), baselines };
}

/** Gives back to the periods in which the operation at `position` spent, never to a later one. */
export const refund = (
  account: Account,
  amounts: Amounts | undefined,
  position: number,
): Account => ({
  last: account.last,
  total: tallied(account.total, amounts, -1),
  baselines: account.baselines.map(([until, total, first]) => [
    until,
    position < first ? tallied(total, amounts, -1) : total,
    first,
  ]),
});

export const measure = (tally: Tally, { sum }: Budget): Big =>
  new Big(sum === undefined ? tally.count : sumOf(tally, sum));

/** What an account has used of a calendar or total budget. */
export function spentOf(account: Account | undefined, budget: Budget, periods: Periods): Big {
  const { per } = budget;
  if (account === undefined || per === "run") return new Big(0);
  const total = measure(account.total, budget);
  if (per === "total") return total;
  if (account.last < periods[per]) return new Big(0);
  // After a change of zone or clock only a longer period's may fit, which errs on the safe side.
  const baseline = account.baselines.find(
    ([until], index) => index >= CALENDAR.indexOf(per) && until < periods[per],
  );
  return baseline ? total.minus(measure(baseline[1], budget)) : total;
}
