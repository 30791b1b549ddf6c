/** One operation, request or refusal, told in order from its mandate to its readback. */

import { formatInstant } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { Event, EventOf } from "../../domain/events.js";
import { type CallPayload, reunited } from "../../domain/gate/disclosure.js";
import { explain } from "../../domain/gate/explain.js";
import { judge } from "../../domain/gate/gate.js";
import { tableOf } from "../../domain/gate/table.js";
import { type Budget, type Grant, grantNameOf, mandateOf } from "../../domain/policy/policy.js";
import {
  type Authority,
  type Mark,
  originOf,
  revocationOf,
  stopOf,
} from "../../domain/state/authority.js";
import type { Difference } from "../../domain/state/expectation.js";
import { quoted, visible } from "../../domain/text.js";
import type { Reason, Verdict } from "../../domain/verdict.js";
import { distinct } from "../collections.js";
import { describeEvent, isBookkeeping } from "./audit.js";
import { type CallEvent, isCall } from "./topics.js";

/** A grant that decided the call or came nearest, as it stood at that moment. */
export interface StoryGrant {
  readonly id: string;
  readonly mandate: string;
  readonly purpose?: string | undefined;
  readonly signer?: string | undefined;
  readonly signedAt: string;
  /** The record in which it was signed. */
  readonly position: number;
  readonly terms: Grant;
  readonly from?: string | undefined;
  readonly until?: string | undefined;
  readonly run?: string | undefined;
  readonly budgets?: Readonly<Record<string, Budget>> | undefined;
}

/** What a later step of an operation keeps outside the chain. */
interface Evidence {
  readonly result?: unknown;
  readonly error?: unknown;
  readonly differences?: readonly Difference[] | undefined;
  readonly problem?: string | undefined;
}

export interface StoryStep extends Evidence {
  readonly position: number;
  readonly time: string;
  readonly actor: string;
  /** The fingerprint of the key that signed it. */
  readonly key?: string | undefined;
  readonly type: Event["type"];
  readonly sentence: string;
  /** Of a request, a start or a refusal. Secret arguments are named, never shown. */
  readonly effects?: readonly ReturnType<typeof reunited>[];
  /** Its payload, with the text arguments, the result or the differences, is gone. */
  readonly erased?: true;
}

export interface Story {
  /** Of the record that decided the call. */
  readonly position: number;
  readonly operationId?: string | undefined;
  readonly requestId?: string | undefined;
  readonly agent: string;
  /** On whose request the agent said that it acted. */
  readonly requestedBy?: string | undefined;
  readonly run?: string | undefined;
  readonly key?: string | undefined;
  readonly verdict: Verdict;
  readonly reason: Reason;
  readonly grants: readonly StoryGrant[];
  readonly steps: readonly StoryStep[];
  /** Blocked repeats that `steps` leaves out, between the first few and the last. */
  readonly omittedRepeats: number;
  /** Its approval was left to the host's own prompt, and nobody signed it. */
  readonly inHost?: boolean | undefined;
  /**
   * An operation's outcome, an unused request's status, or `refused`. Also `asked`, for a prompt of
   * which the host has reported nothing, and `observed`, for a refusal that was not enforced.
   */
  readonly outcome: string;
  /** What lay behind a refusal. */
  readonly causes?: readonly string[] | undefined;
  /** Why this may not be the whole, true story. */
  readonly fault?: string | undefined;
}

const instant = (time: number | undefined) => (time === undefined ? time : formatInstant(time));

const grantsIn = ({ effects }: CallEvent) => distinct(effects.flatMap(({ grant }) => grant ?? []));

export const grantsBehind = (authority: Authority, call: CallEvent): StoryGrant[] =>
  grantsIn(call).flatMap((id) => {
    const mandate = mandateOf(id);
    const name = grantNameOf(id);
    const definition = authority.mandates.get(mandate);
    const terms = definition?.grants[name];
    const origin = originOf(authority, mandate, name);
    if (!definition || !terms || !origin) return [];
    const { purpose, starts, ends, run, budgets } = definition;
    const signing = {
      signer: origin.by,
      signedAt: formatInstant(origin.time),
      position: origin.position,
    };
    const dates = { from: instant(starts), until: instant(ends) };
    return [{ id, mandate, purpose, ...signing, terms, ...dates, run, budgets }];
  });

/** The payload belongs to the record's first event that is not mere bookkeeping. */
export function stepsOf(entry: Entry, payload: unknown): StoryStep[] {
  const { position, time, actor, signer } = entry;
  const isErased = entry.payload !== undefined && payload === undefined;
  const detailsOf = (event: Event) => {
    if (isCall(event)) {
      const kept = (payload as CallPayload | undefined)?.effects;
      return { effects: event.effects.map((effect, index) => reunited(effect, kept?.[index])) };
    }
    const { result, error, differences, problem } = (payload ?? {}) as Evidence;
    return { result, error, differences, problem };
  };
  return entry.events
    .filter((event) => !isBookkeeping(event))
    .map((event, index) => ({
      position,
      time: formatInstant(time),
      actor,
      key: signer?.key,
      type: event.type,
      sentence: describeEvent(event, entry),
      ...(index === 0 && detailsOf(event)),
      ...(index === 0 && isErased && { erased: true }),
    }));
}

const MEANINGS: Record<Reason, string> = {
  granted: "A grant allowed it.",
  approved: "It had been approved.",
  unknown_agent: "The policy had no such agent.",
  unknown_action: "The catalogue had no such action.",
  stopped: "The agent was stopped, or its mandate suspended.",
  prohibited: "A prohibition covered it, and no approval can lift one.",
  not_granted: "None of the agent's mandates granted it.",
  not_yet_valid: "Its mandate had not started.",
  expired: "Its mandate had ended.",
  revoked: "Its grant had been revoked.",
  outside_limits: "It lay outside the limits of the nearest grant.",
  budget_exhausted: "A budget of its mandate had no room for it.",
  rejected: "A person had rejected the request for this very operation.",
  in_progress: "The same operation was still running.",
  outcome_unknown: "The same operation had been tried, and nobody had settled what became of it.",
  already_done: "Its key had already been used for this operation.",
  key_reused: "Its key had already been used for a different operation.",
  ledger_fault: "The ledger could not be relied on.",
  approval_required: "It needed approval.",
  approval_pending: "The request for this very operation still awaited a decision.",
  missing_argument: "An argument that was needed to decide it was missing.",
  invalid_argument: "An argument was not of a form that the gate accepts.",
  unexpected_argument: "It carried an argument that the action does not declare.",
  missing_resource: "A rule depended on the resource, and none was given.",
};

const describeMark = (act: string, mark: Mark | undefined): string[] =>
  mark === undefined
    ? []
    : [
        `${act} by ${visible(mark.by ?? "Grantbook")} at ${formatInstant(mark.time)} (record ${mark.position})${mark.cause ? `: ${quoted(mark.cause)}` : ""}.`,
      ];

type Refused = EventOf<"operation_refused">;

function marksBehind(authority: Authority, refused: Refused): string[] {
  const { agent, reason } = refused;
  const stop = stopOf(authority, agent);
  if (reason === "stopped" && stop) return describeMark("Stopped", stop);
  return grantsIn(refused).flatMap((grant) => {
    const mandate = mandateOf(grant);
    if (reason === "stopped") return describeMark("Suspended", authority.suspended.get(mandate));
    if (reason !== "revoked") return [];
    return describeMark("Revoked", revocationOf(authority, mandate, grantNameOf(grant)));
  });
}

/** The gate's own words are added only where the recorded call still leads it to the same block. */
export function causesOf(authority: Authority, refused: Refused, time: number): string[] {
  const table = tableOf(authority);
  const words = refused.effects.flatMap((effect) => {
    const judgement = judge(table, refused, effect, { now: () => time });
    const isSame = judgement.verdict === "block" && judgement.reason === refused.reason;
    return isSame
      ? [`In the gate's words: ${visible(explain(table, refused, effect, judgement))}`]
      : [];
  });
  return [MEANINGS[refused.reason], ...marksBehind(authority, refused), ...words.slice(0, 1)];
}
