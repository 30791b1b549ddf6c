/** Decides a call against Authority and Activity: budgets, keys, repeats and approvals. */
import type { RecordedEffect } from "../events.js";
import { isForHostToAsk, isRepeatable } from "../policy/policy.js";
import { type KeyUse, keyName, type Moment } from "../state/activity.js";
import { stopOf } from "../state/authority.js";
import { mandateOnHold } from "../state/execution.js";
import { statusAt } from "../state/operation.js";
import { askingActions, awaitedApprovers, closesAt, requestStatus } from "../state/request.js";
import { type Decision, operationId } from "../verdict.js";
import type { HostedCall } from "./call.js";
import { type Case, tableDecision, type Weighed, weigh } from "./case.js";
import { recordsSame } from "./digest.js";
import { valuesIn } from "./disclosure.js";
import * as say from "./notices.js";
import { type Ruling, recordedEffect, refused, requested, shownIn, started } from "./ruling.js";
import {
  type Digest,
  MAX_SECRET_SIZE,
  MAX_SECRET_VALUES,
  mentions,
  secretsOf,
  tracesOf,
} from "./secrets.js";

export const MAX_RECORDED_SIZE = 65_536;

function objectionTo({ call, effects }: Case, secrets: readonly string[]): Decision | undefined {
  const size = effects.reduce((total, { disclosure }) => total + disclosure.size, 0);
  if (size > MAX_RECORDED_SIZE) return say.tooLarge(MAX_RECORDED_SIZE);
  if (secrets.length === 0) return undefined;
  if (secrets.length > MAX_SECRET_VALUES) return say.tooManySecrets(MAX_SECRET_VALUES);
  if (secrets.reduce((total, { length }) => total + length, 0) > MAX_SECRET_SIZE)
    return say.secretsTooLarge(MAX_SECRET_SIZE);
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

/** The second would run while the first is unsettled. The call is malformed, so it gets no digest. */
function doubled(judged: Case): Ruling | undefined {
  if (judged.effects.length === 1) return undefined;
  const seen = new Set<string | undefined>();
  for (const { action, digest } of judged.effects) {
    if (action === undefined || isRepeatable(action.definition)) continue;
    if (seen.has(digest)) return refused({ ...judged, digest: undefined }, say.doubled(action.id));
    seen.add(digest);
  }
  return undefined;
}

function held(judged: Case): Ruling | undefined {
  const mandate = mandateOnHold(judged.moment, judged.charges);
  return mandate === undefined ? undefined : refused(judged, say.onHold(mandate));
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
  if (request.shown !== undefined && request.shown !== shownIn(judged)) return ask();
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
  return held(judged) ?? repeated(judged) ?? doubled(judged) ?? permitted(judged, judged.digest);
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
