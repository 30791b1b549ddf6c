import type { Event, Stamp } from "./events.js";

/** One record of the log, as projections read it. */
export interface Entry extends Stamp {
  /** `person:ID`, `agent:ID` or `system`. */
  readonly actor: string;
  readonly hash: string;
  /** The position of the last change of Authority before this record. */
  readonly authority: number;
  /** The hash of its payload, if it has one. */
  readonly payload?: string | undefined;
  readonly events: readonly Event[];
}

/** Such an event goes by its record's position. */
export const beginsSubject = ({ type }: { readonly type: string }): boolean =>
  type === "operation_started" || type === "approval_requested" || type === "escalated";

/** The positions of the operation, the request or the escalation that an event belongs to. */
export function subjectsOf(event: Event, position: number): number[] {
  return [
    ...(beginsSubject(event) ? [position] : []),
    ...("operation" in event && event.operation !== undefined ? [event.operation] : []),
    ...("request" in event && event.request !== undefined ? [event.request] : []),
    ...("escalation" in event ? [event.escalation] : []),
  ];
}
