/** Acts by which a person settles an operation, or takes back its effect. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { evolveActivity, type Moment } from "../domain/activity.js";
import type { Authority } from "../domain/authority.js";
import { oneOf } from "../domain/codec.js";
import type { EventOf, OperationState, RecordEvent, Signer } from "../domain/events.js";
import {
  checkNoEffect,
  locate,
  type Recalled,
  readbackWindow,
  withConsequences,
} from "../domain/execution.js";
import { readInput, readOptional } from "../domain/input.js";
import { progressed } from "../domain/operation.js";
import { type Decided, refuse } from "../domain/refusal.js";
import { quoted, visible } from "../domain/text.js";
import { Flag, Text } from "../domain/values.js";
import { operationId } from "../domain/verdict.js";
import { describeEffects, type OperationSummary, summarize } from "../projections/operations.js";
import { query } from "./result.js";
import { type Act, draft, type Preparation } from "./signing.js";
import { readOperationId, recall } from "./story.js";

const about =
  <A extends object>(
    id: string,
    prepare: (moment: Moment, signer: Signer, recalled: Recalled) => Decided<Act<A>>,
  ): Preparation<A> =>
  ({ log }, signer) =>
    pipe(
      TE.fromEither(readOperationId(id)),
      TE.flatMap((position) => recall(log, position)),
      TE.flatMap((recalled) => query(log, (moment) => prepare(moment, signer, recalled))),
    );

const describe = (state: OperationState) =>
  `${operationId(state.position)} (${state.agent}: ${describeEffects(state.effects)})`;

export interface ResolveOptions {
  readonly status: "succeeded" | "failed";
  /** With `failed`: nothing happened, so the budget comes back. */
  readonly noEffect?: boolean | undefined;
  readonly cause?: string | undefined;
}

function resolution(
  moment: Moment,
  state: OperationState,
  options: ResolveOptions,
): Decided<EventOf<"resolved">> {
  const window = readbackWindow(moment.authority, state);
  return pipe(
    E.right({ type: "resolved" as const, operation: state.position }),
    E.bind("status", () => readInput("status", oneOf("succeeded", "failed"), options.status)),
    E.bind("noEffect", () => readOptional("noEffect", Flag, options.noEffect || undefined)),
    E.bind("cause", () => readOptional("cause", Text, options.cause)),
    // A success is still read back, unless the person is overruling what a readback found.
    E.let("readbackBy", ({ status }) =>
      status === "succeeded" && state.status !== "succeeded" && window !== undefined
        ? moment.now + window
        : undefined,
    ),
    E.tap((event) => checkNoEffect(event)),
  );
}

/** Drafts as the record will be judged: with a closed operation brought back first. */
function draftResolution(
  moment: Moment,
  signer: Signer,
  state: OperationState,
  event: EventOf<"resolved">,
) {
  const { activity, position, now } = moment;
  const mark = activity.journal.mark();
  evolveActivity(activity, { type: "operation_reopened", state }, { position, time: now });
  const drafted = draft(moment, signer, "resolve", [event]);
  activity.journal.undoTo(mark);
  return drafted;
}

export const resolve = (id: string, options: ResolveOptions): Preparation<OperationSummary> =>
  about(id, (moment, signer, recalled) =>
    pipe(
      locate(moment, recalled.state.position, recalled),
      E.bind("event", ({ state }) => resolution(moment, state, options)),
      E.bind("drafted", ({ state, event }) => draftResolution(moment, signer, state, event)),
      E.map(({ state, event, drafted }) => ({
        signer,
        draft: drafted,
        summary: [
          `Settle ${describe(state)}, now ${summarize(state, moment.now).outcome}, as ${event.status}.`,
          event.noEffect
            ? "It had no effect, so its budget comes back."
            : "Its budget stays spent.",
          "The same operation will no longer be blocked as a repeat.",
        ],
        surround: (head: Moment, statement: RecordEvent) =>
          pipe(
            locate(head, state.position, recalled),
            E.map((located) => withConsequences(head, located, event, statement).events),
          ),
        answer: ({ position, now }: Moment) =>
          summarize(progressed(state, event, { position, time: now }), now),
      })),
    ),
  );

export interface WithdrawOptions {
  /** Opens the withdrawal: why the effect must be taken back. */
  readonly cause?: string | undefined;
  /** Who sees to it. Default: whoever signs. */
  readonly owner?: string | undefined;
  /** Closes it: how it was checked that the effect is gone. */
  readonly check?: string | undefined;
  /** With `check`: what could not be recalled. */
  readonly unrecalled?: string | undefined;
}

export interface Withdrawn {
  readonly operationId: string;
  readonly status: "open" | "closed";
  readonly owner: string | undefined;
  /** From the catalogue: how to take each effect back, and what cannot be recalled. */
  readonly advice: readonly string[];
}

const adviceOn = ({ actions }: Authority, { effects }: OperationState): string[] =>
  [...new Set(effects.map(({ action }) => action))].map((id) => {
    const way = actions.get(id)?.withdrawal ?? actions.get(id)?.recovery;
    return `${id}: ${way ?? "the catalogue names no way to take this back; assume that it cannot be recalled"}`;
  });

function withdrawalEvent(
  { position: operation, agent, noEffect }: OperationState,
  person: string,
  { cause, owner = person, check, unrecalled }: WithdrawOptions,
): Decided<EventOf<"withdrawal_opened" | "withdrawal_closed">> {
  if (noEffect) return refuse("conflict", `${operationId(operation)} had no effect to take back.`);
  if ((cause === undefined) === (check === undefined)) {
    return refuse("bad_input", "Give a cause to open a withdrawal, or a check to close it.");
  }
  if (check === undefined) {
    return pipe(
      E.right({ type: "withdrawal_opened" as const, operation, agent, owner: owner.normalize() }),
      E.bind("cause", () => readInput("cause", Text, cause)),
    );
  }
  return pipe(
    E.right({ type: "withdrawal_closed" as const, operation }),
    E.bind("check", () => readInput("check", Text, check)),
    E.bind("unrecalled", () => readOptional("unrecalled", Text, unrecalled)),
  );
}

export const withdraw = (id: string, options: WithdrawOptions): Preparation<Withdrawn> =>
  about(id, (moment, signer, { state }) =>
    pipe(
      E.Do,
      E.bind("event", () => withdrawalEvent(state, signer.person, options)),
      E.bind("drafted", ({ event }) => draft(moment, signer, "withdraw", [event])),
      E.map(({ event, drafted }) => {
        const advice = adviceOn(moment.authority, state);
        const opens = event.type === "withdrawal_opened";
        const owner = opens ? event.owner : moment.activity.withdrawals.get(state.position)?.owner;
        const title = opens
          ? `Open the withdrawal of ${describe(state)}, for ${owner} to carry out and check. This undoes nothing by itself.`
          : `Close the withdrawal of ${describe(state)}, checked thus: ${quoted(event.check)}.`;
        const withdrawn = {
          operationId: operationId(state.position),
          status: opens ? "open" : "closed",
          owner,
          advice,
        } as const;
        return {
          signer,
          draft: drafted,
          summary: [title, ...advice.map((line) => `  ${visible(line)}`)],
          answer: () => withdrawn,
        };
      }),
    ),
  );
