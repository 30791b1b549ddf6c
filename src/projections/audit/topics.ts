/** What each event is about, in the words by which the log is searched. */

import type { Entry } from "../../domain/entry.js";
import type { Event, EventOf, RecordEvent } from "../../domain/events.js";
import { mandateOf } from "../../domain/policy/policy.js";
import { type Authority, EVERY_AGENT, fingerprintOf } from "../../domain/state/authority.js";
import type { Reason, Verdict } from "../../domain/verdict.js";

export const FACETS = ["agent", "person", "action", "verdict", "mandate"] as const;
export type Facet = (typeof FACETS)[number];

/** A `pattern` is an action with a wildcard, as a mandate names it. */
export const topic = (kind: Facet | "pattern", name: string): string => `${kind} ${name}`;

/** Every record but the inert parts of a large statement. */
export const LISTED = "listed";
export const ALL_AGENTS = "all agents";

export type CallEvent = EventOf<"operation_started" | "operation_refused" | "approval_requested">;

export const isCall = (event: Event | RecordEvent): event is CallEvent =>
  event.type === "operation_started" ||
  event.type === "operation_refused" ||
  event.type === "approval_requested";

export interface Answer {
  readonly verdict: Verdict;
  readonly reason: Reason;
}

/** What the gate answered. */
export function answerOf(event: CallEvent): Answer {
  if (event.type === "operation_refused") return { verdict: event.verdict, reason: event.reason };
  return event.type === "approval_requested" || event.inHost
    ? { verdict: "needs_approval", reason: "approval_required" }
    : { verdict: "allow", reason: event.reason };
}

/** Without a name: every escalation. */
export const escalationTopic = (side: "from" | "to", name?: string): string =>
  name === undefined ? "escalated" : `escalated-${side} ${name}`;

/** The later steps of an operation, request or escalation are about these too. */
export function subjectTopics(event: Event): string[] {
  if (event.type !== "escalated") return isCall(event) ? callTopics(event) : [];
  const { agent, agents, people, action } = event;
  return [
    ...[agent, ...agents].map((id) => topic("agent", id)),
    ...people.map((id) => topic("person", id)),
    ...(action === undefined ? [] : [topic("action", action)]),
  ];
}

function callTopics({ agent, effects }: CallEvent): string[] {
  const topics = [topic("agent", agent)];
  for (const { action, grant } of effects) {
    topics.push(topic("action", action));
    if (grant !== undefined) topics.push(topic("mandate", mandateOf(grant)));
  }
  return topics;
}

/** The operation, request or escalation of which this record is a later step. */
export function continued({ events }: Entry): number | undefined {
  for (const event of events) {
    if (isCall(event)) continue;
    if ("operation" in event) return event.operation;
    if ("request" in event) return event.request;
    if ("escalation" in event) return event.escalation;
  }
  return undefined;
}

const ALLOWED = topic("verdict", "allow");
const ASKED = topic("verdict", "needs_approval");

const agentTopic = (agent: string) => (agent === EVERY_AGENT ? ALL_AGENTS : topic("agent", agent));
const actionTopic = (action: string) => topic(action.includes("*") ? "pattern" : "action", action);

/** Give it events in order: it remembers whose each mandate, key and token is. */
export class Topics {
  private readonly agents = new Map<string, string>();
  private readonly holders = new Map<string, string>();
  /** By the position of its issue. An auditor's token has no agent. */
  private readonly bearers = new Map<number, string | undefined>();

  constructor({ mandates, keys, tokens }: Authority) {
    for (const [id, { agent }] of mandates) this.agents.set(id, agent);
    for (const [id, { person }] of keys) this.holders.set(id, person);
    for (const { position, agent } of tokens.values()) this.bearers.set(position, agent);
  }

  /** Without those of the operation or request that it continues. */
  ofEntry({ events, signer, position }: Entry): string[] {
    const topics = signer ? [topic("person", signer.person)] : [];
    if (events.some(({ type }) => type !== "statement_part")) topics.push(LISTED);
    for (const event of events) for (const each of this.ofEvent(event, position)) topics.push(each);
    return topics;
  }

  ofEvent(event: Event, position: number): readonly string[] {
    switch (event.type) {
      case "operation_started":
        return [...callTopics(event), event.inHost ? ASKED : ALLOWED];
      case "approval_requested":
        return [...callTopics(event), ASKED];
      case "operation_refused":
        return [...callTopics(event), topic("verdict", event.verdict)];
      case "escalated":
        return [
          ...subjectTopics(event),
          escalationTopic("from"),
          escalationTopic("from", event.agent),
          ...[...event.people, ...event.agents].map((id) => escalationTopic("to", id)),
        ];
      case "mandate_set":
        return this.ofNewMandate(event);
      case "mandate_removed":
      case "revoked":
      case "regranted":
        return this.ofMandate(event.id.includes("/") ? mandateOf(event.id) : event.id);
      case "mandate_suspended":
      case "mandate_ending":
        return this.ofMandate(event.mandate);
      case "action_set":
      case "action_removed":
        return [topic("action", event.id)];
      case "agent_set":
      case "agent_removed":
        return [topic("agent", event.id)];
      case "resumed":
        return [agentTopic(event.agent), ...event.mandates.flatMap((id) => this.ofMandate(id))];
      case "token_issued":
        this.bearers.set(position, event.agent);
        return this.ofToken(position);
      case "token_revoked":
        return this.ofToken(event.token);
      case "recovered":
        return event.restored ? [ALL_AGENTS] : [];
      default:
        return [
          ...("agent" in event && event.agent !== undefined ? [agentTopic(event.agent)] : []),
          ...this.peopleIn(event).map((person) => topic("person", person)),
        ];
    }
  }

  private ofMandate(id: string): string[] {
    const agent = this.agents.get(id);
    return [topic("mandate", id), ...(agent === undefined ? [] : [topic("agent", agent)])];
  }

  private ofToken(position: number): string[] {
    const agent = this.bearers.get(position);
    return agent === undefined ? [] : [topic("agent", agent)];
  }

  /** A mandate that changes hands concerns both agents. */
  private ofNewMandate({ id, mandate }: EventOf<"mandate_set">): string[] {
    const before = this.ofMandate(id);
    this.agents.set(id, mandate.agent);
    const actions = Object.values(mandate.grants).flatMap(({ allow = [], ask = [] }) => [
      ...allow,
      ...ask,
    ]);
    return [...before, topic("agent", mandate.agent), ...actions.map(actionTopic)];
  }

  private peopleIn(event: Event): string[] {
    switch (event.type) {
      case "person_set":
      case "person_removed":
        return [event.id];
      case "key_enrolled":
        this.holders.set(fingerprintOf(event.publicKey), event.person);
        return [event.person];
      case "key_revoked": {
        const holder = this.holders.get(event.key);
        return holder === undefined ? [] : [holder];
      }
      case "invited":
        return [event.person];
      case "withdrawal_opened":
        return [event.owner];
      default:
        return [];
    }
  }
}
