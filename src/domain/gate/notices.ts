/** Decisions that come from Activity rather than from the table, worded for the agent. */

import { formatInstant } from "../calendar.js";
import { describeApprovers, personName } from "../phrases.js";
import type { Approvers } from "../policy/policy.js";
import { SECOND } from "../policy/values.js";
import type { Authority } from "../state/authority.js";
import { closesAt, type Request } from "../state/request.js";
import { visible } from "../text.js";
import { type Decision, type Outcome, operationId, requestId, type Status } from "../verdict.js";

/** To the second: nobody acts on the milliseconds of a deadline. */
export const formatDeadline = (time: number): string => formatInstant(time - (time % SECOND));

export const askInHost: Decision = {
  verdict: "needs_approval",
  reason: "approval_required",
  message: "This needs a person's approval, which the host's own prompt may give.",
  inHost: true,
};

export const secretExposed: Decision = {
  verdict: "insufficient_data",
  reason: "invalid_argument",
  message:
    "The value of a secret argument also appears elsewhere in this operation, where it would be recorded. Remove it from there and try again.",
};

export const tooLarge = (limit: number): Decision => ({
  verdict: "insufficient_data",
  reason: "invalid_argument",
  message: `The resources and the string arguments exceed ${limit} characters in all. Documents belong in arguments declared text or json.`,
});

export const tooManySecrets = (limit: number): Decision => ({
  verdict: "insufficient_data",
  reason: "invalid_argument",
  message: `The secret arguments hold more than ${limit} values. Pass them as one string.`,
});

export const secretsTooLarge = (limit: number): Decision => ({
  verdict: "insufficient_data",
  reason: "invalid_argument",
  message: `The secret arguments exceed ${limit} characters in all. Documents belong in arguments declared text or json.`,
});

export const doubled = (action: string): Decision => ({
  verdict: "insufficient_data",
  reason: "invalid_argument",
  message: `This call has the same ${action} twice, and that action is not repeatable. Remove one; if both are meant, do them one after the other.`,
});

export const onHold = (mandate: string): Decision => ({
  verdict: "block",
  reason: "stopped",
  message: `Mandate ${mandate} is on hold: an earlier operation did not read back as authorised, and its last reading is overdue. Run grantbook readback, or ask your owner to, and then try again.`,
});

export const ledgerFault = (cause: string): Decision => ({
  verdict: "block",
  reason: "ledger_fault",
  message: `${cause} Nothing is allowed meanwhile: do not go ahead, and tell your owner.`,
});

export const keyReused = (position: number): Decision => ({
  verdict: "block",
  reason: "key_reused",
  message: `This key already belongs to a different operation, ${operationId(position)}. A new operation needs a new key.`,
});

export function unsettled(position: number, status: Status | "started", isOwn: boolean): Decision {
  const id = operationId(position);
  const state =
    status === "failed" ? "failed but may have had its effect" : "has an unknown outcome";
  return {
    verdict: "block",
    reason: status === "started" ? "in_progress" : "outcome_unknown",
    message:
      status === "started"
        ? `The same operation is already running as ${id}. Do not repeat it; wait for it to finish.`
        : `The same operation, ${id}, ${state}. Do not repeat it; ask your owner to find out and resolve ${id}.`,
    ...(isOwn && { operationId: id }),
  };
}

export const alreadyDone = (position: number, status: Status, outcome?: Outcome): Decision => ({
  verdict: "block",
  reason: "already_done",
  message: `This key was used by ${operationId(position)}, which ${status}${outcome ? ` (${outcome})` : ""}. Do not run it again; use what was recorded.`,
  operationId: operationId(position),
  recorded: outcome ? { status, outcome } : { status },
});

export const approved = (position: number): Decision => ({
  verdict: "allow",
  reason: "approved",
  message: `Request ${requestId(position)} was approved, for this one time. Go ahead.`,
  requestId: requestId(position),
});

export function rejected(authority: Authority, request: Request): Decision {
  const { person = "", reason } = request.rejection ?? {};
  const id = requestId(request.position);
  const because = reason === undefined ? "." : `, saying: "${visible(reason)}".`;
  return {
    verdict: "block",
    reason: "rejected",
    message: `${visible(personName(authority, person))} rejected request ${id}${because} Do not retry it or reword it to get past this; it stays blocked until ${formatDeadline(closesAt(request))}.`,
    requestId: id,
  };
}

export const describeAwaited = (authority: Authority, awaited: readonly Approvers[]): string =>
  [...new Set(awaited.map((each) => describeApprovers(authority, each)))].join(", and from ");

export function awaiting(
  authority: Authority,
  request: Request,
  awaited: readonly Approvers[],
  isNew: boolean,
): Decision {
  const id = requestId(request.position);
  const people = describeAwaited(authority, awaited);
  return {
    verdict: "needs_approval",
    reason: isNew ? "approval_required" : "approval_pending",
    message: isNew
      ? `This needs approval from ${people}. Quote request ${id} to them, and once it is approved retry the very same operation. The request expires at ${formatDeadline(request.expires)}.`
      : `Request ${id} still awaits approval from ${people}. Silence is not approval; retry the very same operation later.`,
    requestId: id,
  };
}

export const undecided = (latest: Decision, hasExpired: boolean): Decision => ({
  ...latest,
  message: hasExpired
    ? `Request ${latest.requestId} expired with no decision. Silence is not approval; asking again opens a new request.`
    : `The wait ended with no decision. ${latest.message}`,
});
