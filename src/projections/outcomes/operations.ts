/** Operations as people and callers see them. */

import { formatInstant } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { Event, OperationState } from "../../domain/events.js";
import { formatDeadline } from "../../domain/gate/notices.js";
import { MASK } from "../../domain/gate/secrets.js";
import type { Moment } from "../../domain/state/activity.js";
import type { Observation } from "../../domain/state/expectation.js";
import {
  isUnsettled,
  type Progress,
  progressed,
  startedState,
  statusAt,
} from "../../domain/state/operation.js";
import { visible } from "../../domain/text.js";
import { type Outcome, operationId, type Status } from "../../domain/verdict.js";

export interface OperationSummary {
  readonly operationId: string;
  readonly agent: string;
  readonly effects: readonly {
    readonly action: string;
    readonly resource?: string | undefined;
    readonly grant: string;
  }[];
  readonly startedAt: string;
  readonly status: Status | "started";
  /** What a readback made of a success; otherwise the status again. */
  readonly outcome: Outcome | Exclude<Status, "succeeded"> | "started";
  /** While it runs: when its outcome becomes unknown. */
  readonly leaseEnds?: string;
  /** While the outcome may still change: until when the system will be read again. */
  readonly readbackDue?: string | undefined;
}

export function summarize(state: OperationState, now: number): OperationSummary {
  const status = statusAt(state, now);
  return {
    operationId: operationId(state.position),
    agent: state.agent,
    effects: state.effects.map(({ action, resource, grant }) => ({ action, resource, grant })),
    startedAt: formatInstant(state.time),
    status,
    outcome: status === "succeeded" ? (state.outcome ?? "claimed") : status,
    ...(status === "started" && { leaseEnds: formatDeadline(state.leaseEnds) }),
    ...(state.readbackBy !== undefined && { readbackDue: formatDeadline(state.readbackBy) }),
  };
}

/** What is running, and what may have been: a stop recalls neither. */
export const inFlight = (
  { activity, now }: Moment,
  agents: ReadonlySet<string>,
): OperationSummary[] =>
  [...activity.operations.values()]
    .filter(
      (state) =>
        agents.has(state.agent) && (statusAt(state, now) === "started" || isUnsettled(state)),
    )
    .sort((a, b) => a.position - b.position)
    .map((state) => summarize(state, now));

export const isProgress = (event: Event): event is Progress =>
  event.type === "operation_finished" ||
  event.type === "read_back" ||
  event.type === "resolved" ||
  event.type === "lease_renewed";

/** The state that an operation's records lead to, whether or not it is still open. */
export function operationIn(story: readonly Entry[], position: number): OperationState | undefined {
  let state: OperationState | undefined;
  for (const entry of story) {
    for (const event of entry.events) {
      if (event.type === "operation_started" && entry.position === position)
        state = startedState(event, entry);
      else if (state && isProgress(event) && event.operation === position)
        state = progressed(state, event, entry);
    }
  }
  return state;
}

/** `mail.send, stock.update on books/1`, safe for a terminal. */
export const describeEffects = (
  effects: readonly { action: string; resource?: string | undefined }[],
): string =>
  effects
    .map(({ action, resource }) =>
      visible(resource === undefined ? action : `${action} on ${resource}`),
    )
    .join(", ");

const shown = (value: unknown) =>
  value === undefined ? "nothing" : visible(JSON.stringify(value));

/** What a readback found wrong, a line each, safe for a terminal. */
export const describeFindings = ({
  problem,
  differences = [],
}: Omit<Observation, "outcome">): string[] => [
  ...(problem === undefined ? [] : [visible(problem)]),
  ...differences.map(
    ({ at, expected, observed }) =>
      `${visible(at)}: expected ${shown(expected)}, found ${shown(observed)}`,
  ),
];

export const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`);

/** Every line of a text is marked, so that none can pass for one of ours. */
export function describeValue(name: string, value: unknown): string[] {
  if (value === undefined) return [];
  if (typeof value !== "string" || !value.includes("\n"))
    return [`${visible(name)}: ${visible(JSON.stringify(value))}`];
  return [`${visible(name)}:`, ...value.split("\n").map((line) => `  | ${visible(line)}`)];
}

export const describeArguments = ({
  args = {},
  secrets = [],
}: {
  readonly args?: Readonly<Record<string, unknown>> | undefined;
  readonly secrets?: readonly string[] | undefined;
}): string[] => [
  ...Object.entries(args).flatMap(([name, value]) => describeValue(name, value)),
  ...secrets.map((name) => `${visible(name)}: ${MASK}`),
];
