/** The health of jobs, channels and watches. It comes from their last real runs alone. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { formatInstant } from "../../domain/calendar.js";
import { string } from "../../domain/codec.js";
import { readOptional } from "../../domain/input.js";
import { watchesOf } from "../../domain/policy/policy.js";
import { MINUTE } from "../../domain/policy/values.js";
import { refuse } from "../../domain/refusal.js";
import type { Authority } from "../../domain/state/authority.js";
import { quoted, sortedByKey, suggestion, visible } from "../../domain/text.js";
import type { Log } from "../../ledger/log.js";
import { attempt, query, type Result } from "../result.js";
import {
  channelsOf,
  dueAt,
  isMisdated,
  JOBS,
  jobSlot,
  type Scheduled,
  watchSlot,
} from "./schedule.js";
import {
  ended,
  Run,
  readSlot,
  readSlots,
  SERVER_SLOT,
  Served,
  updateSlot,
} from "./scheduler-state.js";

export interface JobHealth {
  readonly name: string;
  /** A person's channel is a job, named `notify/PERSON/KIND`. */
  readonly kind: "job" | "watch";
  /** `starting`: the ledger has only just been served, and its first run has not ended. */
  readonly state: "ok" | "starting" | "overdue" | "failing";
  /** Milliseconds. */
  readonly every: number;
  readonly lastRun?: string | undefined;
  readonly lastSuccess?: string | undefined;
  /** Why the last run failed. */
  readonly problem?: string | undefined;
  /** Of a channel. */
  readonly person?: string | undefined;
  /** Of a watch. */
  readonly agent?: string | undefined;
  readonly purpose?: string | undefined;
}

export const isUnwell = ({ state }: JobHealth): boolean =>
  state === "overdue" || state === "failing";

const instant = (time: number | undefined) => (time === undefined ? time : formatInstant(time));

const fromRun = ({ lastRun, lastSuccess, problem }: Run, isLate: boolean) =>
  ({
    state: isLate ? "overdue" : problem === undefined ? "ok" : "failing",
    lastRun: instant(lastRun),
    lastSuccess: instant(lastSuccess),
    problem,
  }) as const;

function jobHealth(job: Scheduled, run: Run, now: number, servedSince = 0): JobHealth {
  const { name, every, channel } = job;
  const grace = Math.max(MINUTE, every / 2);
  const health = fromRun(run, now > dueAt(job, run, now) + grace);
  const isStarting = run.lastRun === undefined && Math.abs(now - servedSince) <= grace;
  const state = isStarting ? "starting" : health.state;
  return { name, kind: "job", ...health, state, every, person: channel?.person };
}

function watchHealth(authority: Authority, name: string, run: Run, now: number): JobHealth {
  const { every = 0, agent, purpose } = authority.settings.watches?.[name] ?? {};
  const { lastRun } = run;
  const isLate = lastRun === undefined || now > lastRun + every || isMisdated(lastRun, now);
  return { name, kind: "watch", ...fromRun(run, isLate), every, agent, purpose };
}

async function readHealth({ store, clock }: Log, authority: Authority): Promise<JobHealth[]> {
  const { since } = (await readSlot(store, Served, SERVER_SLOT)).value;
  const jobs = [...(since === undefined ? [] : JOBS), ...channelsOf(authority)];
  const watches = sortedByKey(watchesOf(authority)).map(([name]) => name);
  const slots = await readSlots(store, Run, [...jobs.map(jobSlot), ...watches.map(watchSlot)]);
  const runAt = (index: number) => slots[index]?.value ?? {};
  const now = clock();
  return [
    ...jobs.map((job, index) => jobHealth(job, runAt(index), now, since)),
    ...watches.map((name, index) => watchHealth(authority, name, runAt(jobs.length + index), now)),
  ];
}

/** Empty for a ledger that has never been served, and has no channels or watches. */
export const listJobs = (log: Log): Result<JobHealth[]> =>
  pipe(
    query(log, ({ authority }) => E.right(authority)),
    TE.flatMap((authority) => attempt(() => readHealth(log, authority))),
  );

/** One line, safe for a terminal. */
export function describeHealth({ name, kind, state, lastRun, problem }: JobHealth): string {
  const [subject, never, last] =
    kind === "watch"
      ? ["Watch", "It has never sent a heartbeat.", "Its last heartbeat was at"]
      : ["Job", "It has not run yet.", "It last ran at"];
  const cause = problem === undefined ? "" : ` ${visible(problem)}`;
  return `${subject} ${name} is ${state}. ${lastRun ? `${last} ${lastRun}.` : never}${cause}`;
}

export interface HeartbeatOptions {
  /** What went wrong, if the run failed. The first 500 characters are kept, until the next one. */
  readonly failed?: string | undefined;
  /** The agent that a server's caller is. Only its own watches then exist. */
  readonly agent?: string | undefined;
}

function knownWatch(authority: Authority, given: string, caller: string | undefined) {
  const name = String(given).trim().normalize();
  const known = [...watchesOf(authority)]
    .filter(([, { agent }]) => caller === undefined || agent === caller)
    .map(([id]) => id);
  if (known.includes(name)) return E.right(name);
  const terms = caller === undefined ? "" : `, with agent: ${caller}`;
  const hint = suggestion(name, known) || ` Declare it under "watches"${terms}, and apply that.`;
  return refuse("not_found", `There is no watch ${quoted(name)}.${hint}`);
}

/** Says that a watch's work has just run. Nothing is added to the log. */
export const heartbeat = (
  log: Log,
  name: string,
  { failed, agent }: HeartbeatOptions = {},
): Result<JobHealth> =>
  pipe(
    TE.fromEither(readOptional("failed", string, failed)),
    TE.flatMap(() => query(log, ({ authority }) => E.right({ authority }))),
    TE.bind("watch", ({ authority }) => TE.fromEither(knownWatch(authority, name, agent))),
    TE.flatMap(({ authority, watch }) =>
      attempt(async () => {
        const now = log.clock();
        const problem = failed === undefined ? failed : failed.trim() || "It gave no reason.";
        const slot = watchSlot(watch);
        const run = await updateSlot(log.store, Run, slot, (last) => ended(last, now, problem));
        return watchHealth(authority, watch, run, now);
      }),
    ),
  );

/** For a ledger that will no longer be served: its jobs are not expected until one starts again. */
export const forgetServer = ({ store }: Log): Result<unknown> =>
  attempt(() => updateSlot(store, Served, SERVER_SLOT, () => ({})));
