/**
 * Signing from afar. A statement that arrives may never have been a draft, so it is prepared again
 * by the use case that a local command calls, and stands only if that would sign the same.
 */

import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type * as t from "io-ts";
import { type Codec, isObject, list, scalar, string, struct } from "../../domain/codec.js";
import {
  type EventOf,
  type SignedEvent,
  SignedEvents,
  type Signer,
  Statement,
} from "../../domain/events.js";
import type { Intent } from "../../domain/intent.js";
import { isSame } from "../../domain/objects.js";
import { accepted, type Decided, refuse } from "../../domain/refusal.js";
import { signerOf } from "../../domain/state/admission.js";
import { type Authority, tokenId } from "../../domain/state/authority.js";
import { escalationId } from "../../domain/state/escalation.js";
import { operationId, requestId } from "../../domain/verdict.js";
import { isSignedBy, sha256 } from "../../ledger/crypto.js";
import { parseStored } from "../../ledger/record.js";
import { recordable, STATEMENT_LIFETIME, wordStatement } from "../../ledger/statement.js";
import { answer } from "../escalations/answers.js";
import { answerHash } from "../escalations/escalations.js";
import type { Project } from "../project/project.js";
import { attempt, query, type Result } from "../result.js";
import { approve, reject } from "./approvals.js";
import { recover, resume, revoke, stopEach } from "./control.js";
import { attesting, preparationOf } from "./intents.js";
import { enrolKey, invitation, revokeKey } from "./people.js";
import { resolve, withdraw } from "./settling.js";
import {
  type Act,
  atTheHead,
  type Preparation,
  performSigned,
  type Receipt,
  signingTime,
} from "./signing.js";
import { newToken, revokeToken } from "./tokens.js";

const Nonce = scalar<string>(
  "32 hexadecimal digits",
  (value) => typeof value === "string" && /^[\da-f]{32}$/.test(value),
  { type: "string", pattern: "^[0-9a-f]{32}$" },
);

const attachments = {
  payload: struct({ answer: string, nonce: Nonce }).about("The text of an answer."),
  parts: list(string).about("The JSON of the events that parts_activated names, in pieces."),
};

export const Drafted = struct(
  { summary: list(string).about("What will be signed, in words, a line at a time.") },
  {
    statement: string.about("The exact text to sign. Absent if there is nothing to sign."),
    ...attachments,
    salt: string.about("Of an approval: hashed with the request, to end the statement's id."),
    answer: scalar<object>("an object", isObject, { type: "object" }).about(
      "With nothing to sign: how things stand.",
    ),
  },
);
export type Drafted = t.TypeOf<typeof Drafted>;

export const Submission = struct(
  { statement: string, signature: string.about("Ed25519 over the statement, in base64url.") },
  attachments,
);
export type Submission = t.TypeOf<typeof Submission>;

/** It ends a draft's id, so that the statement tells what its signer was shown. */
export const markOf = ({ shown }: Pick<Act, "shown">): string =>
  shown ? `:${sha256(shown).slice(0, 32)}` : "";

const ID = /^[\w-]{1,64}(:[\da-f]{32})?$/;

/** An invitation's key signs its enrolment and nothing else, and must learn nothing by asking. */
const mayAsk =
  (project: Project, { key }: Signer, { type }: Intent): Result<unknown> =>
  () =>
    project.log.query(({ authority }) => signerOf(authority, { type, key, events: [] }));

export const draftFor = (project: Project, signer: Signer, intent: Intent): Result<Drafted> =>
  pipe(
    mayAsk(project, signer, intent),
    TE.flatMap(() => preparationOf(intent)(project, signer)),
    TE.bindTo("act"),
    TE.bind("now", ({ act }) => signingTime(project, act.draft)),
    TE.flatMap(({ act, now }): Result<Drafted> => {
      const { summary, payload, salt } = act;
      if (act.draft.events.length === 0)
        return query(project.log, (head) => E.right({ summary, answer: act.answer(head) }));
      const wording = { ledger: project.ledger, key: signer.key, now, mark: markOf(act) };
      return TE.right({ ...wordStatement(act.draft, wording), summary, payload, salt });
    }),
  );

/** Another reader could take a repeated key, or stray text, to say something else. */
function parseExactly<A>(codec: Codec<A>, text: string) {
  const value = parseStored(codec, text);
  return value !== undefined && JSON.stringify(value) === text ? value : undefined;
}

/** With the events that its parts hold, if it has any. */
export function readStatement({
  statement: text,
  parts,
}: Omit<Submission, "signature">): Decided<Statement> {
  const statement = parseExactly(Statement, text);
  if (statement === undefined || !ID.test(statement.id) || statement.events.length === 0)
    return refuse(
      "bad_input",
      "The statement is not well formed. It is compact JSON, as a draft gives it.",
    );
  const [first, second] = statement.events;
  const hash = first?.type === "parts_activated" && second === undefined ? first.hash : undefined;
  if (hash === undefined && !parts?.length) return E.right(statement);
  const whole = parts?.join("") ?? "";
  const events = sha256(whole) === hash ? parseExactly(SignedEvents, whole) : undefined;
  return events?.length
    ? E.right({ ...statement, events })
    : refuse("bad_input", "The parts that the statement names are missing or altered.");
}

function authenticate(
  authority: Authority,
  session: Signer,
  statement: Statement,
  given: Submission,
): Decided<void> {
  if (statement.key !== session.key)
    return refuse("forbidden", "The statement must be signed by the key of this session.");
  if (statement.ledger !== authority.ledger)
    return refuse("forbidden", "It was signed for another ledger.");
  if (statement.type === "init" || statement.type === "migrate")
    return refuse("forbidden", `A server takes no ${statement.type}. Run it where the ledger is.`);
  return E.flatMap(signerOf(authority, statement), ({ publicKey }) =>
    isSignedBy(publicKey, given.statement, given.signature)
      ? accepted
      : refuse("forbidden", "Its signature is not that of the person it names."),
  );
}

const refused =
  (code: "bad_input" | "forbidden", message: string): Preparation<object> =>
  () =>
    TE.fromEither(refuse(code, message));

const applying =
  (statement: Statement): Preparation<object> =>
  (project, signer) =>
    TE.flatMap(
      attempt(() => import("../policy/apply.js")),
      ({ applyEvents }) => applyEvents(statement)(project, signer),
    );

/** Its secret stays with the signer, so the receipt has all but that. */
const issuing = ({ agent, label, expires, hash }: EventOf<"token_issued">) =>
  atTheHead((moment, signer) => {
    const options = { agent, label, auditor: agent === undefined, expiresIn: expires - moment.now };
    return pipe(
      newToken(options, hash)(moment, signer),
      E.map(
        ({ draft, summary, answer }): Act => ({
          signer,
          draft,
          summary,
          answer: (head) => ({ ...answer(head), token: undefined }),
        }),
      ),
    );
  });

/** The use case that would have drafted this statement. */
function preparationBehind(statement: Statement, { payload }: Submission): Preparation<object> {
  const event = statement.events[0] as SignedEvent;
  if (statement.type === "apply") return applying(statement);
  switch (event.type) {
    case "approved":
      return approve(requestId(event.request));
    case "rejected":
      return reject(requestId(event.request), event.reason);
    case "resolved":
      return resolve(operationId(event.operation), event);
    case "withdrawal_opened":
    case "withdrawal_closed":
      return withdraw(operationId(event.operation), event);
    case "answered":
      return payload && answerHash(payload) === event.answerHash
        ? answer(escalationId(event.escalation), payload.answer, payload.nonce)
        : refused("bad_input", "The payload is not the answer that was signed.");
    case "revoked":
      return revoke(event.id, event.cause);
    case "stopped": {
      const agents = statement.events.flatMap((each) =>
        each.type === "stopped" ? each.agent : [],
      );
      return stopEach([...new Set(agents)], event.cause);
    }
    case "resumed":
      return resume(event.agent, event.cause);
    case "recovered":
      return recover(event.cause, event);
    case "attested":
      // A person may choose any period for unused grants, and the shortest lists them all.
      return attesting(event.item, event.note, 1);
    case "invited":
      return atTheHead((moment, signer) =>
        invitation(moment, signer, {
          ...event,
          recover: event.kind === "recovery",
          expiresIn: event.expires - moment.now,
        }),
      );
    case "key_enrolled":
      return enrolKey(event.publicKey);
    case "key_revoked":
      return revokeKey(event.key, event.cause);
    case "token_issued":
      return issuing(event);
    case "token_revoked":
      return revokeToken(tokenId(event.token), event.cause);
    default:
      return refused("forbidden", `These events do not make a "${statement.type}" statement.`);
  }
}

/** These count from the moment of drafting, which may be as long ago as a draft lasts. */
const INSTANTS = ["expires", "readbackBy", "at"];

function isAsDrafted(signed: Readonly<Record<string, unknown>>, fresh: typeof signed): boolean {
  const earlier = INSTANTS.filter((name) => {
    const age = (fresh[name] as number) - (signed[name] as number);
    return age >= 0 && age <= STATEMENT_LIFETIME;
  }).map((name) => [name, signed[name]]);
  return isSame(signed, { ...fresh, ...Object.fromEntries(earlier) });
}

function checkAgainst(act: Act, { type, basis, id, events }: Statement): Decided<void> {
  const fresh = act.draft;
  if (type !== fresh.type)
    return refuse("forbidden", `These events do not make a "${type}" statement.`);
  // A revocation that another has made first is done, and must not fail.
  if (fresh.events.length === 0) return accepted;
  if (basis !== fresh.basis || (id.includes(":") && !id.endsWith(markOf(act)))) {
    return refuse(
      "conflict",
      "The ledger has changed since this was prepared, so nothing was recorded. Look again.",
    );
  }
  const isSame =
    events === fresh.events ||
    (events.length === fresh.events.length &&
      events.every((event, index) => isAsDrafted(event, fresh.events[index] as SignedEvent)));
  return isSame
    ? accepted
    : refuse(
        "conflict",
        `This is not the ${type} that would be drafted now, so nothing was recorded. Draft it again.`,
      );
}

/** `signer` is whoever the session says. */
export const submit = (project: Project, signer: Signer, given: Submission): Result<Receipt> =>
  pipe(
    TE.fromEither(readStatement(given)),
    TE.tap(
      (statement) => () =>
        project.log.query(({ authority }) => authenticate(authority, signer, statement, given)),
    ),
    TE.flatMap((statement) =>
      pipe(
        preparationBehind(statement, given)(project, signer),
        TE.tapEither((act) => checkAgainst(act, statement)),
      ),
    ),
    TE.flatMap((act) => performSigned(project, act, TE.right(recordable(given, given.signature)))),
  );
