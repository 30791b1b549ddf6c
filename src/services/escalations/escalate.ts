/** An agent's question: it goes to whoever holds the decision, who may be the agent itself. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { isObject, scalar, TEXT_SCHEMA } from "../../domain/codec.js";
import { readCall } from "../../domain/gate/call.js";
import type { Effect } from "../../domain/gate/facts.js";
import { readInput, readOptional } from "../../domain/input.js";
import { Category } from "../../domain/policy/policy.js";
import { Id } from "../../domain/policy/values.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import { decideEscalate, type Question, type Routed } from "../../domain/state/routing.js";
import type { Present, Proposal } from "../../ledger/batch.js";
import { agentActor } from "../../ledger/record.js";
import { adviceOn, type EscalationView, escalationView } from "../../projections/escalations.js";
import { knownAgent } from "../names.js";
import { gateFault } from "../operations/gate.js";
import type { Project } from "../project/project.js";
import { commit, type Result } from "../result.js";

const MAX_WORDS_LENGTH = 65_536;

/** A question or an answer. */
export const Words = scalar<string>(
  `text of 1 to ${MAX_WORDS_LENGTH} characters`,
  (value) => typeof value === "string" && value !== "" && value.length <= MAX_WORDS_LENGTH,
  TEXT_SCHEMA,
  (value) => (typeof value === "string" ? value.trim().toWellFormed() : value),
);

export interface EscalateOptions extends Omit<Question, "category"> {
  /** `money`, `client-commitment`, `headcount` or `irreversible`. */
  readonly category?: string | undefined;
}

export interface Escalated extends EscalationView {
  /** For the agent: whose decision it is, and what to do next. */
  readonly message: string;
  /** The same question was still open, so nobody was asked again. */
  readonly repeated: boolean;
}

function readOperation(agent: string, given: unknown): Decided<Question["operation"]> {
  if (given === undefined) return E.right(undefined);
  if (!isObject(given) || given.effects !== undefined)
    return refuse("bad_input", "operation: expected one action, as { action, resource?, args? }.");
  return pipe(
    readCall({ ...given, agent }),
    E.map(({ effects, run }) => ({ ...(effects[0] as Effect), run })),
  );
}

const readQuestion = (given: EscalateOptions): Decided<Question> =>
  pipe(
    E.Do,
    E.bind("agent", () => readInput("agent", Id, given?.agent)),
    E.bind("question", () => readInput("question", Words, given.question)),
    E.bind("operation", ({ agent }) => readOperation(agent, given.operation ?? undefined)),
    E.bind("domain", () => readOptional("domain", Id, given.domain ?? undefined)),
    E.bind("category", () => readOptional("category", Category, given.category ?? undefined)),
  );

function proposal({ authority }: Present, routed: Routed): Proposal<Escalated> {
  const { escalation, payload, event } = routed;
  const view = escalationView(escalation, escalation.route === "yours" ? "yours" : "open", payload);
  return {
    result: { ...view, message: adviceOn(authority, routed), repeated: event === undefined },
    record: { actor: agentActor(escalation.agent), events: event ? [event] : [], payload },
  };
}

export const escalate = ({ log }: Project, options: EscalateOptions): Result<Escalated> =>
  TE.flatMap(TE.fromEither(readQuestion(options)), (question) =>
    commit(log, (present) => {
      const fault = gateFault(present);
      if (fault !== undefined) return refuse("ledger_fault", fault);
      return pipe(
        knownAgent(present.authority, question.agent),
        E.flatMap(() => decideEscalate(present, question, present.digest)),
        E.map((routed) => proposal(present, routed)),
      );
    }),
  );
