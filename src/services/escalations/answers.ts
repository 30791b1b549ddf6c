/** Answers to escalations. None changes what the gate decides. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { readInput } from "../../domain/input.js";
import { refuse } from "../../domain/refusal.js";
import { escalationPosition } from "../../domain/state/escalation.js";
import { checkAgentAnswer } from "../../domain/state/routing.js";
import { randomId } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { agentActor } from "../../ledger/record.js";
import { describeEscalation, GRANTS_NOTHING, quotedLines } from "../../projections/escalations.js";
import { knownAgent } from "../names.js";
import { draft, type Preparation } from "../people/signing.js";
import type { Project } from "../project/project.js";
import { commit, query, type Result } from "../result.js";
import { Words } from "./escalate.js";
import { answerHash, findEscalation, openEscalation } from "./escalations.js";

export interface AnswerReceipt {
  readonly escalationId: string;
  readonly status: "answered";
  readonly by: string;
  readonly signed: boolean;
  /** The record that holds the answer. */
  readonly position: number;
  readonly message: string;
}

const receipt = (id: string, by: string, signed: boolean, position: number): AnswerReceipt => ({
  escalationId: id,
  status: "answered",
  by,
  signed,
  position,
  message: `${id} is answered. ${GRANTS_NOTHING}`,
});

const CLOSED = {
  yours: "was its sender's own decision, and went to nobody",
  answered: "has already been answered",
  lapsed: "has lapsed. The agent must ask again",
};

const toAnswer = (log: Log, id: string, text: string) =>
  pipe(
    TE.Do,
    TE.bind("answer", () => TE.fromEither(readInput("answer", Words, text))),
    TE.bind("view", () => findEscalation(log, id)),
    TE.flatMapEither(({ answer, view }) =>
      view.status === "open"
        ? E.right({ answer, view, escalation: escalationPosition(id) as number })
        : refuse("conflict", `Escalation ${view.escalationId} ${CLOSED[view.status]}.`),
    ),
  );

/** Unsigned, by an agent that the question went to. */
export const answerAsAgent = (
  { log }: Project,
  id: string,
  { agent: name, text }: { readonly agent: string; readonly text: string },
): Result<AnswerReceipt> =>
  TE.flatMap(toAnswer(log, id, text), ({ answer, view, escalation }) =>
    commit(log, (moment) => {
      const open = openEscalation(moment, escalation);
      if (!open) return refuse("conflict", `Escalation ${view.escalationId} is no longer open.`);
      return pipe(
        knownAgent(moment.authority, name),
        E.tap((agent) => checkAgentAnswer(moment.authority, open, agent)),
        E.map((agent) => ({
          result: receipt(view.escalationId, agent, false, moment.position),
          record: {
            actor: agentActor(agent),
            events: [{ type: "agent_answered", escalation, agent } as const],
            payload: { answer },
          },
        })),
      );
    }),
  );

/** The statement holds only the answer's hash: the text is a payload, so that it can be erased. */
export const answer =
  (id: string, text: string, nonce = randomId(16)): Preparation<AnswerReceipt> =>
  ({ log }, signer) =>
    pipe(
      toAnswer(log, id, text),
      TE.let("payload", ({ answer }) => ({ answer, nonce })),
      TE.bind("drafted", ({ escalation, payload }) =>
        query(log, (moment) =>
          draft(moment, signer, "answer", [
            { type: "answered", escalation, answerHash: answerHash(payload) },
          ]),
        ),
      ),
      TE.map(({ view, payload, drafted }) => ({
        signer,
        draft: drafted,
        payload,
        summary: [...describeEscalation(view), "Answer:", ...quotedLines(payload.answer)],
        answer: ({ position }) => receipt(view.escalationId, signer.person, true, position),
      })),
    );
