/** Every signed use case is an act: prepared and shown first, then signed and recorded. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import {
  type Draft,
  type RecordEvent,
  type SignedEvent,
  SignedEvents,
  type Signer,
  type StatementType,
} from "../../domain/events.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import { admit, basisOf } from "../../domain/state/admission.js";
import type { Authority } from "../../domain/state/authority.js";
import { visible } from "../../domain/text.js";
import type { SigningKey } from "../../ledger/crypto.js";
import { personActor, SYSTEM_ACTOR } from "../../ledger/record.js";
import { type SignedStatement, signStatement } from "../../ledger/statement.js";
import type { Finding } from "../../projections/drift/finding.js";
import type { Change } from "../../projections/plan/plan.js";
import type { AnswerPayload } from "../escalations/escalations.js";
import type { FileReport } from "../files/instruction-files.js";
import { syncAfterChange } from "../files/sync-after-change.js";
import type { Project } from "../project/project.js";
import { attempt, commit, query, type Result } from "../result.js";
import { chooseKey, type KeyFile } from "./keyring.js";

export interface Act<A extends object = object> {
  readonly signer: Signer;
  /** Without events there is nothing to sign. */
  readonly draft: Draft;
  /** What will be signed, in words that are safe for a terminal. */
  readonly summary: readonly string[];
  /** Kept beside the record, where it can be erased. The statement holds its hash. */
  readonly payload?: Required<AnswerPayload>;
  /** What the signer is shown that must still be so, and that the basis does not pin. */
  readonly shown?: string;
  /** Part of `shown`, and kept out of the chain, so that its hash gives no payload away. */
  readonly salt?: string;
  /** Adds the unsigned events that belong in the same record. */
  readonly surround?: (moment: Moment, statement: RecordEvent) => Decided<readonly RecordEvent[]>;
  /** What the caller is told, given the head just before the record. */
  readonly answer: (moment: Moment) => A;
  /** Work that follows once the statement stands, and may add to the answer. It cannot fail. */
  afterwards?(answer: A): Promise<A>;
}

/** A cause is signed, so its signer is shown all of it. */
export const because = (cause: string | undefined) => (cause ? [`Cause: ${visible(cause)}`] : []);

export type Preparation<A extends object> = (project: Project, signer: Signer) => Result<Act<A>>;

/** A preparation that needs nothing but the head. */
export type Drafting<A extends object> = (moment: Moment, signer: Signer) => Decided<Act<A>>;

export const atTheHead =
  <A extends object>(drafting: Drafting<A>): Preparation<A> =>
  ({ log }, signer) =>
    query(log, (moment) => drafting(moment, signer));

export interface Receipt {
  /** The record that holds the statement; absent if there was nothing to sign. */
  readonly position?: number;
  readonly by: string;
  /** The instruction files, where they were brought up to date. */
  readonly files?: readonly FileReport[];
  /** After `apply` and `revoke`: the hand-written sentences that they have just made false. */
  readonly falsified?: readonly Finding[];
  /** How many instruction files were not searched for those, for their size or a fault. */
  readonly unchecked?: number;
}

/** Pins the events to the present, and refuses now what the ledger would refuse once signed. */
export function draft(
  moment: Moment,
  signer: Signer,
  type: StatementType,
  events: readonly SignedEvent[],
): Decided<Draft> {
  const drafted = { type, basis: basisOf(moment, type, events[0]), events };
  if (events.length === 0) return E.right(drafted);
  if (!SignedEvents.is(events)) return refuse("bad_input", `This ${type} is not well formed.`);
  return E.as(admit(moment, signer, drafted), drafted);
}

/** Works on a head that went back too, since `recover` must be signed there. */
export const keyFor =
  ({ log }: Project, person: string | undefined): Result<KeyFile> =>
  () =>
    log.query(({ authority }) => chooseKey(log.folder, authority, person?.normalize()));

/** These change what the prose says. */
export const REWRITES_FILES: readonly StatementType[] = [
  "apply",
  "revoke",
  "stop",
  "resume",
  "recover",
  "resolve",
];

/** Called only if there is something to sign. */
export type KeySource = () => SigningKey | Promise<SigningKey>;

/** A stop must work while the clock is behind the ledger, so expiry counts from the ledger's time. */
export const signingTime =
  ({ log }: Project, { type }: Draft): Result<number> =>
  () =>
    log.query(({ now, clock }) => E.right(type === "recover" ? clock : now));

function record<A extends object>(
  { log }: Project,
  act: Act<A>,
  statement: Result<SignedStatement>,
): Result<A & Receipt> {
  const { signer, surround, payload } = act;
  const by = signer.person;
  if (act.draft.events.length === 0) {
    return commit(log, (present) => E.right({ result: { ...act.answer(present), by } }));
  }
  const recovers = act.draft.type === "recover";
  const stage = (part: RecordEvent) =>
    commit(log, () =>
      E.right({ result: undefined, record: { actor: SYSTEM_ACTOR, events: [part] } }),
    );
  const activate = (signed: RecordEvent) =>
    commit(log, (present) =>
      pipe(
        surround?.(present, signed) ?? E.right([signed]),
        E.map((events) => ({
          result: { ...act.answer(present), position: present.position, by },
          record: { actor: personActor(by), events, recovers, payload },
        })),
      ),
    );
  return pipe(
    statement,
    TE.tap(({ parts }) => TE.traverseArray(stage)(parts)),
    TE.flatMap(({ signed }) => activate(signed)),
  );
}

/** Authority commits first: a file that cannot be written is reported, and undoes nothing. */
export function performSigned<A extends object>(
  project: Project,
  act: Act<A>,
  statement: Result<SignedStatement>,
): Result<A & Receipt> {
  const { type } = act.draft;
  let before: Authority;
  const answer = (moment: Moment) => {
    before = moment.authority;
    return act.answer(moment);
  };
  const adding = (more: (receipt: A & Receipt) => Promise<object | undefined> | undefined) =>
    TE.flatMapTask((receipt: A & Receipt) => async () => ({
      ...receipt,
      ...(await more(receipt)),
    }));
  return pipe(
    record(project, { ...act, answer }, statement),
    adding((receipt) => act.afterwards?.(receipt)),
    adding(async () =>
      REWRITES_FILES.includes(type) ? { files: await syncAfterChange(project) } : {},
    ),
    adding(async (receipt: Receipt & { readonly changes?: readonly Change[] }) => {
      if (type !== "apply" && type !== "revoke") return {};
      if (!receipt.changes?.length) return { falsified: [] };
      const { falsifiedSince } = await import("../drift/falsified.js");
      return falsifiedSince(project, before, receipt.changes);
    }),
  );
}

/** Signs with a key on this machine. */
export const perform = <A extends object>(
  project: Project,
  act: Act<A>,
  key: KeySource,
): Result<A & Receipt> =>
  performSigned(
    project,
    act,
    pipe(
      TE.Do,
      TE.bind("unlocked", () => attempt(key)),
      TE.bind("now", () => signingTime(project, act.draft)),
      TE.map(({ unlocked, now }) => signStatement(act.draft, project.ledger, unlocked, now)),
    ),
  );
