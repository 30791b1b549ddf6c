/** Reading escalations: those that are open from memory, and the others from their records. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { Entry } from "../../domain/entry.js";
import { formatDeadline } from "../../domain/gate/notices.js";
import { type Decided, GrantbookError, refuse } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import {
  type AnswerEvent,
  type Escalation,
  escalationId,
  escalationPosition,
  hasLapsed,
  settles,
} from "../../domain/state/escalation.js";
import type { QuestionPayload } from "../../domain/state/routing.js";
import { quoted, suggestion } from "../../domain/text.js";
import { sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { escalationTopic } from "../../projections/audit/topics.js";
import { present } from "../../projections/collections.js";
import {
  type EscalationAnswer,
  type EscalationView,
  escalationView,
  GRANTS_NOTHING,
} from "../../projections/escalations.js";
import { inHistory } from "../history/history.js";
import { storyOf } from "../history/story.js";
import { attempt, query, type Result } from "../result.js";

export interface AnswerPayload {
  readonly answer: string;
  /** Of a signed answer. It keeps anyone from guessing an erased text from its hash. */
  readonly nonce?: string;
}

export const answerHash = ({ nonce, answer }: AnswerPayload): string =>
  sha256(`${nonce} ${answer}`);

async function answerIn(log: Log, entry: Entry, event: AnswerEvent): Promise<EscalationAnswer> {
  const payload = await log.payload<AnswerPayload>(entry);
  if (payload && event.type === "answered" && answerHash(payload) !== event.answerHash) {
    throw new GrantbookError(
      "ledger_fault",
      `The answer to ${escalationId(event.escalation)} is not the text that was signed. Something else has written to the store.`,
    );
  }
  return {
    by: event.type === "answered" ? (entry.signer?.person as string) : event.agent,
    signed: event.type === "answered",
    answeredAt: formatDeadline(entry.time),
    text: payload?.answer,
    notice: GRANTS_NOTHING,
  };
}

async function show(log: Log, entry: Entry | undefined, isOpen: boolean) {
  const event = entry?.events.find((each) => each.type === "escalated");
  if (entry === undefined || event === undefined) return undefined;
  const escalation = { ...event, position: entry.position, time: entry.time };
  const payload = await log.payload<QuestionPayload>(entry);
  if (isOpen || event.route === "yours")
    return escalationView(escalation, isOpen ? "open" : "yours", payload);
  for (const step of await storyOf(log, entry.position)) {
    const answer = step.events.find(
      (each) => each.type === "answered" || each.type === "agent_answered",
    );
    if (answer && settles(answer, escalation))
      return escalationView(escalation, "answered", payload, await answerIn(log, step, answer));
  }
  return escalationView(escalation, "lapsed", payload);
}

export function openEscalation(
  { activity, now }: Moment,
  position: number,
): Escalation | undefined {
  const escalation = activity.escalations.get(position);
  return escalation && !hasLapsed(escalation, now) ? escalation : undefined;
}

const absent = (id: unknown) =>
  refuse(
    "not_found",
    `There is no escalation ${quoted(String(id))}. Their ids look like esc-12; grantbook escalations lists them.`,
  );

const lookUp = (log: Log, position: number): Result<EscalationView | undefined> =>
  pipe(
    query(log, (moment) =>
      E.right({
        exists: position < moment.position,
        isOpen: openEscalation(moment, position) !== undefined,
      }),
    ),
    TE.flatMap(({ exists, isOpen }) =>
      attempt(async () => (exists ? show(log, await log.entry(position), isOpen) : undefined)),
    ),
  );

/** One escalation in any state, with its answer. */
export function findEscalation(log: Log, id: string): Result<EscalationView> {
  const position = escalationPosition(id);
  if (position === undefined) return TE.fromEither(absent(id));
  return TE.flatMapEither(lookUp(log, position), (view) => (view ? E.right(view) : absent(id)));
}

export interface EscalationFilter {
  /** The sender. */
  readonly agent?: string | undefined;
  /** A person or an agent that it went to. */
  readonly to?: string | undefined;
  /** Also the latest of those that are closed. */
  readonly all?: boolean | undefined;
  /** Only so many, and only those after this position. */
  readonly limit?: number | undefined;
  readonly after?: number | undefined;
}

const MAX_CLOSED_LISTED = 100;

function openMatching(moment: Moment, { agent, to }: EscalationFilter): Decided<number[]> {
  const { agents, people } = moment.authority;
  const open = [...moment.activity.escalations.values()].filter(
    (each) =>
      !hasLapsed(each, moment.now) &&
      (agent ?? each.agent) === each.agent &&
      (to === undefined || each.people.includes(to) || each.agents.includes(to)),
  );
  // A misspelt name must not look like an empty inbox.
  const known = [...agents.keys(), ...people.keys()];
  const unknown = present([agent, to]).find((name) => !known.includes(name));
  return unknown === undefined || open.length > 0
    ? E.right(open.map(({ position }) => position))
    : refuse(
        "not_found",
        `There is no agent or person ${quoted(unknown)}.${suggestion(unknown, known)}`,
      );
}

const latestClosed = (log: Log, { agent, to }: EscalationFilter, open: ReadonlySet<number>) =>
  inHistory(log, undefined, async ({ index }) => {
    const sought = [
      [escalationTopic("from", agent)],
      ...(to === undefined ? [] : [[escalationTopic("to", to)]]),
    ];
    return index.read((tables) => {
      const found: number[] = [];
      for (const position of tables.find(sought, { from: 0, to: index.head.position }, false))
        if (!open.has(position) && found.push(position) === MAX_CLOSED_LISTED) break;
      return found;
    });
  });

/** Oldest first. */
export function listEscalations(
  log: Log,
  given: EscalationFilter = {},
): Result<readonly EscalationView[]> {
  const [agent, to] = [given.agent, given.to].map((name) => name?.trim().normalize());
  return pipe(
    query(log, (moment) => openMatching(moment, { agent, to })),
    TE.flatMap((open) =>
      given.all
        ? TE.map((closed: number[]) => [...open, ...closed])(
            latestClosed(log, { agent, to }, new Set(open)),
          )
        : TE.right(open),
    ),
    TE.map((positions) =>
      positions
        .filter((each) => each > (given.after ?? -1))
        .sort((a, b) => a - b)
        .slice(0, given.limit),
    ),
    TE.flatMap(TE.traverseSeqArray((position: number) => lookUp(log, position))),
    TE.map((views) => present(views)),
  );
}
