/** What needs a person, however old, and the command that settles each. */

import { formatInstant } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { OperationState } from "../../domain/events.js";
import type { Moment, Withdrawal } from "../../domain/state/activity.js";
import type { Authority } from "../../domain/state/authority.js";
import { isInDoubt } from "../../domain/state/execution.js";
import type { Observation } from "../../domain/state/expectation.js";
import { mandatesOf } from "../../domain/state/operation.js";
import { operationId } from "../../domain/verdict.js";
import { type OperationSummary, summarize } from "./operations.js";

export interface Attention extends Omit<Observation, "outcome"> {
  readonly kind: Doubt["outcome"] | "unknown" | "failed" | "withdrawal" | "suspended";
  readonly agent: string;
  readonly mandate: string;
  /** Absent for a suspended mandate. */
  readonly operationId?: string;
  readonly effects?: OperationSummary["effects"];
  /** When the operation started, or the withdrawal or suspension did. */
  readonly since: string;
  readonly message: string;
  /** What the reading found was kept as a payload, which has been erased. */
  readonly erased?: true;
  readonly command: string;
  /** Where a person must choose, the other command. */
  readonly alternative?: string;
}

/**
 * A success whose last reading did not confirm it or, if `disputed`, a failure whose effect a
 * reading found. The gate closes these, so Activity lacks them.
 */
export interface Doubt {
  readonly operation: number;
  readonly outcome: "mismatched" | "unreadable" | "disputed";
  /** The records whose payloads say what differed. The last may only say that it could not look. */
  readonly readIn: readonly number[];
  readonly provisional?: boolean | undefined;
  /** A person had resolved it before this reading, and cannot resolve it again. */
  readonly resolved?: boolean | undefined;
}

export interface KeptDoubts {
  readonly doubts: readonly Doubt[];
  readonly resolved: readonly number[];
  readonly failed: readonly number[];
}

export class Doubts {
  readonly open: Map<number, Doubt>;
  /** Operations that a person resolved, and that await their reading. */
  private readonly resolved: Set<number>;
  /** Operations that were reported as failed, and that may have had an effect. */
  private readonly failed: Set<number>;

  constructor(kept: KeptDoubts | undefined) {
    this.open = new Map(kept?.doubts.map((doubt) => [doubt.operation, doubt]));
    this.resolved = new Set(kept?.resolved);
    this.failed = new Set(kept?.failed);
  }

  /** Whether any reading of this operation matters, and not only a bad one. */
  follows(operation: number): boolean {
    return this.open.has(operation) || this.resolved.has(operation) || this.failed.has(operation);
  }

  read({ events, position }: Entry): void {
    for (const event of events) {
      if (event.type === "operation_finished" && event.status === "failed") {
        // A report that comes after the reading has to reopen the operation.
        const before = events.find((each) => each.type === "operation_reopened")?.state;
        if (before?.outcome === "verified" && !before.resolved) this.dispute(event.operation);
        else if (!event.noEffect) this.failed.add(event.operation);
      }
      if (event.type === "resolved") this.failed.delete(event.operation);
      if (event.type === "resolved" && event.readbackBy !== undefined)
        this.resolved.add(event.operation);
      if (event.type === "resolved" || event.type === "withdrawal_closed")
        this.open.delete(event.operation);
      if (event.type !== "read_back") continue;
      const { operation, outcome, provisional } = event;
      const resolved = this.resolved.has(operation) || undefined;
      if (!provisional) this.resolved.delete(operation);
      const earlier = this.open.get(operation);
      const readIn = [
        ...(earlier?.outcome === "mismatched" ? earlier.readIn.slice(-1) : []),
        position,
      ];
      // A person's word stands against a system that cannot be read, but not against one that differs.
      if (outcome === "mismatched" || (outcome === "unreadable" && !resolved))
        this.open.set(operation, { operation, outcome, readIn, provisional, resolved });
      else if (outcome === "verified" && !resolved && this.failed.delete(operation))
        this.dispute(operation);
      else this.open.delete(operation);
    }
  }

  kept(): KeptDoubts {
    return {
      doubts: [...this.open.values()],
      resolved: [...this.resolved],
      failed: [...this.failed],
    };
  }

  private dispute(operation: number): void {
    this.open.set(operation, { operation, outcome: "disputed", readIn: [] });
  }
}

function about(state: OperationState) {
  const { agent, operationId, effects, startedAt } = summarize(state, state.time);
  return {
    agent,
    mandate: mandatesOf(state).sort().join("+"),
    operationId,
    effects,
    since: startedAt,
  };
}

/** Both can be pasted as they stand, and the choice is the person's. */
const resolving = ({ position }: OperationState) => ({
  command: `grantbook resolve ${operationId(position)} --status succeeded`,
  alternative: `grantbook resolve ${operationId(position)} --status failed`,
});

const SEEN: Record<Doubt["outcome"], string> = {
  mismatched: "The system does not show what was authorised.",
  unreadable: "The system could not be read, so nothing confirms it.",
  disputed:
    "It was reported as failed, but the readback found it. That may be the effect of an earlier operation.",
};

export function doubtAttention(state: OperationState, doubt: Doubt): Attention {
  const [more, commands] = doubt.provisional
    ? [" It may only be lagging.", { command: "grantbook readback" }]
    : doubt.resolved
      ? [
          " It had been resolved as succeeded.",
          { command: `grantbook withdraw ${operationId(state.position)} --cause TEXT` },
        ]
      : ["", resolving(state)];
  return { kind: doubt.outcome, ...about(state), message: SEEN[doubt.outcome] + more, ...commands };
}

export const blockingAttention = (state: OperationState): Attention => ({
  kind: state.status === "failed" ? "failed" : "unknown",
  ...about(state),
  message: `${state.status === "failed" ? "It failed, and may have had its effect" : "Nobody knows whether it had its effect"}. Repeats are blocked.`,
  ...resolving(state),
});

export const withdrawalAttention = (state: OperationState, open: Withdrawal): Attention => ({
  kind: "withdrawal",
  ...about(state),
  since: formatInstant(open.time),
  message: `${open.owner} is to take it back: ${open.cause}`,
  command: `grantbook withdraw ${operationId(state.position)} --check TEXT`,
});

/** A mandate that has ended since is waiting for nobody. */
export function suspendedAttention(authority: Authority, now: number): Attention[] {
  return [...authority.suspended].flatMap(([id, { time, cause }]) => {
    const { agent, ends = Infinity } = authority.mandates.get(id) ?? {};
    if (agent === undefined || ends <= now || authority.revoked.has(id)) return [];
    return {
      kind: "suspended",
      agent,
      mandate: id,
      since: formatInstant(time),
      message: `The mandate is suspended, after ${cause}.`,
      command: `grantbook resume ${agent} --cause TEXT`,
    };
  });
}

export const blockingIn = ({ activity, now }: Moment): OperationState[] =>
  [...activity.operations.values()]
    .filter((state) => isInDoubt(state, now))
    .sort((a, b) => a.position - b.position);
