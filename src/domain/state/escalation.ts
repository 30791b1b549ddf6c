/** A question that an agent has put to whoever holds the decision. */
import type { EventOf } from "../events.js";
import { DAY } from "../policy/values.js";

export const ESCALATION_LIFETIME = 7 * DAY;
/** For each agent. */
export const MAX_OPEN_ESCALATIONS = 25;

export interface Escalation extends Omit<EventOf<"escalated">, "type"> {
  readonly position: number;
  readonly time: number;
}

export const escalationId = (position: number): string => `esc-${position}`;

export function escalationPosition(id: unknown): number | undefined {
  const parts = typeof id === "string" ? /^esc-([1-9]\d{0,14})$/i.exec(id.trim()) : null;
  return parts ? Number(parts[1]) : undefined;
}

export const hasLapsed = ({ time }: Pick<Escalation, "time">, now: number): boolean =>
  now >= time + ESCALATION_LIFETIME;

export type AnswerEvent = EventOf<"answered" | "agent_answered">;

/** An agent's answer is unsigned, so it counts only from one that the question went to. */
export const settles = (event: AnswerEvent, { agents }: Escalation): boolean =>
  event.type === "answered" || agents.includes(event.agent);
