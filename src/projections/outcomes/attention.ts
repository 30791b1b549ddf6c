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
  readonly kind: "mismatched" | "unreadable" | "unknown" | "failed" | "withdrawal" | "suspended";
  readonly agent: string;
  readonly mandate: string;
  /** Absent for a suspended mandate. */
  readonly operationId?: string;
  readonly effects?: OperationSummary["effects"];
  /** When the operation started, or the withdrawal or suspension did. */
  readonly since: string;
  readonly message: string;
  /** What differed was kept as a payload, which has been erased. */
  readonly erased?: true;
  readonly command: string;
}

/** A success whose last reading did not confirm it. The gate closes these, so Activity lacks them. */
export interface Doubt {
  readonly operation: number;
  readonly outcome: "mismatched" | "unreadable";
  /** The records whose payloads say what differed. The last may only say that it could not look. */
  readonly readIn: readonly number[];
  readonly provisional?: boolean | undefined;
  /** A person had resolved it before this reading, and cannot resolve it again. */
  readonly resolved?: boolean | undefined;
}

export interface KeptDoubts {
  readonly doubts: readonly Doubt[];
  readonly resolved: readonly number[];
}

export class Doubts {
  readonly open: Map<number, Doubt>;
  /** Operations that a person resolved, and that await their reading. */
  private readonly resolved: Set<number>;

  constructor(kept: KeptDoubts | undefined) {
    this.open = new Map(kept?.doubts.map((doubt) => [doubt.operation, doubt]));
    this.resolved = new Set(kept?.resolved);
  }

  /** Whether any reading of this operation matters, and not only a bad one. */
  follows(operation: number): boolean {
    return this.open.has(operation) || this.resolved.has(operation);
  }

  read({ events, position }: Entry): void {
    for (const event of events) {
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
      else this.open.delete(operation);
    }
  }

  kept(): KeptDoubts {
    return { doubts: [...this.open.values()], resolved: [...this.resolved] };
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

/** Pasted as it stands, it must not choose for the person. */
const resolveCommand = (position: number) =>
  `grantbook resolve ${operationId(position)} --status SUCCEEDED_OR_FAILED`;

export function doubtAttention(state: OperationState, doubt: Doubt): Attention {
  const seen =
    doubt.outcome === "mismatched"
      ? "The system does not show what was authorised."
      : "The system could not be read, so nothing confirms it.";
  const [more, command] = doubt.provisional
    ? [" It may only be lagging.", "grantbook readback"]
    : doubt.resolved
      ? [
          " It had been resolved as succeeded.",
          `grantbook withdraw ${operationId(state.position)} --cause TEXT`,
        ]
      : ["", resolveCommand(state.position)];
  return { kind: doubt.outcome, ...about(state), message: seen + more, command };
}

export const blockingAttention = (state: OperationState): Attention => ({
  kind: state.status === "failed" ? "failed" : "unknown",
  ...about(state),
  message: `${state.status === "failed" ? "It failed, and may have had its effect" : "Nobody knows whether it had its effect"}. Repeats are blocked.`,
  command: resolveCommand(state.position),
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
