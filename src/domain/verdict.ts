import type * as t from "io-ts";
import { oneOf } from "./codec.js";

export const Verdict = oneOf("allow", "block", "needs_approval", "insufficient_data");
export type Verdict = t.TypeOf<typeof Verdict>;

/** Of a call's effects, the strictest decides. */
export const STRICTNESS: Record<Verdict, number> = {
  allow: 0,
  needs_approval: 1,
  insufficient_data: 2,
  block: 3,
};

export const Reason = oneOf(
  "granted",
  "approved",
  "unknown_agent",
  "unknown_action",
  "stopped",
  "prohibited",
  "not_granted",
  "not_yet_valid",
  "expired",
  "revoked",
  "outside_limits",
  "budget_exhausted",
  "rejected",
  "in_progress",
  "outcome_unknown",
  "already_done",
  "key_reused",
  "ledger_fault",
  "approval_required",
  "approval_pending",
  "missing_argument",
  "invalid_argument",
  "unexpected_argument",
  "missing_resource",
);
export type Reason = t.TypeOf<typeof Reason>;

/** What the one who ran an operation says became of it. */
export const Status = oneOf("succeeded", "failed", "unknown");
export type Status = t.TypeOf<typeof Status>;

/** What a readback found. */
export const Outcome = oneOf("verified", "mismatched", "unreadable", "claimed");
export type Outcome = t.TypeOf<typeof Outcome>;

export interface Decision {
  readonly verdict: Verdict;
  readonly reason: Reason;
  /** For the agent: what decided it, and what to do next. */
  readonly message: string;
  readonly grant?: string | undefined;
  readonly requestId?: string | undefined;
  readonly operationId?: string | undefined;
  /** From a server: it changes when the agent's identity prose does. */
  readonly identityVersion?: string | undefined;
  /** The host must ask its user. The operation has started, in case they agree. */
  readonly inHost?: true;
  /** The agent is under `mode: observe`: the refusal is recorded, and the tool may run. */
  readonly observed?: true;
  /** With `already_done`: what was recorded for the operation that used the key. */
  readonly recorded?: {
    readonly status: Status;
    readonly outcome?: Outcome | undefined;
    readonly result?: unknown;
  };
}

export const operationId = (position: number): string => `op-${position}`;
export const requestId = (position: number): string => `req-${position}`;

/** The position of the record that an id names, if the id is of that kind. */
export function positionOf(kind: "op" | "req" | "tok", id: unknown): number | undefined {
  const parts = typeof id === "string" ? /^(op|req|tok)-([1-9]\d{0,14})$/.exec(id) : null;
  return parts?.[1] === kind ? Number(parts[2]) : undefined;
}
