/** Recorded decisions, gathered by what there is to say of them. */

import { formatInstant } from "../../domain/calendar.js";
import type { Moment } from "../../domain/state/activity.js";
import { compareText } from "../../domain/text.js";
import { operationId, requestId } from "../../domain/verdict.js";
import { type Answer, answerOf, type CallEvent } from "../audit/topics.js";
import { distinct } from "../collections.js";

/** One recorded decision. */
export interface Example {
  /** `op-12`, `req-12`, or for a refusal `record 12`. */
  readonly id: string;
  readonly position: number;
  readonly time: string;
  readonly agent: string;
  readonly effects: readonly { readonly action: string; readonly resource?: string | undefined }[];
}

/** Decisions that have the same to be said of them. */
export interface Group {
  readonly agent: string;
  readonly actions: readonly string[];
  readonly recorded: Answer;
  count: number;
  readonly examples: Example[];
}

export interface Undecided extends Group {
  /** What would be needed to decide them, and was not recorded. */
  readonly lacking: readonly string[];
}

export const FAULTY_PART = "the faulty part of the call";

const MAX_EXAMPLES = 3;
const MAX_GROUPS_SHOWN = 100;
/** Callers choose the names of unknown agents and actions, so there is no end to them. */
const MAX_GROUPS_KEPT = 50_000;

export type Place = Pick<Moment, "position" | "now">;

export function exampleOf(event: CallEvent, { position, now }: Place): Example {
  const ids = {
    operation_started: operationId(position),
    approval_requested: requestId(position),
    operation_refused: `record ${position}`,
  };
  const effects = event.effects.map(({ action, resource }) => ({ action, resource }));
  return { id: ids[event.type], position, time: formatInstant(now), agent: event.agent, effects };
}

export class Groups<Traits extends object> {
  total = 0;
  private readonly groups = new Map<string, Group & Traits>();

  add(event: CallEvent, place: Place, traits: Traits): void {
    this.total++;
    const actions = distinct(event.effects.map(({ action }) => action)).sort();
    const shared = { agent: event.agent, actions, recorded: answerOf(event), ...traits };
    const key = JSON.stringify(shared);
    const group = this.groups.get(key) ?? { ...shared, count: 0, examples: [] as Example[] };
    if (group.count === 0 && this.groups.size < MAX_GROUPS_KEPT) this.groups.set(key, group);
    if (group.count++ < MAX_EXAMPLES) group.examples.push(exampleOf(event, place));
  }

  /** By rank, and then the largest first. */
  shown(rankOf: (group: Group & Traits) => number): (Group & Traits)[] {
    return [...this.groups]
      .sort(([x, a], [y, b]) => rankOf(a) - rankOf(b) || b.count - a.count || compareText(x, y))
      .slice(0, MAX_GROUPS_SHOWN)
      .map(([, group]) => group);
  }
}

export const startedFirst = ({ recorded }: Group): number => (recorded.verdict === "allow" ? 0 : 1);

/** A closing line for the decisions that the groups shown leave out, if there are any. */
export function restOf(total: number, groups: readonly Group[]): string[] {
  const more = groups.reduce((left, { count }) => left - count, total);
  return more > 0 ? [`And ${more} more, in smaller groups.`] : [];
}
