/**
 * Puts a recorded call to the gate again. The chain holds only part of a call, so this also works
 * out which answers rest on something that it does not hold.
 */

import type { RecordedEffect } from "../../domain/events.js";
import { decideAuthorize, MAX_RECORDED_SIZE } from "../../domain/gate/authorize.js";
import { SHOWN } from "../../domain/gate/digest.js";
import { type Effect, MAX_STRING_LENGTH } from "../../domain/gate/facts.js";
import { looksLikeUrl, MAX_RESOURCE_LENGTH, readResource } from "../../domain/gate/resource.js";
import type { Ruling } from "../../domain/gate/ruling.js";
import type { Digest } from "../../domain/gate/secrets.js";
import { type Table, type TableAction, tableOf } from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { isRecorded, type Parameter, parametersOf } from "../../domain/policy/catalogue.js";
import type { Action } from "../../domain/policy/policy.js";
import type { Activity, Moment } from "../../domain/state/activity.js";
import type { Authority } from "../../domain/state/authority.js";
import type { CallEvent } from "../audit/topics.js";
import { distinct } from "../collections.js";

/** A recorded decision, and the Authority whose catalogue said what to record of it. */
export interface Recorded {
  readonly event: CallEvent;
  readonly hasPayload: boolean;
  readonly authority: Authority;
}

export interface Redecided extends Ruling {
  /** What the gate needed and the record lacks. With any, the answer is only a guess. */
  readonly lacking: readonly string[];
  /** The verdict is certain, but a withheld argument could have given another reason or grant. */
  readonly isRough: boolean;
}

interface Rebuilt {
  readonly effect: Effect;
  /** Given, or perhaps given, and the gate cannot do without knowing. */
  readonly lost: readonly string[];
  /** Given and sound, but kept out of the chain with the private parts of a URL. */
  readonly withheld: readonly string[];
}

/** Fits text, json and secret alike, and is too short to be traced as a secret. */
const STAND_IN = "";

const sizeLimit = ({ type }: Parameter) =>
  type === "secret" || type === "string[]" ? Infinity : type === "string" ? MAX_STRING_LENGTH : 0;

/** A call that exposed a secret, or was too large, is recorded with nothing but its actions. */
function mayBeStripped({ effects, key, run }: CallEvent, table: Table): boolean {
  if ((key ?? run) !== undefined || effects.some(({ resource, args }) => resource ?? args))
    return false;
  const limits = effects.flatMap(
    ({ action }) => table.action(action)?.parameters?.map(sizeLimit) ?? [],
  );
  return limits.reduce((a, b) => a + b, effects.length * MAX_RESOURCE_LENGTH) > MAX_RECORDED_SIZE;
}

/** Whether this is a refusal of a malformed call, whose faulty part the record may have dropped. */
export function isMalformed({ event, authority }: Recorded): boolean {
  if (event.type !== "operation_refused") return false;
  if (mayBeStripped(event, tableOf(authority))) return true;
  const isExplained = ["missing_resource", "unknown_agent", "unknown_action"].includes(
    event.reason,
  );
  return event.digest === undefined && !(isExplained && event.effects.length === 1);
}

/** With no declaration to go by, the chain got none of the arguments. */
function undeclared(recorded: RecordedEffect, is: TableAction | undefined, mayHaveMore: boolean) {
  const names = is?.parameters?.map(({ name }) => name);
  const lost = names === undefined || !mayHaveMore ? [] : names.length > 0 ? names : ["arguments"];
  return { effect: { action: recorded.action, resource: recorded.resource }, lost, withheld: [] };
}

function declared(
  recorded: RecordedEffect,
  was: TableAction,
  is: TableAction | undefined,
  mayHaveMore: boolean,
): Rebuilt {
  const args: Record<string, unknown> = { ...recorded.args };
  const [lost, withheld]: [string[], string[]] = [[], []];
  for (const { name, type, optional } of mayHaveMore ? (was.parameters ?? []) : []) {
    if (Object.hasOwn(args, name)) continue;
    const isWithheld = type === "string" && was.template?.includes(name) === true && !optional;
    if (isRecorded(type) && !isWithheld) continue;
    const now = is?.parameters?.find((each) => each.name === name);
    const fits =
      is?.parameters === undefined || (now?.type === type && (now.optional || !optional));
    if (isWithheld) (fits ? withheld : lost).push(name);
    else if (!fits && (optional || now !== undefined)) lost.push(name);
    else if (!optional) args[name] = STAND_IN;
  }
  // Where arguments name the resource, the gate fills it in again.
  const resource = is?.template === undefined ? recorded.resource : undefined;
  return { effect: { action: recorded.action, resource, args }, lost, withheld };
}

function rebuild({ event, hasPayload, authority }: Recorded, effect: RecordedEffect, table: Table) {
  const before = tableOf(authority);
  const was = before.agent(event.agent) && before.action(effect.action);
  const is = table.action(effect.action);
  // A refusal keeps no payload, so there its absence says nothing.
  const mayHaveMore = hasPayload || event.type === "operation_refused";
  return was?.parameters
    ? declared(effect, was, is, mayHaveMore)
    : undeclared(effect, is, mayHaveMore);
}

const lenients = new WeakMap<Authority, Authority>();

/** The same rules, over a catalogue that insists on no argument and fills in no resource. */
function lenient(authority: Authority): Authority {
  const eased = ({ resource: _, ...action }: Action): Action => {
    const optional = parametersOf(action)?.map(({ name, type }) => [name, `${type}?`]);
    return optional ? { ...action, args: Object.fromEntries(optional) } : action;
  };
  return entryOf(lenients, authority, () => ({
    ...authority,
    actions: new Map([...authority.actions].map(([id, action]) => [id, eased(action)])),
  }));
}

/** For the lenient catalogue: the recorded resource serves, unless it would now take another form. */
function unfilled(
  part: Rebuilt,
  index: number,
  { event, authority }: Recorded,
  table: Table,
): Rebuilt {
  const { effect, lost, withheld } = part;
  const form = table.action(effect.action)?.definition.resource;
  if (form === undefined || form === authority.actions.get(effect.action)?.resource)
    return { ...part, effect: { ...effect, resource: event.effects[index]?.resource } };
  const unknown = [...lost, ...withheld];
  return {
    effect: { ...effect, resource: undefined },
    lost: unknown.length > 0 ? unknown : ["the exact resource"],
    withheld,
  };
}

/** The withheld arguments that some rule on this agent and action looks at. */
function consulted(table: Table, agentId: string, { effect, withheld }: Rebuilt): string[] {
  const [agent, action] = [table.agent(agentId), table.action(effect.action)];
  if (withheld.length === 0 || !agent || !action) return [];
  const { prohibitions, rules } = table.permission(agent, action);
  const tests = [...prohibitions, ...rules];
  return withheld.filter((name) =>
    tests.some(({ scope }) => Object.hasOwn(scope.when ?? {}, name)),
  );
}

const escaped = (character: string) => `%${character.charCodeAt(0).toString(16)}`;

/** The chain has a resource's normal form, which if it looks like a URL may be decoded once too often. */
function respelt(effect: Effect): Effect {
  const name = effect.resource;
  if (name === undefined || !looksLikeUrl(name)) return effect;
  const spellings = [name, `./${name}`, name.replace(/(?<=%)[\da-f]| $/gi, escaped)];
  return {
    ...effect,
    resource: spellings.find((each) => readResource(each)?.name === name) ?? name,
  };
}

/** A refusal does not record the digests of its several effects, but names what it would repeat. */
function repeatedDigest(event: CallEvent, index: number, activity: Activity) {
  const earlier = "operation" in event && activity.operations.get(event.operation ?? -1);
  if (!earlier) return undefined;
  const { action, resource } = event.effects[index] as RecordedEffect;
  return earlier.effects
    .filter((each) => each.action === action && each.resource === resource)
    .map(({ digest = earlier.digest }) => digest)
    .find((digest) => activity.operationWith(digest) === earlier);
}

/** The gate digests each effect in turn and then, if there are several, the list of those digests. */
function recordedDigests(event: CallEvent, { activity, position }: Moment): Digest {
  const whole = event.digest ?? `unrecorded ${position}`;
  let index = -1;
  return (text) => {
    if (text.startsWith(SHOWN)) {
      const request =
        event.type === "approval_requested" ? event : activity.requestFor(event.agent, whole);
      return request?.shown ?? whole;
    }
    if (event.effects.length === 1 || text.startsWith("[")) return whole;
    index++;
    const own = event.type === "operation_started" ? event.effects[index]?.digest : undefined;
    return own ?? repeatedDigest(event, index, activity) ?? `${whole} ${index}`;
  };
}

/** The record must hold at least one effect. */
export function redecide(moment: Moment, recorded: Recorded): Redecided {
  const { event } = recorded;
  const { agent, key, run, requestedBy } = event;
  const table = tableOf(moment.authority);
  const rebuilt = event.effects.map((effect) => rebuild(recorded, effect, table));
  const isPartial = rebuilt.some(({ lost, withheld }) => lost.length + withheld.length > 0);
  const parts = isPartial
    ? rebuilt.map((each, index) => unfilled(each, index, recorded, table))
    : rebuilt;
  const effects = parts.map(({ effect }) => respelt(effect));
  // What the host could do is known only from what came of it. The card still decides.
  const canPrompt = event.type === "operation_started" && event.inHost;
  const canObserve = event.type === "operation_refused" && event.observed;
  const elsewhere = event.type === "operation_started" && event.elsewhere;
  const ruling = decideAuthorize(
    isPartial ? { ...moment, authority: lenient(moment.authority) } : moment,
    { agent, effects, key, run, requestedBy, canPrompt, canObserve, elsewhere },
    recordedDigests(event, moment),
  );
  const lost = parts.flatMap((each) => each.lost);
  const needed = parts.flatMap((each) => consulted(table, agent, each));
  const { verdict } = ruling.decision;
  // The gate gives these verdicts only if it would give them whatever a missing fact is.
  const isSure =
    effects.length === 1 && (verdict === "block" || (verdict === "allow" && lost.length === 0));
  return {
    ...ruling,
    lacking: isSure ? [] : distinct([...lost, ...needed]),
    isRough: needed.length > 0,
  };
}
