/** What still needs a person. A channel that is new, or far behind, is told only of that. */
import * as E from "fp-ts/lib/Either.js";
import type { Moment } from "../../domain/state/activity.js";
import { escalationId, hasLapsed } from "../../domain/state/escalation.js";
import { isInDoubt } from "../../domain/state/execution.js";
import { requestStatus } from "../../domain/state/request.js";
import { operationId, requestId } from "../../domain/verdict.js";
import type { Log } from "../../ledger/log.js";
import { suspendedAttention } from "../../projections/outcomes/attention.js";
import { outlineUpTo } from "../oversight/report-outline.js";
import { query, unwrap } from "../result.js";
import type { Notice } from "./notices.js";

/** Its type and subject, and a position that its record cannot lie before. */
type Matter = [name: string, since: number];

export const matterOf = ({ type, subject }: Pick<Notice, "type" | "subject">) =>
  `${type} ${subject}`;

const matter = (type: Notice["type"], subject: string, since = 0): Matter => [
  matterOf({ type, subject }),
  since,
];

const openIn = ({ authority, activity, now }: Moment): Matter[] => [
  ...[...activity.requests.values()]
    .filter((request) => requestStatus(authority, request, now) === "pending")
    .map(({ position }) => matter("request.opened", requestId(position), position)),
  ...[...activity.escalations.values()]
    .filter((escalation) => !hasLapsed(escalation, now))
    .map(({ position }) => matter("escalation.opened", escalationId(position), position)),
  ...[...activity.operations.values()]
    .filter((state) => isInDoubt(state, now) && state.status !== "failed")
    .map(({ position }) => matter("operation.unknown", operationId(position), position)),
  ...suspendedAttention(authority, now).map(({ mandate }) =>
    matter("mandate.suspended", mandate, authority.suspended.get(mandate)?.position),
  ),
  ...[...activity.endings]
    .filter(([id, { ends }]) => now < ends && ends === authority.mandates.get(id)?.ends)
    .filter(([id]) => !authority.revoked.has(id))
    .map(([id, { position }]) => matter("mandate.ending", id, position)),
];

async function readMatters(log: Log): Promise<Map<string, number>> {
  const { open, end } = await unwrap(
    query(log, (moment) => E.right({ open: openIn(moment), end: moment.position })),
  );
  // The gate has closed a mismatch, so only the report's outline knows that nobody has seen to it.
  const [{ doubts }] = await outlineUpTo(log, end);
  const mismatches = [...doubts.open.values()]
    .filter(({ outcome }) => outcome === "mismatched")
    .map(({ operation }) => matter("operation.mismatched", operationId(operation), operation));
  return new Map([...open, ...mismatches]);
}

const readings = new WeakMap<Log, Promise<unknown>>();

/** Channels take turns, so that only the first reads the whole log into the cache. */
export function openMatters(log: Log): Promise<Map<string, number>> {
  const reading = Promise.allSettled([readings.get(log)]).then(() => readMatters(log));
  readings.set(log, reading);
  return reading;
}
