/** How often agents disturbed people, by week, and what observed agents would have been refused. */

import { formatWallClock, periodsAt } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { Event } from "../../domain/events.js";
import { entryOf } from "../../domain/memo.js";
import { mandateOf } from "../../domain/policy/policy.js";
import { askingActions } from "../../domain/state/request.js";
import { compareText, sortedByKey } from "../../domain/text.js";
import { isCall } from "../audit/topics.js";
import { distinct, present } from "../collections.js";
import { type Group, Groups } from "../replay/groups.js";
import { type OutcomeQuery, passes, QUARTER_HOUR } from "./outcomes.js";

export const WEEKLY = ["requests", "prompts", "escalations", "interruptions", "needless"] as const;
type Kind = Exclude<(typeof WEEKLY)[number], "interruptions">;

/** `interruptions` is the sum of the three before it. `needless` escalations disturbed nobody. */
export interface WeekRow extends Record<(typeof WEEKLY)[number], number> {
  readonly agent: string;
  /** Its Monday. */
  readonly week: string;
}

export interface Rise {
  readonly agent: string;
  readonly week: string;
  readonly of: "interruptions" | "needless";
  readonly count: number;
  /** The count of the week before. */
  readonly before: number;
  /** What they were about, the most frequent first. */
  readonly actions: readonly string[];
  /** A sentence in the agent's instructions that is stricter than its grants. */
  readonly drift?: {
    readonly file: string;
    readonly line: number;
    readonly text: string;
    readonly action?: string | undefined;
  };
}

export interface Interruptions {
  readonly interruptions: readonly WeekRow[];
  readonly rises: readonly Rise[];
  /** Refusals that were not enforced: how many, and the hundred largest groups. */
  readonly observed: { readonly total: number; readonly groups: readonly Group[] };
}

/** A rise at least doubles the week before, and by this many, so that one more is no alarm. */
const LEAST_RISE = 3;

function kindOf(event: Event): Kind | undefined {
  if (event.type === "approval_requested") return "requests";
  if (event.type === "operation_started") return event.inHost ? "prompts" : undefined;
  if (event.type !== "escalated") return undefined;
  if (event.route === "yours") return "needless";
  return event.people.length > 0 ? "escalations" : undefined;
}

interface Week {
  readonly start: number;
  readonly row: WeekRow;
  readonly actions: Record<Rise["of"], Map<string, number>>;
}

export class InterruptionTally {
  /** Whole weeks are counted, and one more before them to compare the first with. */
  readonly from: number;
  private readonly first: number;
  private readonly weeks = new Map<string, Week>();
  private readonly observed = new Groups<object>();
  private seen = { start: 0, until: -1 };

  /** `began` is when the ledger did. */
  constructor(
    private readonly query: OutcomeQuery,
    private readonly began: number,
  ) {
    this.first = this.weekOf(query.since);
    this.from = this.weekOf(this.first - 1);
  }

  read({ events, position, time }: Entry): void {
    const { query } = this;
    if (time < this.from || time > query.until) return;
    for (const event of events) {
      if (!isCall(event) && event.type !== "escalated") continue;
      const grants = isCall(event) ? present(event.effects.map(({ grant }) => grant)) : [];
      if (!passes(query, event.agent, grants.map(mandateOf))) continue;
      if (event.type === "operation_refused" && event.observed && time >= query.since)
        this.observed.add(event, { position, now: time }, {});
      const kind = kindOf(event);
      const actions = isCall(event) ? askingActions(event) : present([event.action]);
      if (kind !== undefined) this.count(event.agent, time, kind, actions);
    }
  }

  finish(): Interruptions {
    const shown = sortedByKey(this.weeks)
      .map(([, week]) => week)
      .filter(({ start }) => start >= this.first);
    return {
      interruptions: shown.map(({ row }) => row),
      rises: shown.flatMap((week) => this.risesIn(week)),
      observed: { total: this.observed.total, groups: this.observed.shown(() => 0) },
    };
  }

  /** Zone look-ups are slow, so the part of a week that is known is kept. */
  private weekOf(time: number): number {
    const { start, until } = this.seen;
    if (time >= start && time <= until) return start;
    const periods = periodsAt(time, this.query.timezone);
    this.seen = { start: periods.week, until: time + QUARTER_HOUR - 1 - (time % QUARTER_HOUR) };
    return periods.week;
  }

  private count(agent: string, time: number, kind: Kind, actions: readonly string[]): void {
    const start = this.weekOf(time);
    const week = entryOf(this.weeks, nameOf(agent, start), () => ({
      start,
      row: {
        agent,
        week: formatWallClock(start, this.query.timezone).slice(0, 10),
        requests: 0,
        prompts: 0,
        escalations: 0,
        interruptions: 0,
        needless: 0,
      },
      actions: { interruptions: new Map(), needless: new Map() },
    }));
    week.row[kind]++;
    if (kind !== "needless") week.row.interruptions++;
    const about = week.actions[kind === "needless" ? kind : "interruptions"];
    for (const action of distinct(actions)) about.set(action, (about.get(action) ?? 0) + 1);
  }

  private risesIn({ start, row, actions }: Week): Rise[] {
    const { agent, week } = row;
    const earlier = this.weeks.get(nameOf(agent, this.weekOf(start - 1)))?.row;
    return (["interruptions", "needless"] as const).flatMap((of) => {
      const [count, before] = [row[of], earlier?.[of] ?? 0];
      // A ledger's first week shows what is usual, but no needless escalation is.
      const isComparable = of === "needless" || this.began < start;
      if (!isComparable || count < Math.max(2 * before, before + LEAST_RISE)) return [];
      const ranked = [...actions[of]].sort(([x, a], [y, b]) => b - a || compareText(x, y));
      return { agent, week, of, count, before, actions: ranked.map(([action]) => action) };
    });
  }
}

/** It sorts by agent, and then by week. */
const nameOf = (agent: string, start: number) => `${agent} ${String(start).padStart(16, "0")}`;
