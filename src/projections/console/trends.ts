/** A report by day, added up for charts: its size does not grow with the number of agents. */
import { formatWallClock, periodsAt } from "../../domain/calendar.js";
import { DAY } from "../../domain/policy/values.js";
import { compareText } from "../../domain/text.js";
import { grouped } from "../collections.js";
import { type Rise, WEEKLY, type WeekRow } from "../outcomes/interruptions.js";
import { type Counts, totalsOf } from "../outcomes/outcomes.js";
import type { Report } from "../outcomes/text.js";

export type Disturbances = Omit<WeekRow, "agent" | "week">;

export interface Trends {
  readonly totals: Counts;
  /** Every day and week of the period, even an empty one. A week is known by its Monday. */
  readonly days: readonly (Counts & { readonly date: string })[];
  readonly weeks: readonly (Disturbances & { readonly date: string })[];
  /** The busiest agents, and how many were active in all. */
  readonly agents: readonly (Counts & { readonly agent: string })[];
  readonly activeAgents: number;
  /** The latest. */
  readonly rises: readonly Rise[];
}

const MAX_LISTED = 12;

/** Dates are stepped through as UTC, where every day is as long as the next. */
function datesOf({ since, until, timezone }: Report, per: "day" | "week"): string[] {
  const [first, last] = [since, until].map((instant) => {
    const start = periodsAt(Date.parse(instant), timezone)[per];
    return Date.parse(formatWallClock(start, timezone).slice(0, 10));
  }) as [number, number];
  const step = per === "day" ? DAY : 7 * DAY;
  return Array.from({ length: (last - first) / step + 1 }, (_, index) =>
    new Date(first + index * step).toISOString().slice(0, 10),
  );
}

function byKey<Row>(rows: readonly Row[], keyOf: (row: Row) => string | undefined) {
  return new Map(grouped(rows, keyOf).map((group) => [keyOf(group[0]), group]));
}

const disturbancesOf = (rows: readonly WeekRow[]) =>
  Object.fromEntries(
    WEEKLY.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]),
  ) as Disturbances;

export function trendsOf(report: Report): Trends {
  const days = byKey(report.rows, ({ period }) => period);
  const weeks = byKey(report.interruptions, ({ week }) => week);
  const agents = grouped(report.rows, ({ agent }) => agent)
    .map((rows) => ({ agent: rows[0].agent, ...totalsOf(rows) }))
    .sort((a, b) => b.total - a.total);
  return {
    totals: report.totals,
    days: datesOf(report, "day").map((date) => ({ date, ...totalsOf(days.get(date) ?? []) })),
    weeks: datesOf(report, "week").map((date) => ({
      date,
      ...disturbancesOf(weeks.get(date) ?? []),
    })),
    agents: agents.slice(0, MAX_LISTED),
    activeAgents: agents.length,
    rises: report.rises.toSorted((a, b) => compareText(b.week, a.week)).slice(0, MAX_LISTED),
  };
}
