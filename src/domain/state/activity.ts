/** What agents are doing. It changes with every call, and holds only what is still open. */

import type { Event, EventOf, OperationState, Periods, Stamp, Tally } from "../events.js";
import { mandateOf } from "../policy/policy.js";
import { HOUR, MINUTE } from "../policy/values.js";
import type { Authority } from "./authority.js";
import { type Escalation, hasLapsed, settles } from "./escalation.js";
import { Journal, JournaledMap, type Shelf, ShelvedMap } from "./journal.js";
import { evolveLapses, sweepLapses } from "./lapses.js";
import {
  blocksRepeat,
  isOpen,
  isRefunded,
  mandatesOf,
  type Progress,
  progressed,
  type Strike,
  startedState,
  strikeOf,
} from "./operation.js";
import { closesAt, type Request } from "./request.js";
import { type Account, accountName, refund, spend } from "./spending.js";

export type KeyUse = Pick<
  OperationState,
  "position" | "digest" | "status" | "outcome" | "finishedIn"
>;

export interface Withdrawal extends Omit<EventOf<"withdrawal_opened">, "type"> {
  readonly time: number;
}

export type WrittenIdentity = Omit<EventOf<"identity_written">, "type">;

/** Used keys, objects found and per-run spending never close, so older ones are kept on disk. */
export type Archived = KeyUse | Tally;
export type Archive = (name: string) => Archived | undefined;

export const keyName = (agent: string, key: string): string => `key ${agent} ${key}`;
export const runName = (mandate: string, action: string, run: string): string =>
  `run ${mandate} ${action} ${run}`;
export const foundName = (mark: string): string => `found ${mark}`;
export const fileName = (agent: string, file: string): string => `${agent} ${file}`;
const requestName = (agent: string, digest: string): string => `${agent} ${digest}`;

export class Activity {
  readonly journal = new Journal();
  /** By position, as are requests, withdrawals and escalations. */
  readonly operations = this.map<number, OperationState>();
  readonly requests = this.map<number, Request>();
  /** Those operations that have read back wrong, and await their last reading. */
  readonly mismatches = this.map<number, OperationState>();
  readonly withdrawals = this.map<number, Withdrawal>();
  readonly escalations = this.map<number, Escalation>();
  readonly accounts: ShelvedMap<string, Account>;
  readonly strikes = this.map<string, Readonly<Partial<Record<Strike, number>>>>();
  readonly files = this.map<string, WrittenIdentity>();
  /** Ids of statements that have been used, until they would have expired. */
  readonly statements = this.map<string, number>();
  readonly parts = this.map<string, { readonly time: number; readonly texts: readonly string[] }>();
  /** When each request lapses, until it is used or rejected, or its lapse is recorded. */
  readonly deadlines = this.map<number, number>();
  /** What jobs have recorded: the ends of leases and of mandates, and the digest of the drift. */
  readonly lapsedLeases = this.map<number, number>();
  readonly endings = this.map<string, { readonly ends: number; readonly position: number }>();
  readonly noted = this.map<string, string>();
  /** What the archive does not hold yet. */
  readonly unarchived = this.map<string, Archived>();
  periods: Periods = { timezone: "UTC", hour: 0, day: 0, week: 0, month: 0 };
  swept: Pick<Stamp, "position" | "time"> = { position: 0, time: 0 };

  private readonly operationsByDigest = this.map<string, number>();
  private readonly requestsByDigest = this.map<string, number>();

  constructor(
    private readonly archive: Archive = () => undefined,
    accounts?: Shelf<string, Account>,
  ) {
    this.accounts = new ShelvedMap(this.journal, accounts);
  }

  private map<K, V>(): JournaledMap<K, V> {
    return new JournaledMap(this.journal);
  }

  archived<A extends Archived>(name: string): A | undefined {
    return (this.unarchived.get(name) ?? this.archive(name)) as A | undefined;
  }

  /** The unsettled operation that this effect would repeat. */
  operationWith(digest: string): OperationState | undefined {
    const position = this.operationsByDigest.get(digest);
    return position === undefined ? undefined : this.operations.get(position);
  }

  requestFor(agent: string, digest: string): Request | undefined {
    if (this.requests.size === 0) return undefined;
    const position = this.requestsByDigest.get(requestName(agent, digest));
    return position === undefined ? undefined : this.requests.get(position);
  }

  keepOperation(operation: OperationState): void {
    this.operations.set(operation.position, operation);
    this.indexOperation(operation);
  }

  dropOperation(operation: OperationState): void {
    this.operations.delete(operation.position);
    this.indexOperation(operation);
  }

  private indexOperation(operation: OperationState): void {
    const { position, outcome, readbackBy } = operation;
    if (outcome === "mismatched" && readbackBy !== undefined)
      this.mismatches.set(position, operation);
    else if (this.mismatches.size > 0) this.mismatches.delete(position);
    const index = this.operationsByDigest;
    for (const effect of operation.effects) {
      if (effect.repeatable) continue;
      const digest = effect.digest ?? operation.digest;
      if (blocksRepeat(operation, effect)) index.set(digest, position);
      else if (index.get(digest) === position) index.delete(digest);
    }
  }

  /** A new request replaces a lapsed one for the same operation. */
  keepRequest(request: Request): void {
    const name = requestName(request.agent, request.digest);
    const earlier = this.requestsByDigest.get(name);
    if (earlier !== undefined) this.requests.delete(earlier);
    this.requests.set(request.position, request);
    this.requestsByDigest.set(name, request.position);
  }

  dropRequest(position: number): void {
    const request = this.requests.get(position);
    if (request === undefined) return;
    this.requests.delete(position);
    this.requestsByDigest.delete(requestName(request.agent, request.digest));
  }
}

/** Both states at the head of the ledger, as a command sees them. */
export interface Moment {
  readonly authority: Authority;
  readonly activity: Activity;
  readonly now: number;
  /** Where the next record will stand. */
  readonly position: number;
  /** The hash of the last record. */
  readonly head: string;
}

function putOperation(activity: Activity, operation: OperationState, time: number): void {
  if (isOpen(operation, time)) activity.keepOperation(operation);
  else activity.dropOperation(operation);
  const { agent, key, position, digest, status, outcome, finishedIn } = operation;
  if (key === undefined) return;
  activity.unarchived.set(keyName(agent, key), { position, digest, status, outcome, finishedIn });
}

/** It was used or made void, so it never lapses. */
function withdrawRequest(activity: Activity, position: number): void {
  activity.dropRequest(position);
  activity.deadlines.delete(position);
}

function start(activity: Activity, event: EventOf<"operation_started">, stamp: Stamp): void {
  const { accounts } = activity;
  for (const { grant, action, amounts } of event.effects) {
    const name = accountName(mandateOf(grant), action);
    accounts.set(name, spend(accounts.get(name), amounts, stamp, activity.periods));
  }
  if (event.request !== undefined) withdrawRequest(activity, event.request);
  putOperation(activity, startedState(event, stamp), stamp.time);
}

function progress(activity: Activity, event: Progress, stamp: Stamp): void {
  const { accounts, strikes } = activity;
  const before = activity.operations.get(event.operation);
  if (before === undefined) return;
  const after = progressed(before, event, stamp);
  putOperation(activity, after, stamp.time);
  for (const mark of (event.type === "read_back" && event.found) || [])
    activity.unarchived.set(foundName(mark), { position: after.position, digest: after.digest });
  if (isRefunded(before, after)) {
    for (const { grant, action, amounts } of before.effects) {
      const name = accountName(mandateOf(grant), action);
      const account = accounts.get(name);
      if (account) accounts.set(name, refund(account, amounts, before.position));
    }
  }
  const strike = strikeOf(before, after);
  if (strike === undefined) return;
  for (const mandate of mandatesOf(after)) {
    const counts = strikes.get(mandate);
    strikes.set(mandate, { ...counts, [strike]: (counts?.[strike] ?? 0) + 1 });
  }
}

function answer(activity: Activity, event: EventOf<"approved" | "rejected">, stamp: Stamp): void {
  const request = activity.requests.get(event.request);
  const { signer, time } = stamp;
  if (request === undefined || signer === undefined) return;
  const { person } = signer;
  const others = request.approvals.filter((approval) => approval.person !== person);
  activity.keepRequest(
    event.type === "approved"
      ? { ...request, approvals: [...others, { ...signer, time, expires: event.expires }] }
      : { ...request, rejection: { person, reason: event.reason } },
  );
}

/** Approvals may have been used in history that is lost, or timed by a wrong clock. */
function recover(activity: Activity, { position, time }: Stamp): void {
  for (const request of activity.requests.values()) {
    if (!request.rejection) withdrawRequest(activity, request.position);
  }
  for (const each of activity.escalations.values()) {
    if (each.time > time) activity.escalations.delete(each.position);
  }
  for (const [name, account] of activity.accounts) {
    if (account.last > time) activity.accounts.set(name, { ...account, last: time });
  }
  activity.swept = { position, time };
}

function stage(activity: Activity, { hash, index, text }: EventOf<"statement_part">, time: number) {
  const texts = activity.parts.get(hash)?.texts ?? [];
  if (index >= 0 && index <= texts.length) {
    activity.parts.set(hash, { time, texts: texts.toSpliced(index, 1, text) });
  }
}

const fieldsOf = <E extends Event>({ type: _, ...fields }: E) => fields;

export function evolveActivity(activity: Activity, event: Event, stamp: Stamp): void {
  const { position, time } = stamp;
  switch (event.type) {
    case "operation_started":
      start(activity, event, stamp);
      break;
    case "lease_renewed":
    case "operation_finished":
    case "resolved":
    case "read_back":
      progress(activity, event, stamp);
      break;
    case "operation_reopened":
      activity.keepOperation(event.state);
      break;
    case "approval_requested":
      activity.keepRequest({ ...fieldsOf(event), position, time, approvals: [] });
      break;
    case "approved":
    case "rejected":
      answer(activity, event, stamp);
      break;
    case "escalated":
      if (event.route !== "yours")
        activity.escalations.set(position, { ...fieldsOf(event), position, time });
      break;
    case "answered":
    case "agent_answered": {
      const open = activity.escalations.get(event.escalation);
      if (open && settles(event, open)) activity.escalations.delete(open.position);
      break;
    }
    case "period_began":
      activity.periods = event.periods;
      break;
    case "run_spent":
      activity.unarchived.set(runName(event.mandate, event.action, event.run), event.tally);
      break;
    case "resumed":
      for (const mandate of event.mandates) activity.strikes.delete(mandate);
      break;
    case "withdrawal_opened":
      activity.withdrawals.set(event.operation, { ...fieldsOf(event), time });
      break;
    case "withdrawal_closed":
      activity.withdrawals.delete(event.operation);
      break;
    case "identity_written":
      activity.files.set(fileName(event.agent, event.file), fieldsOf(event));
      break;
    case "identity_removed":
      activity.files.delete(fileName(event.agent, event.file));
      break;
    case "statement_part":
      stage(activity, event, time);
      break;
    case "recovered":
      recover(activity, stamp);
      break;
  }
  evolveLapses(activity, event, position);
}

/**
 * Lets go of what time alone has closed. No decision depends on it, and it waits for enough
 * records to pay for the walk, so folding stays linear however much is open.
 */
export function sweep(activity: Activity, { position, time }: Stamp): void {
  const { swept, operations, requests, escalations, statements, parts, deadlines } = activity;
  if (time < swept.time + MINUTE) return;
  const open =
    operations.size + requests.size + escalations.size + statements.size + deadlines.size;
  // After an hour of quiet, a burst that has closed should not wait for another to be let go.
  if (position < swept.position + open / (time < swept.time + HOUR ? 4 : 256)) return;
  for (const each of operations.values()) if (!isOpen(each, time)) activity.dropOperation(each);
  for (const each of requests.values())
    if (closesAt(each) <= time) activity.dropRequest(each.position);
  for (const [id, each] of escalations) if (hasLapsed(each, time)) escalations.delete(id);
  for (const [id, expires] of statements) if (expires < time) statements.delete(id);
  for (const [hash, staged] of parts) if (staged.time + HOUR < time) parts.delete(hash);
  sweepLapses(activity, time);
  activity.swept = { position, time };
}
