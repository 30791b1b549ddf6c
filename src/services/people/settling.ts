/** Acts by which a person settles an operation, or takes back its effect. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { oneOf } from "../../domain/codec.js";
import type { EventOf, OperationState, Signer } from "../../domain/events.js";
import { readInput, readOptional } from "../../domain/input.js";
import { Flag, Id, Text } from "../../domain/policy/values.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import { evolveActivity, type Moment } from "../../domain/state/activity.js";
import type { Authority } from "../../domain/state/authority.js";
import {
  checkNoEffect,
  locate,
  type Recalled,
  readbackWindow,
  type Step,
  withConsequences,
} from "../../domain/state/execution.js";
import { isUnsettled, progressed } from "../../domain/state/operation.js";
import { visible } from "../../domain/text.js";
import { operationId } from "../../domain/verdict.js";
import { describeEffects, summarize } from "../../projections/outcomes/operations.js";
import { readOperationId } from "../history/story.js";
import { type Finished, readBack } from "../operations/readback.js";
import { whetherOpenOrNot } from "../operations/steps.js";
import type { Project } from "../project/project.js";
import { query } from "../result.js";
import { type Act, because, draft, type Preparation } from "./signing.js";

/** `recalled` is given only for an operation that has closed. */
const about =
  <A extends object>(
    id: string,
    prepare: (
      context: { project: Project; moment: Moment; signer: Signer; recalled?: Recalled },
      state: OperationState,
    ) => Decided<Act<A>>,
  ): Preparation<A> =>
  (project, signer) =>
    TE.flatMap(TE.fromEither(readOperationId(id)), (position) =>
      whetherOpenOrNot(project.log, position, (recalled) =>
        query(project.log, (moment) =>
          E.flatMap(locate(moment, position, recalled), ({ state }) =>
            prepare({ project, moment, signer, recalled }, state),
          ),
        ),
      ),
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
    E.bind("status", () => readInput("status", oneOf("succeeded", "failed"), options?.status)),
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

const standingOf = ({ status, outcome, noEffect, resolved }: OperationState) =>
  `${status} ${outcome} ${noEffect === true} ${resolved === true}`;

/** A person may take minutes to sign, and what they were shown must still be so. */
function asShown(head: Moment, shown: OperationState, recalled?: Recalled): Decided<Step> {
  const located = locate(head, shown.position, recalled);
  return E.isRight(located) && standingOf(located.right.state) === standingOf(shown)
    ? located
    : refuse(
        "conflict",
        `${operationId(shown.position)} may have changed since it was shown, so nothing was recorded. Look again.`,
      );
}

export const resolve = (id: string, options: ResolveOptions): Preparation<Finished> =>
  about(id, ({ project, moment, signer, recalled }, state) =>
    pipe(
      E.Do,
      E.bind("event", () => resolution(moment, state, options)),
      E.bind("drafted", ({ event }) => draftResolution(moment, signer, state, event)),
      E.let("settled", ({ event }) =>
        progressed(state, event, { position: moment.position, time: moment.now }),
      ),
      E.map(
        ({ event, drafted, settled }): Act<Finished> => ({
          signer,
          draft: drafted,
          summary: [
            `Settle ${describe(state)}, now ${summarize(state, moment.now).outcome}, as ${event.status}.`,
            ...because(event.cause),
            event.noEffect
              ? "It had no effect, so its budget comes back."
              : "Its budget stays spent.",
            ...(isUnsettled(state)
              ? ["The same operation will no longer be blocked as a repeat."]
              : []),
          ],
          shown: standingOf(state),
          surround: (head, statement) =>
            pipe(
              asShown(head, state, recalled),
              E.map((located) => withConsequences(head, located, event, statement).events),
            ),
          answer: ({ now }) => summarize(settled, now),
          // If it cannot be read now, it stays due.
          afterwards: async (answer) =>
            event.readbackBy === undefined
              ? answer
              : pipe(
                  await readBack(project, settled, { wait: 0 })(),
                  E.match(
                    () => answer,
                    (read) => ({ readbackDue: undefined, ...read }),
                  ),
                ),
        }),
      ),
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
  { cause, owner, check, unrecalled }: WithdrawOptions = {},
): Decided<EventOf<"withdrawal_opened" | "withdrawal_closed">> {
  if (noEffect) return refuse("conflict", `${operationId(operation)} had no effect to take back.`);
  if ((cause === undefined) === (check === undefined)) {
    return refuse("bad_input", "Give a cause to open a withdrawal, or a check to close it.");
  }
  if ((check === undefined ? unrecalled : owner) !== undefined) {
    return refuse("bad_input", "An owner goes with a cause, and what is unrecalled with a check.");
  }
  if (check === undefined) {
    return pipe(
      E.right({ type: "withdrawal_opened" as const, operation, agent }),
      E.bind("owner", () => readInput("owner", Id, owner ?? person)),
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
  about(id, ({ moment, signer }, state) =>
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
          : `Close the withdrawal of ${describe(state)}, checked thus: ${visible(event.check)}`;
        const withdrawn = {
          operationId: operationId(state.position),
          status: opens ? "open" : "closed",
          owner,
          advice,
        } as const;
        return {
          signer,
          draft: drafted,
          summary: [
            title,
            ...(opens
              ? because(event.cause)
              : [`Not recalled: ${visible(event.unrecalled ?? "nothing")}`]),
            ...advice.map((line) => `  ${visible(line)}`),
          ],
          answer: () => withdrawn,
        };
      }),
    ),
  );
