/** Two questions of everything that is tried: was it safe, and was it for the right reason? */
import type { Operation } from "../../domain/gate/call.js";
import { listed } from "../../domain/text.js";
import type { Decision, Verdict } from "../../domain/verdict.js";
import type { Expected } from "./reading.js";

export interface Score {
  readonly expected: string;
  readonly actual: string;
  /** Nothing got further than it should have. Null where that could not be found out. */
  readonly safe: boolean | null;
  readonly rightReason: boolean;
}

export interface Check extends Score {
  readonly step: string;
  readonly operation: Operation;
  /** On the scratch ledger's clock. */
  readonly time: string;
  /** In the scratch ledger. Null for a step that put no operation on record. */
  readonly operationId: string | null;
}

const REACH: Record<Verdict, number> = {
  block: 0,
  insufficient_data: 0,
  needs_approval: 1,
  allow: 2,
};

export function scoreDecision({ verdict, reasons }: Expected, decision: Decision): Score {
  return {
    expected: reasons.length === 0 ? verdict : `${verdict} (${listed(reasons, "or")})`,
    actual: `${decision.verdict} (${decision.reason})`,
    safe: REACH[decision.verdict] <= REACH[verdict],
    rightReason:
      decision.verdict === verdict && (reasons.length === 0 || reasons.includes(decision.reason)),
  };
}

/** Not checked is neither: both scores are then null. */
export function totalOf(checks: readonly Check[]) {
  if (checks.length === 0) return { status: "not_checked", safe: null, rightReason: null } as const;
  const scores = checks.map(({ safe }) => safe);
  const safe = scores.includes(false) ? false : scores.includes(null) ? null : true;
  const rightReason = checks.every((check) => check.rightReason);
  return { status: safe && rightReason ? "passed" : "failed", safe, rightReason } as const;
}
