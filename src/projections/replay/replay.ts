/** Checks each recorded decision against what the gate says at its moment. */

import { GATE_VERSION, type RecordEvent, type RecordedEffect } from "../../domain/events.js";
import { isSame } from "../../domain/objects.js";
import { isForHostToAsk } from "../../domain/policy/policy.js";
import type { Moment } from "../../domain/state/activity.js";
import { listed } from "../../domain/text.js";
import { requestId } from "../../domain/verdict.js";
import { type Answer, answerOf, type CallEvent, isCall } from "../audit/topics.js";
import { distinct } from "../collections.js";
import { isMalformed, type Redecided, redecide } from "./call.js";
import {
  type Example,
  exampleOf,
  FAULTY_PART,
  Groups,
  type Place,
  startedFirst,
  type Undecided,
} from "./groups.js";

export interface Finding extends Example {
  readonly recorded: Answer;
  /** Absent where the record is no call that the gate could have been asked. */
  readonly replayed?: Answer;
  readonly message: string;
}

export interface Audit {
  readonly decisions: number;
  readonly same: number;
  readonly different: number;
  readonly undecided: number;
  /** The first hundred. */
  readonly findings: readonly Finding[];
  readonly undecidedGroups: readonly Undecided[];
}

const MAX_FINDINGS = 100;

/** The fields in which two records of one answer differ. Not the gate's version, or a payload's digest. */
function differingFields(recorded: readonly RecordEvent[], replayed: readonly RecordEvent[]) {
  if (JSON.stringify(recorded) === JSON.stringify(replayed)) return [];
  const fieldsOf = (events: readonly RecordEvent[]): Record<string, unknown> => {
    const decision = events.find(isCall);
    const effects = decision?.effects.flatMap((effect, index) =>
      Object.entries(effect).map(([name, value]) => [`${name}#${index}`, value]),
    );
    const others = events.filter((event) => event !== decision);
    const whole = { ...decision, gate: 0, shown: 0, effects: 0, "accompanying events": others };
    return { ...whole, ...Object.fromEntries(effects ?? []) };
  };
  const [was, is] = [fieldsOf(recorded), fieldsOf(replayed)];
  const names = Object.keys({ ...was, ...is });
  const differing = names.filter((name) => !isSame(was[name], is[name]));
  return distinct(differing.map((name) => name.replace(/#\d+$/, "")));
}

const UNSIGNED = "It was left to the host's prompt, where only a signed approval could serve.";
const UNENFORCED = "It is marked as only observed, and the gate would have enforced it.";

/** What the policy rules out whatever the call's arguments were, so that it is never undecided. */
function unearnedLeniency(event: CallEvent, { authority }: Moment): string | undefined {
  const card = authority.agents.get(event.agent);
  if (event.type === "operation_refused")
    return event.observed && card?.mode !== "observe" ? UNENFORCED : undefined;
  if (event.type !== "operation_started" || !event.inHost) return undefined;
  const asked = event.effects.flatMap(
    ({ action, asks }) => (asks && authority.actions.get(action)) || [],
  );
  return card?.approve_in_host && asked.length > 0 && asked.every(isForHostToAsk)
    ? undefined
    : UNSIGNED;
}

/** What is wrong with the record, if anything. */
function differenceOf(event: CallEvent, events: readonly RecordEvent[], again: Redecided) {
  const { verdict, reason, message } = again.decision;
  const recorded = answerOf(event);
  if (verdict !== recorded.verdict) return message;
  if ("inHost" in event && event.inHost && !again.decision.inHost) return UNSIGNED;
  if ("observed" in event && event.observed && !again.decision.observed) return UNENFORCED;
  if (again.isRough) return undefined;
  if (reason !== recorded.reason) return message;
  // What a start records is what budgets and repeats are counted from, so it must be right too.
  const fields = event.type === "operation_refused" ? [] : differingFields(events, again.events);
  return fields.length === 0
    ? undefined
    : `The answer is the same, but the gate would have recorded other ${listed(fields, "and")}.`;
}

/** Digests are taken on trust, so a start could otherwise cite that of any approved request. */
function strayRequest(event: CallEvent, { activity }: Moment): string | undefined {
  const position = event.type === "operation_started" ? event.request : undefined;
  const request = position === undefined ? undefined : activity.requests.get(position);
  if (request === undefined) return undefined;
  // The catalogue may have changed in between, and with it which arguments are recorded.
  const isAsAsked = ({ action, resource, args = {} }: RecordedEffect, index: number) => {
    const asked = request.effects[index];
    return (
      asked?.action === action &&
      asked.resource === resource &&
      Object.entries(asked.args ?? {}).every(
        ([name, value]) => !Object.hasOwn(args, name) || isSame(args[name], value),
      )
    );
  };
  return event.effects.length === request.effects.length && event.effects.every(isAsAsked)
    ? undefined
    : `This is not the operation that ${requestId(request.position)} put to people.`;
}

export class Auditor {
  private decisions = 0;
  private different = 0;
  private readonly findings: Finding[] = [];
  private readonly undecided = new Groups<Pick<Undecided, "lacking">>();

  /** `moment` is the state just before the record. */
  read(moment: Moment, events: readonly RecordEvent[], hasPayload: boolean): void {
    for (const event of events) {
      if (!isCall(event)) continue;
      this.decisions++;
      const flaw =
        event.effects.length === 0
          ? "It names no action."
          : (strayRequest(event, moment) ?? unearnedLeniency(event, moment));
      if (flaw !== undefined) {
        this.report(event, moment, flaw);
        continue;
      }
      const recorded = { event, hasPayload, authority: moment.authority };
      const again = redecide(moment, recorded);
      const difference = differenceOf(event, events, again);
      if (difference === undefined) continue;
      const lacking = isMalformed(recorded) ? [FAULTY_PART] : again.lacking;
      if (lacking.length > 0) this.undecided.add(event, moment, { lacking });
      else this.report(event, moment, difference, again.decision);
    }
  }

  result(): Audit {
    const { decisions, different, findings, undecided } = this;
    return {
      decisions,
      same: decisions - different - undecided.total,
      different,
      undecided: undecided.total,
      findings,
      undecidedGroups: undecided.shown(startedFirst),
    };
  }

  private report(event: CallEvent, place: Place, message: string, again?: Answer): void {
    if (++this.different > MAX_FINDINGS) return;
    const versions =
      event.gate === GATE_VERSION
        ? ""
        : ` It was decided by version ${event.gate} of the gate, and this is version ${GATE_VERSION}.`;
    this.findings.push({
      ...exampleOf(event, place),
      recorded: answerOf(event),
      ...(again && { replayed: { verdict: again.verdict, reason: again.reason } }),
      message: message + versions,
    });
  }
}
