/** Counts operations by agent, mandate and period, each once, under its latest outcome. */

import { formatWallClock, periodsAt } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { OperationState } from "../../domain/events.js";
import { entryOf } from "../../domain/memo.js";
import type { Activity } from "../../domain/state/activity.js";
import {
  isOnlyAsked,
  isOpen,
  mandatesOf,
  type Progress,
  progressed,
  startedState,
  statusAt,
} from "../../domain/state/operation.js";
import { sortedByKey } from "../../domain/text.js";
import { isProgress } from "./operations.js";

const COUNTED = [
  "verified",
  "mismatched",
  "unreadable",
  "claimed",
  "failed",
  "unknown",
  "running",
] as const;
export const NUMBERS = [...COUNTED, "total"] as const;
type Counted = (typeof COUNTED)[number];
export type Counts = Record<(typeof NUMBERS)[number], number>;

export interface OutcomeRow extends Counts {
  readonly agent: string;
  /** A call whose effects were paid by several mandates counts once, under `a+b`. */
  readonly mandate: string;
  /** With `by`: the day, the Monday of the week, or the month. */
  readonly period?: string;
}

export interface OutcomeFilter {
  readonly agent?: string | undefined;
  readonly mandate?: string | undefined;
}

export interface OutcomeQuery extends OutcomeFilter {
  /** Operations that started from `since` to `until`, both included. */
  readonly since: number;
  readonly until: number;
  readonly by: "day" | "week" | "month" | undefined;
  readonly timezone: string;
}

export const passes = (
  filter: OutcomeFilter,
  agent: string,
  mandates: readonly string[],
): boolean =>
  (filter.agent ?? agent) === agent &&
  (filter.mandate === undefined || mandates.includes(filter.mandate));

const noCounts = (): Counts => Object.fromEntries(NUMBERS.map((name) => [name, 0])) as Counts;

export function totalsOf(rows: readonly Counts[]): Counts {
  const totals = noCounts();
  for (const row of rows) for (const name of NUMBERS) totals[name] += row[name];
  return totals;
}

/** One that has not ended is unknown, until the head shows that it is still running. */
const countedAs = ({ status = "unknown", outcome = "claimed" }: OperationState): Counted =>
  status === "succeeded" ? outcome : status;

const FORGET_AFTER = 1024;
/** Every zone's days begin on a quarter of an hour of UTC. */
export const QUARTER_HOUR = 15 * 60_000;

/** Follows the operations of a period. It holds only those that are open. */
export class OutcomeTally {
  private readonly rows = new Map<string, OutcomeRow>();
  private readonly open = new Map<number, OperationState>();
  private forgetAt = FORGET_AFTER;
  private labelled = { quarter: Number.NaN, label: "" };

  constructor(private readonly query: OutcomeQuery) {}

  /** The operation that this record moves on, if its state must be supplied first. */
  lacks({ events }: Entry): number | undefined {
    if (events.some(({ type }) => type === "operation_reopened")) return undefined;
    return events.filter(isProgress).find(({ operation }) => !this.open.has(operation))?.operation;
  }

  supply(state: OperationState): void {
    this.open.set(state.position, state);
  }

  read(entry: Entry): void {
    for (const event of entry.events) {
      if (event.type === "operation_started") {
        const state = startedState(event, entry);
        this.count(state, 1);
        this.supply(state);
      } else if (event.type === "operation_reopened") this.supply(event.state);
      else if (isProgress(event)) this.move(event, entry);
    }
    if (this.open.size >= this.forgetAt) this.forgetLapsed(entry.time);
  }

  /** `running` are the operations whose lease has not run out at the head. */
  finish(running: readonly OperationState[]): OutcomeRow[] {
    for (const state of running) {
      const row = this.rowOf(state);
      if (row === undefined) continue;
      row.unknown--;
      row.running++;
    }
    return sortedByKey(this.rows).map(([, row]) => row);
  }

  private move(event: Progress, entry: Entry): void {
    const before = this.open.get(event.operation);
    if (before === undefined) return;
    const after = progressed(before, event, entry);
    this.count(before, -1);
    this.count(after, 1);
    if (isOpen(after, entry.time)) this.supply(after);
    else this.open.delete(after.position);
  }

  private forgetLapsed(time: number): void {
    for (const state of this.open.values())
      if (!isOpen(state, time)) this.open.delete(state.position);
    this.forgetAt = 2 * this.open.size + FORGET_AFTER;
  }

  private count(state: OperationState, sign: 1 | -1): void {
    const row = this.rowOf(state);
    if (row === undefined) return;
    row[countedAs(state)] += sign;
    row.total += sign;
  }

  private rowOf(state: OperationState): OutcomeRow | undefined {
    if (isOnlyAsked(state)) return undefined;
    const { agent, time } = state;
    const mandates = mandatesOf(state);
    const { since, until } = this.query;
    if (time < since || time > until || !passes(this.query, agent, mandates)) return undefined;
    const mandate = mandates.sort().join("+");
    const period = this.periodOf(time);
    return entryOf(this.rows, `${agent} ${mandate} ${period}`, () => ({
      agent,
      mandate,
      ...(period && { period }),
      ...noCounts(),
    }));
  }

  /** Zone look-ups are slow, and one operation mostly starts close to the last. */
  private periodOf(time: number): string {
    const { by, timezone } = this.query;
    const quarter = Math.floor(time / QUARTER_HOUR);
    if (by !== undefined && quarter !== this.labelled.quarter) {
      const start = formatWallClock(periodsAt(time, timezone)[by], timezone);
      this.labelled = { quarter, label: start.slice(0, by === "month" ? 7 : 10) };
    }
    return this.labelled.label;
  }
}

export const runningIn = ({ operations }: Activity, now: number): OperationState[] =>
  [...operations.values()].filter((state) => statusAt(state, now) === "started");
