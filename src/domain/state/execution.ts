/** Decides what is reported of a started operation: its end, a longer lease, a readback. */
import * as E from "fp-ts/lib/Either.js";
import type { OperationState, RecordEvent } from "../events.js";
import { type Charge, runRefunds } from "../gate/budgets.js";
import { DEFAULT_LEASE } from "../policy/policy.js";
import { HOUR, MINUTE } from "../policy/values.js";
import { type Decided, refuse } from "../refusal.js";
import { type Outcome, operationId, type Status } from "../verdict.js";
import type { Moment } from "./activity.js";
import type { Authority } from "./authority.js";
import {
  isRefunded,
  isSettledByOthers,
  isUnsettled,
  mandatesOf,
  type Progress,
  progressed,
  statusAt,
  strikeOf,
} from "./operation.js";

/** A closed operation, as the log showed it at a known time. */
export interface Recalled {
  readonly state: OperationState;
  readonly asOf: number;
}

export interface Step {
  readonly events: readonly RecordEvent[];
  /** The operation once these events are recorded. */
  readonly state: OperationState;
}

const REOPENED_FOR = HOUR;

/** The operation in Activity, with the event that brings it back there if it had closed. */
export function locate(moment: Moment, position: number, recalled?: Recalled): Decided<Step> {
  const open = moment.activity.operations.get(position);
  if (open !== undefined) return E.right({ events: [], state: open });
  if (recalled === undefined) return refuse("not_found", `${operationId(position)} is not open.`);
  // Any later, and another report could have reopened and closed it unseen.
  if (moment.now >= recalled.asOf + REOPENED_FOR) {
    return refuse("conflict", `${operationId(position)} was read too long ago. Try again.`);
  }
  const state = { ...recalled.state, keptUntil: moment.now + REOPENED_FOR };
  return E.right({ events: [{ type: "operation_reopened", state }], state });
}

function suspensions(moment: Moment, before: OperationState, after: OperationState): RecordEvent[] {
  const { authority, activity } = moment;
  const strike = strikeOf(before, after);
  if (strike === undefined) return [];
  return mandatesOf(after).flatMap((mandate): RecordEvent[] => {
    const limit = authority.mandates.get(mandate)?.stop_after?.[strike];
    const count = (activity.strikes.get(mandate)?.[strike] ?? 0) + 1;
    const isDue = limit !== undefined && count >= limit && !authority.suspended.has(mandate);
    return isDue ? [{ type: "mandate_suspended", mandate, after: strike, count }] : [];
  });
}

/** Surrounds a step's event, or the statement that carries it, with what it brings about. */
export function withConsequences(
  moment: Moment,
  located: Step,
  event: Progress,
  carrier: RecordEvent,
): Step {
  const before = located.state;
  const state = progressed(before, event, { position: moment.position, time: moment.now });
  const refunds = isRefunded(before, state) ? runRefunds(moment, before) : [];
  return {
    events: [...located.events, carrier, ...refunds, ...suspensions(moment, before, state)],
    state,
  };
}

/** How long the operation's readbacks may lag, or nothing if its actions have none. */
export function readbackWindow(
  authority: Authority,
  { effects }: OperationState,
): number | undefined {
  let window: number | undefined;
  for (const { action } of effects) {
    const readback = authority.actions.get(action)?.readback;
    if (readback !== undefined) window = Math.max(window ?? 0, readback.within ?? 0);
  }
  return window;
}

export interface Report {
  readonly status: Status;
  readonly noEffect?: boolean | undefined;
  /** Present when the caller brings a readback of its own. */
  readonly within?: number | undefined;
}

export const checkNoEffect = ({ status, noEffect }: Report): Decided<void> =>
  noEffect && status !== "failed"
    ? refuse("bad_input", "Only an operation that failed can be said to have had no effect.")
    : E.right(undefined);

export function decideFinish(moment: Moment, located: Step, report: Report): Decided<Step> {
  const { state } = located;
  const { status } = report;
  const noEffect = report.noEffect || undefined;
  const isRepeat = state.status === status && (!noEffect || state.noEffect === true);
  const isLate =
    isSettledByOthers(state) && (state.finishedIn === undefined || (state.resolved && !isRepeat));
  if (isRepeat && !isLate) return E.right({ events: [], state });
  if (!isLate && state.status !== undefined && state.status !== "unknown") {
    const id = operationId(state.position);
    const why = isSettledByOthers(state)
      ? "A readback has verified it."
      : `Only a person can change that: grantbook resolve ${id}.`;
    return refuse("conflict", `${id} is already recorded as ${state.status}. ${why}`);
  }
  const declared = readbackWindow(moment.authority, state);
  const window = report.within === undefined ? declared : Math.max(report.within, declared ?? 0);
  const readbackBy =
    status === "succeeded" && window !== undefined && !isLate ? moment.now + window : undefined;
  const event = {
    type: "operation_finished",
    operation: state.position,
    status,
    noEffect,
    readbackBy,
    inHost: (state.inHost && status !== "unknown" && !noEffect) || undefined,
  } as const;
  return E.right(withConsequences(moment, located, event, event));
}

export function decideRenew(moment: Moment, { state }: Step): Decided<Step> {
  const { authority, now } = moment;
  const status = statusAt(state, now);
  if (status !== "started") {
    const id = operationId(state.position);
    const fate =
      status === "unknown" ? "its outcome is unknown. Report how it ended" : `it has ${status}`;
    return refuse("conflict", `${id} is no longer running: ${fate}.`);
  }
  const leases = state.effects.map(
    ({ action }) => authority.actions.get(action)?.lease ?? DEFAULT_LEASE,
  );
  const leaseEnds = now + Math.max(...leases);
  const event = { type: "lease_renewed", operation: state.position, leaseEnds } as const;
  return E.right(withConsequences(moment, { events: [], state }, event, event));
}

/** Ended without a success, and still blocking repeats: seeing its effect would settle it. */
export const isInDoubt = (state: OperationState, now: number): boolean =>
  isUnsettled(state) && statusAt(state, now) !== "started";

/** A process with a readback function of its own gets this long past the window to report. */
const GRACE = MINUTE;

export const isOverdue = ({ readbackBy }: OperationState, now: number): boolean =>
  readbackBy !== undefined && now >= readbackBy + GRACE;

/** A mandate that its overdue mismatches would suspend. Not reading again must not be a way out. */
export function mandateOnHold(
  { authority, activity, now }: Moment,
  charges: readonly Charge[],
): string | undefined {
  if (activity.mismatches.size === 0) return undefined;
  return charges
    .map(({ rule }) => rule.mandate.id)
    .find((mandate) => {
      const limit = authority.mandates.get(mandate)?.stop_after?.mismatched;
      if (limit === undefined) return false;
      const overdue = [...activity.mismatches.values()].filter(
        (state) => isOverdue(state, now) && mandatesOf(state).includes(mandate),
      ).length;
      return overdue > 0 && overdue + (activity.strikes.get(mandate)?.mismatched ?? 0) >= limit;
    });
}

/** `lookedAt` is when the reading began: only a reading begun after the window is the last. */
export function decideReadback(
  moment: Moment,
  located: Step,
  seen: Outcome,
  lookedAt: number,
): Step {
  const { state } = located;
  const { readbackBy } = state;
  // Failing to read again does not take back what was seen.
  const outcome = seen === "unreadable" && state.outcome === "mismatched" ? "mismatched" : seen;
  const isConclusive = outcome === "verified" || outcome === "claimed";
  const provisional = (!isConclusive && lookedAt < (readbackBy ?? 0)) || undefined;
  const isNews =
    readbackBy === undefined
      ? outcome === "verified" && isInDoubt(state, moment.now)
      : !(provisional && state.outcome === outcome);
  if (!isNews) return { events: [], state };
  const event = { type: "read_back", operation: state.position, outcome, provisional } as const;
  return withConsequences(moment, located, event, event);
}
