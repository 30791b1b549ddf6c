/** Asking the gate. Whatever goes wrong with the ledger, the answer is a block. */
import * as E from "fp-ts/lib/Either.js";
import { formatInstant } from "../../domain/calendar.js";
import { decideAuthorize, decideCheck } from "../../domain/gate/authorize.js";
import type { HostedCall } from "../../domain/gate/call.js";
import { ledgerFault, undecided } from "../../domain/gate/notices.js";
import type { Ruling } from "../../domain/gate/ruling.js";
import { readInput } from "../../domain/input.js";
import { MINUTE, SECOND } from "../../domain/policy/values.js";
import { accepted, type Decided, orThrow, refuse } from "../../domain/refusal.js";
import { requestStatus } from "../../domain/state/request.js";
import { activeToken } from "../../domain/state/token.js";
import { type Decision, positionOf } from "../../domain/verdict.js";
import type { Present, Proposal } from "../../ledger/batch.js";
import type { Log } from "../../ledger/log.js";
import { agentActor } from "../../ledger/record.js";
import { Wait } from "./milliseconds.js";

const CLOCK_TOLERANCE = 5 * MINUTE;

export const clockFault = ({ now, clock }: Present): string | undefined =>
  now - clock > CLOCK_TOLERANCE
    ? `This machine's clock reads ${formatInstant(clock)}, behind the ledger's last record at ${formatInstant(now)}. Correct the clock or, if the ledger's time is the wrong one, have an admin run grantbook recover --cause TEXT.`
    : undefined;

export const gateFault = (present: Present): string | undefined =>
  present.rollback ?? clockFault(present);

/** Each request disturbs a person, so one token must not pile them up. */
const MAX_PENDING = 100;

function checkRoom({ authority, activity, now }: Present, agent: string): Decided<void> {
  let pending = 0;
  for (const request of activity.requests.values()) {
    if (request.agent === agent && requestStatus(authority, request, now) === "pending") pending++;
  }
  return pending < MAX_PENDING
    ? accepted
    : refuse(
        "overloaded",
        `${agent} already has ${MAX_PENDING} requests that await a decision. Wait until some are decided.`,
      );
}

function checkToken(present: Present, agent: string, token: string, { events }: Ruling) {
  const held = activeToken(present.authority, token, present.now);
  if (E.isLeft(held)) return held;
  return events[0]?.type === "approval_requested" ? checkRoom(present, agent) : accepted;
}

function propose(
  present: Present,
  call: HostedCall,
  decide: typeof decideAuthorize,
): Decided<Proposal<Ruling>> {
  const fault = gateFault(present);
  if (fault !== undefined) return refuse("ledger_fault", fault);
  const ruling = decide(present, call, present.digest);
  const admitted =
    call.token === undefined ? accepted : checkToken(present, call.agent, call.token, ruling);
  if (E.isLeft(admitted)) return admitted;
  const { events, payload } = ruling;
  return E.right({ result: ruling, record: { actor: agentActor(call.agent), events, payload } });
}

/** A repeated key returns what was recorded, until that is erased. */
async function withResult(log: Log, decision: Decision, position: number): Promise<Decision> {
  const entry = await log.entry(position).catch(() => undefined);
  const payload = entry && (await log.payload<{ result?: unknown }>(entry).catch(() => undefined));
  if (payload?.result === undefined || decision.recorded === undefined) return decision;
  return { ...decision, recorded: { ...decision.recorded, result: payload.result } };
}

function decisionOf(log: Log, answer: Decided<Ruling>): Decision | Promise<Decision> {
  if (E.isLeft(answer)) {
    const { code, message } = answer.left;
    // These are about the caller, and the server answers them with a status of their own.
    return code === "unauthenticated" || code === "overloaded"
      ? orThrow(answer)
      : ledgerFault(message);
  }
  const { decision, resultIn } = answer.right;
  return resultIn === undefined ? decision : withResult(log, decision, resultIn);
}

export async function check(log: Log, call: HostedCall): Promise<Decision> {
  const answer = await log.query((present) =>
    E.map(({ result }: Proposal<Ruling>) => result)(propose(present, call, decideCheck)),
  );
  return decisionOf(log, answer);
}

export const authorize = (log: Log, call: HostedCall): Promise<Decision> =>
  log
    .commit((present) => propose(present, call, decideAuthorize))
    .then((answer) => decisionOf(log, answer));

/** Follows one request. It answers with what the gate would say, until the request expires. */
function watcher(call: HostedCall, position: number) {
  let last: { position: number; decision: Decision } | undefined;
  let expires = Number.POSITIVE_INFINITY;
  return (present: Present): Decided<Decision | "expired"> => {
    expires = present.activity.requests.get(position)?.expires ?? expires;
    const isOver = present.now >= expires;
    // Deciding digests the whole call, which is too much to repeat while nothing is recorded.
    if (last?.position !== present.position || isOver) {
      const { decision } = decideCheck(present, call, present.digest);
      last = { position: present.position, decision };
    }
    const { decision } = last;
    return E.right(isOver && decision.reason === "approval_required" ? "expired" : decision);
  };
}

/** Tries again as soon as the answer would differ. It gives up at the deadline or the signal. */
export async function awaitApproval(
  log: Log,
  call: HostedCall,
  asked: Decision,
  { deadline, signal }: { readonly deadline: number; readonly signal?: AbortSignal },
): Promise<Decision> {
  const position = positionOf("req", asked.requestId);
  if (asked.verdict !== "needs_approval" || position === undefined) return asked;
  const look = watcher(call, position);
  let latest = asked;
  do {
    const answer = await log.query(look);
    // An approval must not be spent for a caller who has gone.
    if (signal?.aborted) break;
    // An outage may pass before the wait is over.
    if (E.isRight(answer)) {
      if (answer.right === "expired") return undecided(latest, true);
      if (answer.right.reason !== "approval_pending") return authorize(log, call);
      latest = answer.right;
    }
    const left = Math.max(0, deadline - performance.now());
    await log.store.changed(Math.min(SECOND, left));
  } while (performance.now() < deadline && !log.isClosed);
  return undecided(latest, false);
}

/** If people are needed, it waits for them for `wait` milliseconds. */
export async function authorizeWaiting(
  log: Log,
  call: HostedCall,
  wait: number,
  onRequest?: (decision: Decision) => void,
): Promise<Decision> {
  const deadline = performance.now() + orThrow(readInput("wait", Wait, wait));
  const asked = await authorize(log, call);
  if (asked.verdict === "needs_approval" && asked.requestId !== undefined) onRequest?.(asked);
  return wait === 0 ? asked : awaitApproval(log, call, asked, { deadline });
}
