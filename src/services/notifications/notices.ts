/** What in the log people are told of. A notice is made of the chain alone, never of a payload. */
import { formatInstant } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { Event, EventOf, RecordedEffect } from "../../domain/events.js";
import { stewardsOf } from "../../domain/policy/policy.js";
import type { Authority } from "../../domain/state/authority.js";
import { escalationId } from "../../domain/state/escalation.js";
import { decidersOf } from "../../domain/state/roles.js";
import { counted, shortened, visible } from "../../domain/text.js";
import { operationId, requestId } from "../../domain/verdict.js";
import type { Log } from "../../ledger/log.js";

export const TITLES = {
  "request.opened": "An agent asks for approval",
  "escalation.opened": "An agent has a question",
  "operation.mismatched": "A system does not show what was authorised",
  "operation.unknown": "An outcome is unknown",
  "mandate.suspended": "A mandate is suspended",
  "mandate.ending": "A mandate is about to end",
} as const;

export interface Notice {
  readonly type: keyof typeof TITLES;
  /** `req-12`, `esc-12`, `op-12`, or a mandate's id. */
  readonly subject: string;
  readonly agent: string;
  readonly people: readonly string[];
  /** One line. It holds text that agents chose. */
  readonly summary: string;
  /** The console's page. */
  readonly page: string;
}

/** True of the stored text of every record that gives a notice, so that few need decoding. */
export const MAY_NOTIFY =
  /"type":"(?:approval_requested|escalated|lease_lapsed|mandate_suspended|mandate_ending)"|"outcome":"mismatched"|"status":"unknown"/;

const MAX_EFFECTS = 3;

function describeEffects(effects: readonly RecordedEffect[]): string {
  const named = effects.slice(0, MAX_EFFECTS).map(({ action, resource }) => {
    const on = resource === undefined ? "" : ` on ${shortened(visible(resource), 120)}`;
    return `${shortened(visible(action), 120)}${on}`.toWellFormed();
  });
  const rest = effects.length - named.length;
  return [...named, ...(rest > 0 ? [`${rest} more`] : [])].join(", ");
}

function stewards({ agents }: Authority, agent: string): string[] {
  const card = agents.get(agent);
  return card ? stewardsOf(card) : [];
}

function ofRequest(authority: Authority, event: EventOf<"approval_requested">, at: number): Notice {
  const { agent, effects, expires } = event;
  const subject = requestId(at);
  const asking = effects.toSorted((a, b) => Number(!a.asks) - Number(!b.asks));
  return {
    type: "request.opened",
    subject,
    agent,
    people: decidersOf(authority, event),
    summary: `${agent} asks for ${describeEffects(asking)} (${subject}). It expires at ${formatInstant(expires)}.`,
    page: `inbox/${subject}`,
  };
}

function ofEscalation(event: EventOf<"escalated">, at: number): Notice {
  const { agent, people, action, category, domain } = event;
  const subject = escalationId(at);
  const about = action ?? category ?? domain;
  const summary = `${agent} has a question${about ? ` about ${about}` : ""} (${subject}).`;
  return { type: "escalation.opened", subject, agent, people, summary, page: `inbox/${subject}` };
}

/** For those who can resolve it. A repeatable operation of unknown outcome closes by itself. */
async function ofOperation(log: Log, authority: Authority, at: number, isUnknown: boolean) {
  const started = (await log.entry(at))?.events.find((each) => each.type === "operation_started");
  if (!started || (isUnknown && started.effects.every((each) => each.repeatable))) return undefined;
  const { agent, effects } = started;
  const subject = operationId(at);
  const what = `${describeEffects(effects)} by ${agent} (${subject})`;
  return {
    type: isUnknown ? "operation.unknown" : "operation.mismatched",
    subject,
    agent,
    people: [...stewards(authority, agent), ...decidersOf(authority, started)],
    summary: isUnknown
      ? `Nobody knows whether ${what} had its effect. Repeats are blocked until it is resolved.`
      : `${what} was reported as done, but the readback differs.`,
    page: `inbox/${subject}`,
  } satisfies Notice;
}

function ofMandate(authority: Authority, event: EventOf<"mandate_suspended" | "mandate_ending">) {
  const { mandate } = event;
  const agent = authority.mandates.get(mandate)?.agent;
  if (agent === undefined) return undefined;
  const fate =
    event.type === "mandate_ending"
      ? `ends at ${formatInstant(event.ends)}`
      : `is suspended, after ${counted(event.count, `${event.after} operation`)}`;
  return {
    type: event.type === "mandate_ending" ? "mandate.ending" : "mandate.suspended",
    subject: mandate,
    agent,
    people: stewards(authority, agent),
    summary: `Mandate ${mandate} of ${agent} ${fate}.`,
    page: `agents/${encodeURIComponent(agent)}`,
  } satisfies Notice;
}

/** Whose it is follows from the Authority at the head: those who can act on it now. */
export async function noticeOf(
  log: Log,
  authority: Authority,
  event: Event,
  { position }: Entry,
): Promise<Notice | undefined> {
  switch (event.type) {
    case "approval_requested":
      return ofRequest(authority, event, position);
    case "escalated":
      return event.route === "yours" ? undefined : ofEscalation(event, position);
    case "lease_lapsed":
      return ofOperation(log, authority, event.operation, true);
    case "operation_finished":
      if (event.status !== "unknown") return undefined;
      return ofOperation(log, authority, event.operation, true);
    case "read_back":
      if (event.outcome !== "mismatched" || event.provisional) return undefined;
      return ofOperation(log, authority, event.operation, false);
    case "mandate_suspended":
    case "mandate_ending":
      return ofMandate(authority, event);
    default:
      return undefined;
  }
}
