/** Events in everyday words. Those without any here keep the log's own sentence. */
import type { Event } from "../../../domain/events.js";
import { EVERY_AGENT } from "../../../domain/state/authority.js";
import { escalationId } from "../../../domain/state/escalation.js";
import { listed, quoted } from "../../../domain/text.js";
import { operationId, requestId } from "../../../domain/verdict.js";
import { type CallEvent, isCall } from "../../../projections/audit/topics.js";
import type { Names } from "../data/names.js";
import type { Tone } from "./common.js";
import type { IconName } from "./icons.js";

const idOf = (actor: string) => actor.slice(actor.indexOf(":") + 1);

/** The log's sentences begin with their actor's id. */
export function withName(names: Names, actor: string, sentence: string): string {
  const id = idOf(actor);
  if (!sentence.startsWith(`${id} `)) return sentence;
  return (
    (actor.startsWith("agent:") ? names.agent(id) : names.person(id)) + sentence.slice(id.length)
  );
}

function tellCall(names: Names, event: CallEvent, action: string): string {
  const [who, what] = [names.agent(event.agent), names.verb(action)];
  if (event.type === "approval_requested") return `${who} asked to ${what}.`;
  if (event.type === "operation_refused") {
    const was = event.observed ? "would have been" : "was";
    return `${who} tried to ${what}, and ${was} refused: ${event.reason.replaceAll("_", " ")}.`;
  }
  if (event.inHost) return `${who} asked in the host’s prompt to ${what}.`;
  return `${who} was allowed to ${what}${event.reason === "approved" ? ", as approved" : ""}.`;
}

export function tell(names: Names, actor: string, event: Event & { sentence: string }): string {
  const signer = names.person(idOf(actor));
  if (event.type === "approved") return `${signer} approved ${requestId(event.request)}.`;
  if (event.type === "stopped" || event.type === "resumed") {
    const whom = event.agent === EVERY_AGENT ? "every agent" : names.agent(event.agent);
    return `${signer} ${event.type} ${whom}${event.cause ? `: ${quoted(event.cause)}` : ""}.`;
  }
  if (event.type === "escalated" && event.route !== "yours") {
    const to = [...event.people.map(names.person), ...event.agents.map(names.agent)];
    return `${names.agent(event.agent)} put a question to ${listed(to, "and")}.`;
  }
  const [effect, another] = isCall(event) ? event.effects : [];
  return isCall(event) && effect && !another
    ? tellCall(names, event, effect.action)
    : withName(names, actor, event.sentence);
}

type Look = readonly [Tone, IconName];

const LOOKS: Readonly<Record<string, Look>> = {
  operation_started: ["good", "check"],
  operation_refused: ["bad", "never"],
  approval_requested: ["wait", "ask"],
  escalated: ["info", "ask"],
  approved: ["good", "pen"],
  rejected: ["bad", "pen"],
  revoked: ["bad", "pen"],
  stopped: ["bad", "pause"],
  mandate_suspended: ["bad", "pause"],
  verified: ["good", "check"],
  mismatched: ["bad", "alert"],
  failed: ["bad", "cross"],
  unknown: ["wait", "alert"],
  unreadable: ["wait", "alert"],
};

export function lookOf(event: { type: string; outcome?: string; status?: string }, actor: string) {
  const plain: Look = actor.startsWith("person:") ? ["info", "pen"] : ["quiet", "dot"];
  const [tone, icon] = LOOKS[event.outcome ?? event.status ?? event.type] ?? plain;
  return { tone, icon };
}

/** The page and id that tell the whole of what this event is a part of. */
export function subjectOf(event: Event, position: number): [string, string] | undefined {
  if (event.type === "escalated") return ["inbox", escalationId(position)];
  if ("escalation" in event) return ["inbox", escalationId(event.escalation)];
  if (event.type === "operation_started") return ["history", operationId(position)];
  if (event.type === "approval_requested") return ["history", requestId(position)];
  if (event.type === "operation_refused") return ["history", `${position}`];
  if ("operation" in event) return ["history", operationId(event.operation)];
  return "request" in event ? ["history", requestId(event.request)] : undefined;
}
