/**
 * Erases payloads once `retention` has passed since their operation, request or escalation closed. A
 * second fold trails the head by that long: whatever is closed in its eyes has been so long enough.
 */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { type Entry, subjectsOf } from "../../domain/entry.js";
import { retentionOf } from "../../domain/policy/policy.js";
import { Activity, evolveActivity, sweep } from "../../domain/state/activity.js";
import { hasLapsed } from "../../domain/state/escalation.js";
import { isOpen } from "../../domain/state/operation.js";
import { closesAt } from "../../domain/state/request.js";
import type { Log } from "../../ledger/log.js";
import { SYSTEM_ACTOR } from "../../ledger/record.js";
import { decodeActivity, encodeActivity } from "../../ledger/snapshot.js";
import type { PayloadRef } from "../../ledger/store.js";
import { entriesBetween } from "../history/timeline.js";
import { attempt, commit, query, type Result } from "../result.js";

interface Held extends PayloadRef {
  /** The operation, request or escalation that keeps it. */
  readonly subject: number;
}

/** The trailing fold, as the cache keeps it. */
interface Trail {
  readonly next: number;
  readonly time: number;
  readonly activity: string;
  readonly held: readonly Held[];
}

const NOTE = "erasure";
const ERASE_AFTER = 16_384;

function isClosed(activity: Activity, subject: number, time: number): boolean {
  const { operations, requests, escalations } = activity;
  const escalation = escalations.get(subject);
  if (escalation) return hasLapsed(escalation, time);
  const operation = operations.get(subject);
  const request = requests.get(subject);
  return operation ? !isOpen(operation, time) : request === undefined || closesAt(request) <= time;
}

function follow(activity: Activity, entry: Entry): Held | undefined {
  const { position, payload: hash, events } = entry;
  for (const event of events) evolveActivity(activity, event, entry);
  sweep(activity, entry);
  // The digest key and the versions of the prose have no subject, and are kept for good.
  const [subject] = events.flatMap((event) => subjectsOf(event, position));
  return hash === undefined || subject === undefined ? undefined : { position, hash, subject };
}

/** The record that set the clock back, if this one was dated by a clock that ran ahead. */
async function recoveryAfter(log: Log, position: number, now: number): Promise<Entry | undefined> {
  if (((await log.entry(position))?.time ?? now) <= now) return undefined;
  for await (const entries of entriesBetween(log, position)) {
    const recovery = entries.find(({ time }) => time <= now);
    if (recovery) return recovery;
  }
  return undefined;
}

/** Records dated in a future that was taken back count as being as old as their recovery. */
async function* entriesUntil(log: Log, from: number, { cutoff, now }: Horizon) {
  for (let next = from; ; ) {
    for await (const entries of entriesBetween(log, next, cutoff)) {
      next += entries.length;
      yield entries;
    }
    const recovery = await recoveryAfter(log, next, now);
    if (recovery === undefined || recovery.time > cutoff) return;
    for await (const entries of entriesBetween(log, next)) {
      const misdated = entries.filter(({ position }) => position < recovery.position);
      yield misdated.map((entry) => ({ ...entry, time: recovery.time }));
      if (misdated.length < entries.length) break;
    }
    next = recovery.position;
  }
}

interface Horizon {
  readonly cutoff: number;
  readonly now: number;
  /** Operations that are open at the head. A late report can reopen one that the trail saw close. */
  readonly open: ReadonlySet<number>;
}

async function eraseUntil(log: Log, horizon: Horizon): Promise<Erased> {
  const { cutoff, open } = horizon;
  const trail = log.cache.note<Trail>(NOTE);
  const activity = trail ? decodeActivity(trail.activity) : new Activity();
  let { next = 0, time = 0 } = trail ?? {};
  let held = [...(trail?.held ?? [])];
  let erased = 0;
  const eraseClosedAt = async (moment: number) => {
    const isDue = ({ subject }: Held) => !open.has(subject) && isClosed(activity, subject, moment);
    const due = held.filter(isDue);
    held = held.filter((each) => !isDue(each));
    erased += due.length > 0 ? await log.store.erasePayloads(due) : 0;
    log.cache.setNote(NOTE, {
      next,
      time,
      activity: encodeActivity(activity),
      held,
    } satisfies Trail);
  };
  // A longer retention has put the cutoff behind the trail, which must wait for it.
  if (cutoff < time) return { erased, through: next - 1 };
  let stillHeld = held.length;
  for await (const entries of entriesUntil(log, next, horizon)) {
    for (const entry of entries) {
      const payload = follow(activity, entry);
      if (payload) held.push(payload);
      [next, time] = [entry.position + 1, entry.time];
    }
    activity.unarchived.clear();
    if (held.length < 2 * stillHeld + ERASE_AFTER) continue;
    await eraseClosedAt(time);
    stillHeld = held.length;
  }
  await eraseClosedAt(cutoff);
  return { erased, through: next - 1 };
}

export interface Erased {
  readonly erased: number;
  /** The last record that was old enough to be considered. */
  readonly through: number;
}

export const erase = (log: Log): Result<Erased> =>
  pipe(
    query(log, ({ authority, activity, clock, now }) => {
      const open = [...activity.operations.values()].filter((state) => isOpen(state, clock));
      // By this machine's clock, so that one record dated in the future erases nothing early.
      const cutoff = clock - retentionOf(authority);
      return E.right({ cutoff, now, open: new Set(open.map(({ position }) => position)) });
    }),
    TE.flatMap((horizon) => attempt(() => eraseUntil(log, horizon))),
    TE.tap(({ erased: count, through }) =>
      commit(log, () => {
        const events = count > 0 ? [{ type: "payloads_erased", count, through } as const] : [];
        return E.right({ result: undefined, record: { actor: SYSTEM_ACTOR, events } });
      }),
    ),
  );
