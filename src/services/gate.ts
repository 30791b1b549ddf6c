/** Asking the gate. Whatever goes wrong with the ledger, the answer is a block. */
import * as E from "fp-ts/lib/Either.js";
import { decideAuthorize, decideCheck, type Ruling } from "../domain/authorize.js";
import { formatInstant } from "../domain/calendar.js";
import type { Call } from "../domain/call.js";
import { ledgerFault } from "../domain/notices.js";
import { type Decided, refuse } from "../domain/refusal.js";
import { requestStatus } from "../domain/request.js";
import { MINUTE, SECOND } from "../domain/values.js";
import { type Decision, positionOf } from "../domain/verdict.js";
import type { Present, Proposal } from "../ledger/batch.js";
import type { Log } from "../ledger/log.js";
import { agentActor } from "../ledger/record.js";

const CLOCK_TOLERANCE = 5 * MINUTE;

export const clockFault = ({ now, clock }: Present): string | undefined =>
  now - clock > CLOCK_TOLERANCE
    ? `This machine's clock reads ${formatInstant(clock)}, behind the ledger's last record at ${formatInstant(now)}. Correct the clock or, if the ledger's time is the wrong one, have an admin run grantbook recover --cause TEXT.`
    : undefined;

export const gateFault = (present: Present): string | undefined =>
  present.rollback ?? clockFault(present);

function propose(
  present: Present,
  call: Call,
  decide: typeof decideAuthorize,
): Decided<Proposal<Ruling>> {
  const fault = gateFault(present);
  if (fault !== undefined) return refuse("ledger_fault", fault);
  const ruling = decide(present, call, present.digest);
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
  if (E.isLeft(answer)) return ledgerFault(answer.left.message);
  const { decision, resultIn } = answer.right;
  return resultIn === undefined ? decision : withResult(log, decision, resultIn);
}

export async function check(log: Log, call: Call): Promise<Decision> {
  const answer = await log.query((present) =>
    E.map(({ result }: Proposal<Ruling>) => result)(propose(present, call, decideCheck)),
  );
  return decisionOf(log, answer);
}

export async function authorize(log: Log, call: Call): Promise<Decision> {
  return decisionOf(log, await log.commit((present) => propose(present, call, decideAuthorize)));
}

/** Tries again as soon as people have decided the request, or gives up after `wait` milliseconds. */
export async function authorizeWaiting(
  log: Log,
  call: Call,
  wait: number,
  onRequest?: (decision: Decision) => void,
): Promise<Decision> {
  const deadline = performance.now() + wait;
  const decision = await authorize(log, call);
  const position = positionOf("req", decision.requestId);
  if (decision.verdict !== "needs_approval" || position === undefined) return decision;
  onRequest?.(decision);
  while (performance.now() < deadline && !log.isClosed) {
    await log.store.changed(Math.min(SECOND, deadline - performance.now()));
    const status = await log.query((present) => {
      const request = present.activity.requests.get(position);
      const isHalted = decideCheck(present, call, present.digest).decision.verdict === "block";
      return E.right(
        request && !isHalted ? requestStatus(present.authority, request, present.now) : "decided",
      );
    });
    // An outage may pass before the wait is over.
    if (E.isLeft(status) || status.right === "pending") continue;
    if (status.right !== "expired") return authorize(log, call);
    return {
      ...decision,
      message: `Request ${decision.requestId} expired with no decision. Silence is not approval.`,
    };
  }
  return decision;
}
