/**
 * What time alone brings about, so that a job can record each thing once. No decision reads any of
 * this: the gate goes by the clock.
 */
import type { Event, RecordEvent } from "../events.js";
import { DAY } from "../policy/values.js";
import type { Activity, Moment } from "./activity.js";
import { isUnsettled } from "./operation.js";

/** A request's lapse can be recorded for this long. A ledger that has no server then forgets it. */
const LAPSE_KEPT = 7 * DAY;
const LONGEST_NOTICE = 7 * DAY;

export const DRIFT = "drift";

export function evolveLapses(activity: Activity, event: Event, position: number): void {
  const { deadlines, lapsedLeases, endings, noted } = activity;
  switch (event.type) {
    case "approval_requested":
      deadlines.set(position, event.expires);
      break;
    case "approved": {
      const deadline = deadlines.get(event.request);
      if (deadline !== undefined) deadlines.set(event.request, Math.max(deadline, event.expires));
      break;
    }
    case "rejected":
    case "request_lapsed":
      deadlines.delete(event.request);
      break;
    case "lease_lapsed":
      lapsedLeases.set(event.operation, event.at);
      break;
    case "mandate_ending":
      endings.set(event.mandate, { ends: event.ends, position });
      break;
    case "drift_changed":
      noted.set(DRIFT, event.digest);
  }
}

export function sweepLapses(activity: Activity, time: number): void {
  const { deadlines, lapsedLeases, endings, operations } = activity;
  for (const [request, at] of deadlines) if (at + LAPSE_KEPT < time) deadlines.delete(request);
  for (const [operation] of lapsedLeases)
    if (operations.get(operation) === undefined) lapsedLeases.delete(operation);
  for (const [mandate, { ends }] of endings) if (ends <= time) endings.delete(mandate);
}

function lapsedRequest({ activity, now }: Moment, request: number): RecordEvent[] {
  const at = activity.deadlines.get(request);
  return at !== undefined && at <= now ? [{ type: "request_lapsed", request, at }] : [];
}

/** A repeatable operation closes by itself, and its lease is of no interest. */
function lapsedLease({ activity, now }: Moment, operation: number): RecordEvent[] {
  const state = activity.operations.get(operation);
  if (state === undefined || state.status !== undefined || now < state.leaseEnds) return [];
  return isUnsettled(state) && activity.lapsedLeases.get(operation) !== state.leaseEnds
    ? [{ type: "lease_lapsed", operation, at: state.leaseEnds }]
    : [];
}

/** A week ahead, or in a short mandate's last quarter: whoever signed that knows of its end. */
function endingMandate({ authority, activity, now }: Moment, mandate: string): RecordEvent[] {
  const { agent, starts = 0, ends } = authority.mandates.get(mandate) ?? {};
  if (agent === undefined || ends === undefined || authority.revoked.has(mandate)) return [];
  const began = Math.max(starts, authority.origins.get(mandate)?.time ?? 0);
  const isNear = now < ends && ends - now <= Math.min(LONGEST_NOTICE, (ends - began) / 4);
  return isNear && activity.endings.get(mandate)?.ends !== ends
    ? [{ type: "mandate_ending", mandate, agent, ends }]
    : [];
}

/** Gives its event, or none if that has been recorded or is no longer true. */
export type Lapse = (moment: Moment) => RecordEvent[];

export function dueLapses(moment: Moment): Lapse[] {
  const { activity, authority } = moment;
  const due = <K>(entries: Iterable<[K, unknown]>, decide: (at: Moment, key: K) => RecordEvent[]) =>
    [...entries]
      .filter(([key]) => decide(moment, key).length > 0)
      .map(
        ([key]): Lapse =>
          (later) =>
            decide(later, key),
      );
  return [
    ...due(activity.deadlines, lapsedRequest),
    ...due(activity.operations, lapsedLease),
    ...due(authority.mandates, endingMandate),
  ];
}
