/** What there is to run and to watch, and how often. It loads none of the work itself. */
import type { Channels } from "../../domain/policy/alerts.js";
import type { Policy } from "../../domain/policy/policy.js";
import { HOUR, MINUTE, SECOND } from "../../domain/policy/values.js";
import { sortedByKey } from "../../domain/text.js";
import type { Run } from "./scheduler-state.js";

const INTERVALS = {
  lapses: 30 * SECOND,
  readbacks: MINUTE,
  sync: MINUTE,
  drift: 5 * MINUTE,
  erasure: MINUTE,
  checkpoint: HOUR,
} as const;
export type JobName = keyof typeof INTERVALS;

export interface Channel {
  readonly person: string;
  readonly kind: keyof Channels;
}

export interface Scheduled {
  /** Of a channel: `notify/PERSON/KIND`. */
  readonly name: string;
  readonly every: number;
  readonly channel?: Channel;
}

export const JOBS: readonly Scheduled[] = Object.entries(INTERVALS).map(([name, every]) => ({
  name,
  every,
}));

/** Each is a job of its own, so that a dead one holds up no other. News makes it due at once. */
export const channelsOf = ({ people }: Policy): Scheduled[] =>
  sortedByKey(people).flatMap(([person, { notify = {} }]) =>
    (Object.keys(notify) as Channel["kind"][]).map((kind) => ({
      name: `notify/${person}/${kind}`,
      every: MINUTE,
      channel: { person, kind },
    })),
  );

export const jobSlot = ({ name }: Scheduled): string => `job ${name}`;
export const watchSlot = (name: string): string => `watch ${name}`;

/** Times further ahead than this were written by a clock that has since been corrected. */
export const isMisdated = (time: number, now: number): boolean => time > now + 5 * MINUTE;

/** When it should next run: never later than `every` after its last run, unless it is backing off. */
export const dueAt = ({ every }: Scheduled, { lastRun, retry }: Run, now: number): number =>
  lastRun === undefined || isMisdated(lastRun, now) ? 0 : (retry ?? lastRun + every);
