/** Decides a call against Authority and Activity: budgets, keys, repeats and approvals. */

import {
  GATE_VERSION,
  type RecordEvent,
  type RecordedEffect,
  type StartedEffect,
} from "../events.js";
import {
  DEFAULT_APPROVAL_EXPIRY,
  DEFAULT_LEASE,
  isForHostToAsk,
  isRepeatable,
} from "../policy/policy.js";
import { type KeyUse, keyName, type Moment } from "../state/activity.js";
import { stopOf } from "../state/authority.js";
import { mandateOnHold } from "../state/execution.js";
import { statusAt } from "../state/operation.js";
import {
  askingActions,
  awaitedApprovers,
  closesAt,
  type Request,
  requestStatus,
} from "../state/request.js";
import { type Decision, operationId, STRICTNESS } from "../verdict.js";
import {
  amountsOf,
  type Charge,
  countsPerRun,
  currentPeriods,
  hasRoom,
  runSpending,
} from "./budgets.js";
import type { HostedCall } from "./call.js";
import { callDigest, effectDigest, recordsSame } from "./digest.js";
import { type CallPayload, type Disclosure, disclose, valuesIn } from "./disclosure.js";
import { explain } from "./explain.js";
import type { Effect, Facts } from "./facts.js";
import { type Judgement, judge } from "./gate.js";
import * as say from "./notices.js";
import { type Digest, MAX_SECRET_VALUES, mentions, secretsOf, tracesOf } from "./secrets.js";
import { type Rule, type Table, type TableAction, tableOf } from "./table.js";

export interface Ruling {
  readonly decision: Decision;
  readonly events: readonly RecordEvent[];
  readonly payload?: CallPayload | undefined;
  /** With `already_done`: the record whose payload holds the result. */
  readonly resultIn?: number | undefined;
}

/** One effect, judged. */
interface Weighed {
  readonly effect: Effect;
  readonly action: TableAction | undefined;
  readonly judgement: Judgement;
  readonly disclosure: Disclosure;
  /** Absent where the effect could not be read. */
  readonly digest: string | undefined;
}

/** A call whose effects have been judged. */
interface Case {
  readonly moment: Moment;
  readonly table: Table;
  readonly call: HostedCall;
  readonly effects: readonly Weighed[];
  readonly charges: readonly Charge[];
  readonly strictest: Weighed;
  readonly digest: string | undefined;
}

export const MAX_RECORDED_SIZE = 65_536;

function weigh(moment: Moment, call: HostedCall, digestOf: Digest): Case {
  const table = tableOf(moment.authority);
  const charges: Charge[] = [];
  const circumstances = {
    now: () => moment.now,
    hasRoom: (rule: Rule, facts: Facts) => hasRoom(moment, charges, rule, facts),
  };
  const effects = call.effects.map((effect): Weighed => {
    const action = table.action(effect.action);
    const judgement = judge(table, call, effect, circumstances);
    const { verdict, rule, facts } = judgement;
    if (action && rule && facts && verdict !== "block") {
      charges.push({ rule, action: action.id, amounts: amountsOf(action, facts.args) });
    }
    const isReadable = facts !== undefined && facts.defect === undefined;
    const digest = isReadable
      ? effectDigest(digestOf, effect.action, facts.resource?.whole, facts.args)
      : undefined;
    return { effect, action, judgement, disclosure: disclose(action, effect, facts), digest };
  });
  const strictest = effects.reduce((a, b) =>
    STRICTNESS[b.judgement.verdict] > STRICTNESS[a.judgement.verdict] ? b : a,
  );
  const digests = effects.map((each) => each.digest);
  const digest = digests.includes(undefined)
    ? undefined
    : callDigest(digestOf, digests as string[]);
  return { moment, table, call, effects, charges, strictest, digest };
}

const recordedEffect = ({ effect, judgement, disclosure }: Weighed): RecordedEffect => ({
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

type Links = { readonly request?: number; readonly operation?: number };

function refused({ call, effects, digest }: Case, decision: Decision, links?: Links): Ruling {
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
    ...links,
  };
  return { decision, events: [event] };
}

function tableDecision({ table, call, strictest: { effect, judgement } }: Case): Decision {
  const { verdict, reason, rule } = judgement;
  const message = explain(table, call, effect, judgement);
  return rule ? { verdict, reason, message, grant: rule.grant } : { verdict, reason, message };
}

function objectionTo({ call, effects }: Case, secrets: readonly string[]): Decision | undefined {
  const size = effects.reduce((total, { disclosure }) => total + disclosure.size, 0);
  if (size > MAX_RECORDED_SIZE) return say.tooLarge(MAX_RECORDED_SIZE);
  if (secrets.length === 0) return undefined;
  if (secrets.length > MAX_SECRET_VALUES) return say.tooManySecrets(MAX_SECRET_VALUES);
  const values = effects.flatMap(({ disclosure, effect }) => valuesIn(disclosure, effect));
  const isExposed = mentions([call.key, call.run, call.requestedBy, ...values], secrets);
  return isExposed ? say.secretExposed : undefined;
}

/** A call that must not be written down is refused, and only its actions are recorded. */
function unrecordable(judged: Case, secrets: readonly string[]): Ruling | undefined {
  const { call, effects, strictest } = judged;
  const objection = objectionTo(judged, secrets);
  if (objection === undefined) return undefined;
  const decision = strictest.judgement.verdict === "block" ? tableDecision(judged) : objection;
  const nothing = { resource: undefined, args: undefined, payload: undefined, size: 0 };
  const bare = effects.map((each) => ({ ...each, disclosure: nothing }));
  return refused({ ...judged, call: { agent: call.agent, effects: [] }, effects: bare }, decision);
}

function usedKey(judged: Case): Ruling | undefined {
  const { moment, call, digest } = judged;
  if (call.key === undefined) return undefined;
  const use = moment.activity.archived<KeyUse>(keyName(call.agent, call.key));
  if (use === undefined) return undefined;
  const links = { operation: use.position };
  if (use.digest !== digest) return refused(judged, say.keyReused(use.position), links);
  const open = moment.activity.operations.get(use.position);
  const status = open ? statusAt(open, moment.now) : (use.status ?? "unknown");
  if (status === "started" || status === "unknown") {
    return refused(judged, say.unsettled(use.position, status, true), links);
  }
  const decision = say.alreadyDone(use.position, status, use.outcome);
  return { ...refused(judged, decision, links), resultIn: use.finishedIn };
}

function repeated(judged: Case): Ruling | undefined {
  const { moment, call, effects } = judged;
  for (const { action, digest } of effects) {
    if (action === undefined || digest === undefined || isRepeatable(action.definition)) continue;
    const earlier = moment.activity.operationWith(digest);
    if (earlier === undefined) continue;
    const { position, agent } = earlier;
    const decision = say.unsettled(position, statusAt(earlier, moment.now), agent === call.agent);
    return refused(judged, decision, { operation: position });
  }
  return undefined;
}

function held(judged: Case): Ruling | undefined {
  const mandate = mandateOnHold(judged.moment, judged.charges);
  return mandate === undefined ? undefined : refused(judged, say.onHold(mandate));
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
function started(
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
    key,
    run,
    requestedBy,
  });
  if (run !== undefined) events.push(...runSpending(moment, run, charges));
  const grant = strictest.judgement.rule?.grant;
  const decision = { ...answer, grant, operationId: operationId(moment.position) };
  return { decision, events, payload: payloadOf(judged) };
}

function requested(judged: Case, digest: string, asking: readonly string[]): Ruling {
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
  const fields = {
    agent,
    effects: effects.map(recordedEffect),
    digest,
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
    payload: payloadOf(judged),
  };
}

/** Joining a rejected effect to another makes a new call, which only a signature may let through. */
function meetsRejection({ moment: { activity, now }, call, effects }: Case): boolean {
  const ungranted = effects.filter(({ judgement }) => judgement.verdict !== "allow");
  return [...activity.requests.values()].some((request) => {
    if (!request.rejection || request.agent !== call.agent || closesAt(request) <= now)
      return false;
    const isRepeated = (effect: RecordedEffect) =>
      ungranted.some((each) =>
        recordsSame({ ...request, effects: [effect] }, [recordedEffect(each)]),
      );
    return request.effects.some((effect) => effect.asks && isRepeated(effect));
  });
}

function mayAskInHost(judged: Case): boolean {
  const { call, table, effects } = judged;
  if (!call.canPrompt || !table.agent(call.agent)?.card.approve_in_host) return false;
  const isEligible = ({ judgement, action }: Weighed) =>
    judgement.verdict === "allow" || (action && isForHostToAsk(action.definition));
  return effects.every(isEligible) && !meetsRejection(judged);
}

function permitted(judged: Case, digest: string): Ruling {
  const { moment, call, effects, strictest } = judged;
  const { authority, activity, now } = moment;
  const request = activity.requestFor(call.agent, digest);
  const isGranted = strictest.judgement.verdict === "allow";
  if (isGranted && (request === undefined || closesAt(request) <= now)) {
    return started(judged, digest, undefined);
  }

  const asking = effects
    .filter(({ judgement }) => judgement.verdict === "needs_approval")
    .map(({ effect }) => effect.action);
  const ask = () =>
    mayAskInHost(judged)
      ? started(judged, digest, undefined, true)
      : requested(judged, digest, asking);
  if (request === undefined) return ask();
  const status = requestStatus(authority, request, now, asking);
  const links = { request: request.position };
  if (status === "rejected") return refused(judged, say.rejected(authority, request), links);
  // A grant that now serves uses the request up too, or its approval would allow a second effect.
  if (isGranted) return started(judged, digest, request);
  if (!recordsSame(request, effects.map(recordedEffect))) return ask();
  if (status === "approved") return started(judged, digest, request);
  const asked = askingActions(request);
  const isCovered = status === "pending" && asking.every((action) => asked.includes(action));
  if (!isCovered) return ask();
  // The prompt takes the request's place, for the same reason.
  if (mayAskInHost(judged)) return started(judged, digest, request, true);
  const awaited = awaitedApprovers(authority, request, asking, now);
  const grant = strictest.judgement.rule?.grant;
  return refused(judged, { ...say.awaiting(authority, request, awaited, false), grant }, links);
}

function rule(judged: Case): Ruling {
  const { verdict } = judged.strictest.judgement;
  const isBarred = verdict === "block" || verdict === "insufficient_data";
  if (isBarred || judged.digest === undefined) return refused(judged, tableDecision(judged));
  return held(judged) ?? repeated(judged) ?? permitted(judged, judged.digest);
}

/** These bind an observed agent too, whichever reason its refusal happens to give. */
const isHalted = (judged: Case): boolean =>
  stopOf(judged.moment.authority, judged.call.agent) !== undefined ||
  judged.effects.some(({ judgement }) => judgement.reason === "stopped") ||
  held(judged) !== undefined ||
  meetsRejection(judged);

/** Under `mode: observe` a refusal is recorded as one, opens no request, and is not enforced. */
function observed(judged: Case, ruling: Ruling): Ruling {
  const { call, table } = judged;
  if (!call.canObserve || table.agent(call.agent)?.card.mode !== "observe") return ruling;
  const { verdict, reason } = ruling.decision;
  if (verdict === "allow" || reason === "rejected" || isHalted(judged)) return ruling;
  const { decision, events } =
    verdict === "needs_approval" ? refused(judged, tableDecision(judged)) : ruling;
  // The tool will run, and its outcome must not be put down to the operation that it repeats.
  const { operationId: _, ...unlinked } = decision;
  return {
    decision: { ...unlinked, observed: true },
    events: events.map((event) => ({ ...event, observed: true })),
  };
}

export function decideAuthorize(moment: Moment, call: HostedCall, digestOf: Digest): Ruling {
  const judged = weigh(moment, call, digestOf);
  const secrets: string[] = [];
  for (const { action, effect } of judged.effects) {
    for (const secret of secretsOf(judged.table, action, effect)) secrets.push(secret);
  }
  const objection = unrecordable(judged, secrets);
  const ruling = objection
    ? observed(judged, objection)
    : (usedKey(judged) ?? observed(judged, rule(judged)));
  if (secrets.length === 0 || !ruling.payload || !ruling.decision.operationId) return ruling;
  const traces = tracesOf(secrets, digestOf);
  return { ...ruling, payload: { ...ruling.payload, traces } };
}

/** The answer that `authorize` would give, without the ids that only a record would make. */
export function decideCheck(moment: Moment, call: HostedCall, digestOf: Digest): Ruling {
  const { decision, resultIn } = decideAuthorize(moment, call, digestOf);
  if (decision.reason === "approval_required" && !decision.observed) {
    return { decision: tableDecision(weigh(moment, call, digestOf)), events: [] };
  }
  const { operationId: id, ...unstarted } = decision;
  return {
    decision: id === operationId(moment.position) ? unstarted : decision,
    events: [],
    resultIn,
  };
}
