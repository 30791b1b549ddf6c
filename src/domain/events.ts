/** Every event of format 1. Each carries its results, so folding never consults the gate. */
import type * as t from "io-ts";
import {
  boolean,
  decimal,
  dictionary,
  integer,
  list,
  oneOf,
  scalar,
  string,
  struct,
  tagged,
} from "./codec.js";
import { Action, Agent, Category, Mandate, Person, Risk, Settings } from "./policy/policy.js";
import { DAY, Id, Literal, Text } from "./policy/values.js";
import { Outcome, Reason, Status, Verdict } from "./verdict.js";

/** Raised whenever the gate could decide a recorded operation differently. */
export const GATE_VERSION = 1;

/** Events that count only inside a statement that a person signed. */
export const SignedEvent = tagged({
  ledger_created: [{ ledger: string, digestKey: string }],
  settings_set: [{ settings: Settings }],
  person_set: [{ id: Id, person: Person }],
  person_removed: [{ id: Id }],
  action_set: [{ id: Id, action: Action }],
  action_removed: [{ id: Id }],
  agent_set: [{ id: Id, agent: Agent }],
  agent_removed: [{ id: Id }],
  mandate_set: [{ id: Id, mandate: Mandate }],
  mandate_removed: [{ id: Id }],
  revoked: [{ id: string }, { cause: Text }],
  regranted: [{ id: string }],
  // An agent of "*" is every agent.
  stopped: [{ agent: string }, { cause: Text }],
  resumed: [{ agent: string, cause: Text, mandates: list(Id) }],
  invited: [
    {
      person: Id,
      publicKey: string,
      expires: integer,
      kind: oneOf("invitation", "device", "recovery"),
    },
  ],
  key_enrolled: [{ person: Id, publicKey: string }],
  key_revoked: [{ key: string }, { cause: Text }],
  // Without an agent, it is an auditor's.
  token_issued: [
    { hash: string, expires: integer },
    { agent: Id, label: Text },
  ],
  token_revoked: [{ token: integer }, { cause: Text }],
  recovered: [{ cause: Text, restored: boolean, at: integer }],
  // A migration: the last record of the old store, and the next one in the new. Never a password.
  ledger_closed: [{ to: string }],
  ledger_opened: [{ store: string }],
  approved: [{ request: integer, expires: integer }],
  rejected: [{ request: integer }, { reason: Text }],
  resolved: [
    { operation: integer, status: oneOf("succeeded", "failed") },
    { noEffect: boolean, cause: Text, readbackBy: integer },
  ],
  withdrawal_opened: [{ operation: integer, agent: Id, owner: Id, cause: Text }],
  withdrawal_closed: [{ operation: integer, check: Text }, { unrecalled: Text }],
  attested: [{ item: Text, note: Text }, { agent: Id }],
  // The answer itself is the record's payload.
  answered: [{ escalation: integer, answerHash: string }],
  // Stands for the events in the `statement_part` records before it.
  parts_activated: [{ hash: string }],
});
export type SignedEvent = t.TypeOf<typeof SignedEvent>;

const RecordedValue = scalar<string | number | boolean | readonly string[]>(
  "a recorded argument",
  (value) => Literal.is(value) || (Array.isArray(value) && value.every(string.is)),
  {},
);

const effectOptions = { resource: string, args: dictionary(string, RecordedValue), grant: string };

/** An effect that was refused, or awaits approval. `asks` marks those that need it. */
export const RecordedEffect = struct({ action: string }, { ...effectOptions, asks: boolean });
export type RecordedEffect = t.TypeOf<typeof RecordedEffect>;

export const StartedEffect = struct(
  { action: string, grant: string, risk: Risk },
  {
    resource: string,
    args: effectOptions.args,
    // Only where the call has several effects; a lone effect has the call's digest.
    digest: string,
    repeatable: boolean,
    amounts: dictionary(string, decimal),
    // It also counts towards a per-run budget.
    perRun: boolean,
    // Only with `inHost`: this is what the host's prompt is for.
    asks: boolean,
  },
);
export type StartedEffect = t.TypeOf<typeof StartedEffect>;

const callFields = { gate: integer, agent: string };
const callOptions = { key: string, run: string, requestedBy: string };

/** An operation as it stands. */
export const OperationState = struct(
  {
    position: integer,
    time: integer,
    agent: string,
    digest: string,
    effects: list(StartedEffect),
    leaseEnds: integer,
  },
  {
    key: string,
    run: string,
    status: Status,
    outcome: Outcome,
    /** The record whose payload holds the result. */
    finishedIn: integer,
    noEffect: boolean,
    resolved: boolean,
    readbackBy: integer,
    /** A reopened operation stays this long, so that a second late report finds it. */
    keptUntil: integer,
    /** It has counted as a failure, whatever it was found to be since. */
    hasFailed: boolean,
    inHost: boolean,
    elsewhere: boolean,
  },
);
export type OperationState = t.TypeOf<typeof OperationState>;

export const Periods = struct({
  timezone: string,
  hour: integer,
  day: integer,
  week: integer,
  month: integer,
});
export type Periods = t.TypeOf<typeof Periods>;

export const Tally = struct({ count: integer }, { sums: dictionary(string, decimal) });
export type Tally = t.TypeOf<typeof Tally>;

/** Events as they stand in a record. None of these can widen Authority. */
export const RecordEvent = tagged({
  signed: [{ statement: string, signature: string }],
  statement_part: [{ hash: string, index: integer, text: string }],
  operation_started: [
    {
      ...callFields,
      digest: string,
      effects: list(StartedEffect),
      reason: Reason,
      leaseEnds: integer,
    },
    // `inHost`: the host is to ask its user. Only a later report shows that they agreed.
    // `elsewhere`: it came to a server, from an agent that was not known to work in its folder.
    { ...callOptions, request: integer, inHost: boolean, elsewhere: boolean },
  ],
  operation_refused: [
    { ...callFields, effects: list(RecordedEffect), verdict: Verdict, reason: Reason },
    // `observed`: the agent was under `mode: observe`, so its tool ran all the same.
    { ...callOptions, digest: string, request: integer, operation: integer, observed: boolean },
  ],
  approval_requested: [
    { ...callFields, digest: string, effects: list(RecordedEffect), expires: integer },
    // `shown`: the keyed digest of what approvers see, where part of that is a payload.
    { ...callOptions, shown: string },
  ],
  lease_renewed: [{ operation: integer, leaseEnds: integer }],
  // `inHost`: it ran, so it was approved, unsigned, in the host's prompt.
  operation_finished: [
    { operation: integer, status: Status },
    { noEffect: boolean, readbackBy: integer, inHost: boolean },
  ],
  operation_reopened: [{ state: OperationState }],
  // `provisional`: the system may be lagging, so it will be read again.
  // `found`: keyed digests of the objects that the operation's result located.
  read_back: [
    { operation: integer, outcome: Outcome },
    { provisional: boolean, found: list(string) },
  ],
  mandate_suspended: [{ mandate: string, after: oneOf("mismatched", "failed"), count: integer }],
  period_began: [{ periods: Periods }],
  run_spent: [{ mandate: string, action: string, run: string, tally: Tally }],
  identity_written: [
    { agent: string, file: string, textHash: string, fileHash: string, authority: integer },
  ],
  identity_removed: [{ agent: string, file: string }],
  // `people` and `agents` are those it went to. The question is the record's payload.
  escalated: [
    {
      agent: Id,
      route: oneOf("yours", "prohibited", "approval", "category", "domain", "owner"),
      people: list(Id),
      agents: list(Id),
      digest: string,
    },
    { action: Id, domain: Id, category: Category },
  ],
  agent_answered: [{ escalation: integer, agent: Id }],
  payloads_erased: [{ count: integer, through: integer }],
  // These four only say what a job saw. No decision depends on them.
  request_lapsed: [{ request: integer, at: integer }],
  lease_lapsed: [{ operation: integer, at: integer }],
  mandate_ending: [{ mandate: Id, agent: Id, ends: integer }],
  // The digest tells one set of findings from another, without their text.
  drift_changed: [{ contradictions: integer, warnings: integer, digest: string }],
  // A restore: the record after the backup's last, and the last of the log that it replaces.
  ledger_restored: [{ from: string }],
  ledger_replaced: [{ by: string }],
});
export type RecordEvent = t.TypeOf<typeof RecordEvent>;

/** What projections fold: a record's events, with each statement replaced by those inside it. */
export type Event = SignedEvent | Exclude<RecordEvent, { type: "signed" }>;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

export const StatementType = oneOf(
  "init",
  "apply",
  "revoke",
  "stop",
  "resume",
  "invite",
  "enrol",
  "revoke_key",
  "issue_token",
  "revoke_token",
  "recover",
  "migrate",
  "approve",
  "reject",
  "resolve",
  "withdraw",
  "attest",
  "answer",
);
export type StatementType = t.TypeOf<typeof StatementType>;

export const SignedEvents = list(SignedEvent);

/** The fold remembers a statement's id until it expires, so that must not be far off. */
export const MAX_STATEMENT_LIFETIME = DAY;

export const Statement = struct(
  {
    type: StatementType,
    ledger: string,
    id: string,
    key: string,
    expires: integer,
    events: SignedEvents,
  },
  { basis: string },
);
export type Statement = t.TypeOf<typeof Statement>;

/** What a person is about to sign. */
export type Draft = Pick<Statement, "type" | "basis" | "events">;

export interface Signer {
  readonly person: string;
  /** The key's fingerprint. */
  readonly key: string;
}

/** Where and when an event was recorded, and who signed it. */
export interface Stamp {
  readonly position: number;
  readonly time: number;
  readonly signer?: Signer | undefined;
}
