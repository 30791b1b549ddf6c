/** The life of one operation, from its start to what became of it. */
import type { EventOf, OperationState, Stamp, StartedEffect } from "../events.js";
import { mandateOf } from "../policy/policy.js";
import type { Status } from "../verdict.js";

export type Progress = EventOf<"lease_renewed" | "operation_finished" | "resolved" | "read_back">;

// Every field is present from the start, so that all operations share one shape in memory.
export const startedState = (
  event: EventOf<"operation_started">,
  stamp: Stamp,
): OperationState => ({
  position: stamp.position,
  time: stamp.time,
  agent: event.agent,
  digest: event.digest,
  effects: event.effects,
  leaseEnds: event.leaseEnds,
  key: event.key,
  run: event.run,
  status: undefined,
  outcome: undefined,
  finishedIn: undefined,
  noEffect: undefined,
  resolved: undefined,
  readbackBy: undefined,
  keptUntil: undefined,
  hasFailed: undefined,
  inHost: event.inHost,
  elsewhere: event.elsewhere,
});

/** A host reports nothing of a declined prompt, so until it reports, nothing is known to have run. */
export const isOnlyAsked = ({ inHost, status }: OperationState): boolean =>
  inHost === true && status === undefined;

/** By a person or a readback. The agent's own report, if it comes later, changes nothing. */
export const isSettledByOthers = ({ resolved, outcome }: OperationState): boolean =>
  resolved === true || outcome === "verified";

export function progressed(before: OperationState, event: Progress, stamp: Stamp): OperationState {
  const after = { ...before };
  switch (event.type) {
    case "lease_renewed":
      after.leaseEnds = event.leaseEnds;
      break;
    case "operation_finished":
    case "resolved":
      if (event.type === "operation_finished") {
        after.finishedIn = stamp.position;
        if (isSettledByOthers(before)) break;
      } else after.resolved = true;
      after.status = event.status;
      after.outcome = event.status === "succeeded" ? "claimed" : undefined;
      after.noEffect = event.noEffect;
      after.readbackBy = event.readbackBy;
      break;
    case "read_back":
      // Seeing the effect settles an operation; not seeing it proves nothing about one in doubt.
      if (event.outcome === "verified") after.status = "succeeded";
      if (after.status === "succeeded") after.outcome = event.outcome;
      if (!event.provisional) after.readbackBy = undefined;
      break;
  }
  if (after.status === "failed") after.hasFailed = true;
  return after;
}

export const statusAt = (operation: OperationState, now: number): Status | "started" =>
  operation.status ?? (now < operation.leaseEnds ? "started" : "unknown");

/** Whether doing this effect again could do it twice. */
export function blocksRepeat(operation: OperationState, effect: StartedEffect): boolean {
  if (effect.repeatable || operation.resolved || operation.status === "succeeded") return false;
  if (isOnlyAsked(operation)) return false;
  return operation.status !== "failed" || (effect.risk === "R3" && !operation.noEffect);
}

export const isUnsettled = (operation: OperationState): boolean =>
  operation.effects.some((effect) => blocksRepeat(operation, effect));

export const isOpen = (operation: OperationState, now: number): boolean =>
  statusAt(operation, now) === "started" ||
  operation.readbackBy !== undefined ||
  (operation.keptUntil ?? 0) > now ||
  isUnsettled(operation);

export const isRefunded = (before: OperationState, after: OperationState): boolean =>
  after.noEffect === true && before.noEffect !== true;

export type Strike = "mismatched" | "failed";

const isMismatched = ({ outcome, readbackBy }: OperationState) =>
  outcome === "mismatched" && readbackBy === undefined;

/** The bad outcome that this step adds to its mandates' count, if any. */
export function strikeOf(before: OperationState, after: OperationState): Strike | undefined {
  if (after.hasFailed && !before.hasFailed) return "failed";
  return isMismatched(after) && !isMismatched(before) ? "mismatched" : undefined;
}

export const mandatesOf = ({ effects }: OperationState): string[] => [
  ...new Set(effects.map(({ grant }) => mandateOf(grant))),
];
