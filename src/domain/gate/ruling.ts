/** The three ways in which a case is recorded: refused, started, or put to people. */
import {
  GATE_VERSION,
  type RecordEvent,
  type RecordedEffect,
  type StartedEffect,
} from "../events.js";
import { DEFAULT_APPROVAL_EXPIRY, DEFAULT_LEASE, isRepeatable } from "../policy/policy.js";
import { awaitedApprovers, type Request } from "../state/request.js";
import { type Decision, operationId } from "../verdict.js";
import { type Charge, countsPerRun, currentPeriods, runSpending } from "./budgets.js";
import { type Case, tableDecision, type Weighed } from "./case.js";
import { shownDigest } from "./digest.js";
import type { CallPayload } from "./disclosure.js";
import * as say from "./notices.js";
import type { TableAction } from "./table.js";

export interface Ruling {
  readonly decision: Decision;
  readonly events: readonly RecordEvent[];
  readonly payload?: CallPayload | undefined;
  /** With `already_done`: the record whose payload holds the result. */
  readonly resultIn?: number | undefined;
}

export const recordedEffect = ({ effect, judgement, disclosure }: Weighed): RecordedEffect => ({
  action: effect.action,
  resource: disclosure.resource,
  args: disclosure.args,
  grant: judgement.rule?.grant,
  asks: judgement.verdict === "needs_approval" || undefined,
});

function payloadOf({ effects }: Case): Ruling["payload"] {
  if (effects.every(({ disclosure }) => disclosure.payload === undefined)) return undefined;
  return { effects: effects.map(({ disclosure }) => disclosure.payload ?? null) };
}

export const shownIn = (judged: Case): string =>
  shownDigest(judged.digestOf, judged.effects.map(recordedEffect), payloadOf(judged));

type Links = { readonly request?: number; readonly operation?: number };

export function refused(
  { call, effects, digest }: Case,
  decision: Decision,
  links?: Links,
): Ruling {
  const { agent, key, run, requestedBy } = call;
  const { verdict, reason } = decision;
  const event: RecordEvent = {
    type: "operation_refused",
    gate: GATE_VERSION,
    agent,
    effects: effects.map(recordedEffect),
    verdict,
    reason,
    digest,
    key,
    run,
    requestedBy,
    request: links?.request,
    operation: links?.operation,
  };
  return { decision, events: [event] };
}

function startedEffect(judged: Case, index: number, inHost: boolean): StartedEffect {
  const { action, judgement, disclosure, digest } = judged.effects[index] as Weighed;
  const { rule, amounts } = judged.charges[index] as Charge;
  const { id, definition } = action as TableAction;
  return {
    action: id,
    resource: disclosure.resource,
    args: disclosure.args,
    grant: rule.grant,
    risk: definition.risk,
    repeatable: isRepeatable(definition) || undefined,
    amounts,
    perRun: countsPerRun(rule) || undefined,
    digest: judged.effects.length > 1 ? digest : undefined,
    asks: (inHost && judgement.verdict === "needs_approval") || undefined,
  };
}

/** One record reserves the budget, uses up any request, and starts the operation. */
export function started(
  judged: Case,
  digest: string,
  request: Request | undefined,
  inHost = false,
): Ruling {
  const { moment, call, effects, charges, strictest } = judged;
  const { agent, key, run, requestedBy } = call;
  let answer = tableDecision(judged);
  if (inHost) answer = say.askInHost;
  else if (request && answer.verdict !== "allow") answer = say.approved(request.position);
  let lease = 0;
  for (const { action } of effects)
    lease = Math.max(lease, action?.definition.lease ?? DEFAULT_LEASE);
  const periods = currentPeriods(moment);
  const events: RecordEvent[] =
    periods === moment.activity.periods ? [] : [{ type: "period_began", periods }];
  events.push({
    type: "operation_started",
    gate: GATE_VERSION,
    agent,
    effects: effects.map((_, index) => startedEffect(judged, index, inHost)),
    reason: answer.reason,
    digest,
    leaseEnds: moment.now + lease,
    request: request?.position,
    inHost: inHost || undefined,
    elsewhere: call.elsewhere || undefined,
    key,
    run,
    requestedBy,
  });
  if (run !== undefined) events.push(...runSpending(moment, run, charges));
  const grant = strictest.judgement.rule?.grant;
  // A spread with further members is several times slower.
  const decision = Object.assign({}, answer, { grant, operationId: operationId(moment.position) });
  return { decision, events, payload: payloadOf(judged) };
}

export function requested(judged: Case, digest: string, asking: readonly string[]): Ruling {
  const { moment, call, effects, strictest } = judged;
  const { authority, position, now } = moment;
  const { agent, key, run, requestedBy } = call;
  const lifetimes = asking.map(
    (action) =>
      authority.actions.get(action)?.approval_expiry ??
      authority.settings.approval_expiry ??
      DEFAULT_APPROVAL_EXPIRY,
  );
  const expires = now + Math.min(...lifetimes);
  const payload = payloadOf(judged);
  const fields = {
    agent,
    effects: effects.map(recordedEffect),
    digest,
    shown: payload && shownIn(judged),
    expires,
    key,
    run,
    requestedBy,
  };
  const request = { ...fields, position, time: now, approvals: [] };
  const awaited = awaitedApprovers(authority, request, asking, now);
  return {
    decision: {
      ...say.awaiting(authority, request, awaited, true),
      grant: strictest.judgement.rule?.grant,
    },
    events: [{ type: "approval_requested", gate: GATE_VERSION, ...fields }],
    payload,
  };
}
