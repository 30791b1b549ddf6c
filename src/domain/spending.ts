/** Exact spending per mandate and action. Budgets only read it, so changing one resets nothing. */
import Big from "big.js";
import type { Periods, Tally } from "./events.js";
import type { Budget } from "./policy.js";

export type Amounts = Readonly<Record<string, string>>;

const CALENDAR = ["hour", "day", "week", "month"] as const;

/** When a period began, and the running total at that moment. */
type Baseline = readonly [start: number, total: Tally];

export interface Account {
  /** When it last spent. */
  readonly last: number;
  readonly total: Tally;
  /** For the hour, day, week and month of `last`. */
  readonly baselines: readonly Baseline[];
}

export const NOTHING_SPENT: Tally = { count: 0 };
const FROM_THE_START: Baseline = [0, NOTHING_SPENT];

export const accountName = (mandate: string, action: string): string => `${mandate} ${action}`;

const sumOf = ({ sums }: Tally, name: string): string =>
  sums !== undefined && Object.hasOwn(sums, name) ? (sums[name] as string) : "0";

/** The tally with one operation more, or with `sign` -1 one fewer. */
export function tallied(tally: Tally, amounts: Amounts | undefined, sign: 1 | -1 = 1): Tally {
  const count = Math.max(0, tally.count + sign);
  if (amounts === undefined) return tally.sums ? { count, sums: tally.sums } : { count };
  const sums = { ...tally.sums };
  for (const name in amounts) {
    const before = new Big(sumOf(tally, name));
    const amount = amounts[name] as string;
    const after = sign === 1 ? before.plus(amount) : before.minus(amount);
    sums[name] = after.s < 0 ? "0" : after.toFixed();
  }
  return { count, sums };
}

export function spend(
  account: Account | undefined,
  amounts: Amounts | undefined,
  time: number,
  periods: Periods,
): Account {
  const last = account?.last ?? -1;
  const total = account?.total ?? NOTHING_SPENT;
  const baselines =
    account !== undefined && last >= periods.hour && last >= periods.day
      ? account.baselines
      : CALENDAR.map(
          (per, index): Baseline =>
            (last >= periods[per] && account?.baselines[index]) || [periods[per], total],
        );
  return { last: time, total: tallied(total, amounts), baselines };
}

/** Gives back to the periods in which it was spent, never to a later one. */
export const refund = (
  account: Account,
  amounts: Amounts | undefined,
  spentAt: number,
): Account => ({
  last: account.last,
  total: tallied(account.total, amounts, -1),
  baselines: account.baselines.map(([start, total]) => [
    start,
    start > spentAt ? tallied(total, amounts, -1) : total,
  ]),
});

/**
 * After a clock that ran ahead is corrected, the real period's baseline is gone. Counting all
 * spending against that period errs on the safe side, and only until the period ends.
 */
export const rewound = (account: Account, now: number): Account => ({
  last: Math.min(account.last, now),
  total: account.total,
  baselines: account.baselines.map((baseline) => (baseline[0] > now ? FROM_THE_START : baseline)),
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
  const [, baseline] = account.baselines[CALENDAR.indexOf(per)] ?? FROM_THE_START;
  return total.minus(measure(baseline, budget));
}
