/** The log in words: one plain sentence for each event, safe for a terminal. */

import { formatInstant } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { Event, EventOf, RecordedEffect } from "../../domain/events.js";
import type { Mandate } from "../../domain/policy/policy.js";
import { EVERY_AGENT, fingerprintOf, tokenId } from "../../domain/state/authority.js";
import { escalationId } from "../../domain/state/escalation.js";
import { counted, listed, quoted, shortened, visible } from "../../domain/text.js";
import { type Outcome, operationId, requestId } from "../../domain/verdict.js";
import { distinct, present } from "../collections.js";

const MAX_NAMED = 5;

function few(names: readonly string[]): string {
  const rest = names.length - MAX_NAMED;
  return listed(rest > 1 ? [...names.slice(0, MAX_NAMED), `${rest} more`] : names, "and");
}

const because = (cause: string | undefined) => (cause === undefined ? "" : `: ${quoted(cause)}`);
const agentOrAll = (agent: string) => (agent === EVERY_AGENT ? "every agent" : agent);

/** A refused caller can give any name, and none may pass for our own words. */
const name = (text: string) => (/^[^\s"]{1,200}$/.test(text) ? text : quoted(text));

function effect({ action, resource }: RecordedEffect): string {
  if (resource === undefined) return name(action);
  return `${name(action)} on ${name(shortened(resource, 160))}`;
}

const effects = (event: { readonly effects: readonly RecordedEffect[] }) =>
  few(event.effects.map(effect));

function terms({ grants, starts, ends }: Mandate): string {
  const actions = (kind: "allow" | "ask") =>
    few(distinct(Object.values(grants).flatMap((grant) => grant[kind] ?? [])));
  const [allowed, asked] = [actions("allow"), actions("ask")];
  return present([
    allowed && `allow ${allowed}`,
    asked && `ask for ${asked}`,
    !allowed && !asked && "no grants",
    starts !== undefined && `from ${formatInstant(starts)}`,
    ends !== undefined && `until ${formatInstant(ends)}`,
  ]).join("; ");
}

function started(event: EventOf<"operation_started">, position: number): string {
  const grants = few(distinct(event.effects.map(({ grant }) => grant)));
  if (event.inHost) {
    const instead = event.request === undefined ? "" : `, in place of ${requestId(event.request)}`;
    return `${event.agent} asked in the host's prompt for ${effects(event)} under ${grants}${instead} (${operationId(position)})`;
  }
  const approval =
    event.reason === "approved" && event.request !== undefined
      ? `, as approved in ${requestId(event.request)}`
      : "";
  return `${event.agent} was allowed ${effects(event)} under ${grants}${approval} (${operationId(position)})`;
}

function refused(event: EventOf<"operation_refused">): string {
  const { agent, verdict, reason, operation, request } = event;
  const link = present([
    operation !== undefined && `, see ${operationId(operation)}`,
    request !== undefined && `, see ${requestId(request)}`,
  ]);
  const answer = `${verdict} (${reason}${link.join("")})`;
  return event.observed
    ? `${name(agent)} tried ${effects(event)}, which would have been refused; not enforced: ${answer}`
    : `${name(agent)} was refused ${effects(event)}: ${answer}`;
}

function escalated(event: EventOf<"escalated">, position: number): string {
  const { agent, route, people, agents, action, category, domain } = event;
  const about = action ?? category ?? domain;
  const question = `${agent} escalated a question${about === undefined ? "" : ` about ${about}`}`;
  const to = few([...people, ...agents.map((id) => `agent ${id}`)]);
  const fate =
    route === "yours"
      ? ", and was told that it is its own decision"
      : ` to ${to}${route === "prohibited" ? ", who cannot approve it" : ""}`;
  return `${question}${fate} (${escalationId(position)})`;
}

const ending = ({ status, noEffect }: EventOf<"operation_finished" | "resolved">) =>
  noEffect ? `${status}, with no effect` : status;

const FINDINGS: Record<Outcome, string> = {
  verified: "verified: the system shows what was authorised",
  mismatched: "mismatched: the system does not show what was authorised",
  unreadable: "unreadable: the system could not be read",
  claimed: "claimed: there was nothing to check",
};

const INVITATIONS: Record<EventOf<"invited">["kind"], (person: string) => string> = {
  invitation: (person) => `invited ${person} to enrol a first key`,
  device: (person) => `invited a further device of ${person}`,
  recovery: (person) => `invited ${person} to replace a lost key, as an admin's recovery`,
};

/** `who` signed or wrote the record that stands at `position`. */
type Wording<Type extends Event["type"]> = (
  event: EventOf<Type>,
  who: string,
  position: number,
) => string;

const WORDINGS: { readonly [Type in Event["type"]]: Wording<Type> } = {
  ledger_created: ({ ledger }, who) => `${who} created ledger ${ledger}`,
  settings_set: ({ settings }, who) =>
    `${who} set the policy's settings (${Object.keys(settings).join(", ") || "all defaults"})`,
  person_set: ({ id, person }, who) => `${who} set person ${id}${person.admin ? ", an admin" : ""}`,
  person_removed: ({ id }, who) => `${who} removed person ${id}`,
  action_set: ({ id, action }, who) => `${who} set action ${id}, of risk ${action.risk}`,
  action_removed: ({ id }, who) => `${who} removed action ${id}`,
  agent_set: ({ id, agent }, who) => `${who} set agent ${id}, owned by ${agent.owner}`,
  agent_removed: ({ id }, who) => `${who} removed agent ${id}`,
  mandate_set: ({ id, mandate }, who) =>
    `${who} set mandate ${id} for ${mandate.agent} (${terms(mandate)})`,
  mandate_removed: ({ id }, who) => `${who} removed mandate ${id}`,
  revoked: ({ id, cause }, who) => `${who} revoked ${id}${because(cause)}`,
  regranted: ({ id }, who) => `${who} granted ${id} again, after its revocation`,
  stopped: ({ agent, cause }, who) => `${who} stopped ${agentOrAll(agent)}${because(cause)}`,
  resumed: ({ agent, cause, mandates }, who) =>
    `${who} resumed ${few([agentOrAll(agent), ...mandates.map((id) => `mandate ${id}`)])}${because(cause)}`,
  invited: ({ person, kind }, who) => `${who} ${INVITATIONS[kind](person)}`,
  key_enrolled: ({ person, publicKey }) => `${person} enrolled key ${fingerprintOf(publicKey)}`,
  key_revoked: ({ key, cause }, who) => `${who} revoked key ${key}${because(cause)}`,
  token_issued: ({ agent, expires }, who, position) =>
    `${who} issued token ${tokenId(position)} to ${agent ?? "an auditor"}, until ${formatInstant(expires)}`,
  token_revoked: ({ token, cause }, who) =>
    `${who} revoked token ${tokenId(token)}${because(cause)}`,
  recovered: ({ restored, cause }, who) =>
    `${who} accepted ${restored ? "a restored ledger, which stopped every agent" : "a corrected clock"}${because(cause)}`,
  ledger_closed: ({ to }, who) => `${who} closed the ledger in this store, to move it to ${to}`,
  ledger_opened: ({ store }, who) => `${who} opened the ledger in ${store}`,
  ledger_restored: ({ from }) => `Grantbook restored the ledger from ${from}`,
  ledger_replaced: ({ by }) => `Grantbook replaced this copy of the ledger with ${by}`,
  approved: ({ request, expires }, who) =>
    `${who} approved ${requestId(request)}, for one use until ${formatInstant(expires)}`,
  rejected: ({ request, reason }, who) => `${who} rejected ${requestId(request)}${because(reason)}`,
  resolved: (event, who) =>
    `${who} resolved ${operationId(event.operation)} as ${ending(event)}${because(event.cause)}`,
  withdrawal_opened: ({ operation, owner, cause }, who) =>
    `${who} opened the withdrawal of ${operationId(operation)}, for ${owner} to see to${because(cause)}`,
  withdrawal_closed: ({ operation, check, unrecalled }, who) =>
    `${who} closed the withdrawal of ${operationId(operation)}${because(check)}${unrecalled ? `; not recalled${because(unrecalled)}` : ""}`,
  attested: ({ item, note }, who) => `${who} attested ${name(item)}${because(note)}`,
  escalated: (event, _, position) => escalated(event, position),
  answered: ({ escalation }, who) =>
    `${who} answered ${escalationId(escalation)}, which grants nothing`,
  agent_answered: ({ escalation, agent }) =>
    `${agent} answered ${escalationId(escalation)}, unsigned, which grants nothing`,
  parts_activated: (_, who) => `${who} signed a statement that is stored in the records before it`,
  statement_part: ({ index }, who) => `${who} stored part ${index + 1} of a large statement`,
  operation_started: (event, _, position) => started(event, position),
  operation_refused: refused,
  approval_requested: (event, _, position) =>
    `${event.agent} asked for approval of ${effects(event)} (${requestId(position)})`,
  lease_renewed: ({ operation, leaseEnds }, who) =>
    `${who} renewed the lease of ${operationId(operation)} until ${formatInstant(leaseEnds)}`,
  operation_finished: (event, who) =>
    `${who} reported ${operationId(event.operation)} as ${ending(event)}${event.inHost ? "; it was approved in the host's prompt, unsigned" : ""}`,
  operation_reopened: ({ state }) =>
    `Grantbook reopened ${operationId(state.position)} for a late report`,
  read_back: ({ operation, outcome, provisional }) =>
    `Grantbook read ${operationId(operation)} back as ${FINDINGS[outcome]}${provisional ? ", so far" : ""}`,
  mandate_suspended: ({ mandate, after, count }) =>
    `Grantbook suspended mandate ${mandate} after ${counted(count, `${after} operation`)}`,
  period_began: ({ periods }) =>
    `Grantbook began the budget hour of ${formatInstant(periods.hour)}`,
  run_spent: ({ mandate, action, run, tally }) =>
    `Grantbook counted ${counted(tally.count, "use")} of ${action} under ${mandate} in run ${quoted(run)}`,
  identity_written: ({ agent, file }) => `Grantbook wrote the identity of ${agent} to ${file}`,
  identity_removed: ({ agent, file }) => `Grantbook removed the identity of ${agent} from ${file}`,
  request_lapsed: ({ request, at }) =>
    `${requestId(request)} lapsed unused at ${formatInstant(at)}`,
  lease_lapsed: ({ operation, at }) =>
    `The lease of ${operationId(operation)} ran out at ${formatInstant(at)}, with its outcome unknown`,
  mandate_ending: ({ mandate, agent, ends }) =>
    `Grantbook gave notice that mandate ${mandate} of ${agent} ends at ${formatInstant(ends)}`,
  drift_changed: ({ contradictions, warnings }) =>
    `Grantbook found that the instruction files now have ${counted(contradictions, "contradiction")} and ${counted(warnings, "warning")}`,
  payloads_erased: ({ count, through }) =>
    `Grantbook erased ${counted(count, "payload")} past retention, up to record ${through}`,
};

export function describeEvent(
  event: Event,
  { actor, position }: Pick<Entry, "actor" | "position">,
): string {
  const who = actor === "system" ? "Grantbook" : actor.slice(actor.indexOf(":") + 1);
  return `${visible((WORDINGS[event.type] as Wording<Event["type"]>)(event, who, position))}.`;
}

/** It only keeps the books for another event of its record. */
export const isBookkeeping = ({ type }: Event): boolean =>
  type === "period_began" || type === "run_spent" || type === "operation_reopened";

export interface LogEntry {
  readonly position: number;
  readonly time: string;
  /** `person:ID`, `agent:ID` or `system`. */
  readonly actor: string;
  /** The fingerprint of the key that signed it. */
  readonly key?: string | undefined;
  readonly hash: string;
  /** As recorded, each with its sentence. */
  readonly events: readonly (Event & { readonly sentence: string })[];
  /** What to show a person: the sentences that matter, and how many of a long record are left out. */
  readonly summary: readonly string[];
  /** It lies at or past damage, so neither its place nor its signature has been checked. */
  readonly unchecked?: true;
}

const MAX_SUMMARY = 20;

/** The summary has the `sought` events if there are any, and else the first few. */
export function logEntry(entry: Entry, sought: readonly Event[] = []): LogEntry {
  const { position, time, actor, signer, hash, events } = entry;
  const told = events.every(isBookkeeping) ? events : events.filter((each) => !isBookkeeping(each));
  const shown = sought.length > 0 ? sought : told.slice(0, MAX_SUMMARY);
  const rest = told.length - shown.length;
  return {
    position,
    time: formatInstant(time),
    actor,
    key: signer?.key,
    hash,
    events: events.map((event) => ({ ...event, sentence: describeEvent(event, entry) })),
    summary: [
      ...shown.map((event) => describeEvent(event, entry)),
      ...(rest > 0 ? [`And ${counted(rest, "other change")} in the same record.`] : []),
    ],
  };
}

/** A position and a time, with lines beside them. The time is exact, so it can be given to `--at`. */
export function stamped(position: number, time: string, lines: readonly string[]): string[] {
  const stamp = `${String(position).padStart(7)}  ${new Date(time).toISOString()}  `;
  return lines.map((line, index) => (index === 0 ? stamp : " ".repeat(stamp.length)) + line);
}

export const describeEntry = ({ position, time, summary, unchecked }: LogEntry): string[] =>
  stamped(position, time, unchecked ? summary.map((line) => `[unchecked] ${line}`) : summary);
