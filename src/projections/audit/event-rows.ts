/** History as a table: one row for each event, and for each effect of a call. */
import { formatInstant } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { Event } from "../../domain/events.js";
import { escalationId } from "../../domain/state/escalation.js";
import { visible } from "../../domain/text.js";
import { operationId, requestId } from "../../domain/verdict.js";
import type { Cell } from "../csv.js";
import { answerOf } from "./topics.js";

/** Fields with a column of their own. The others go into `details`, as JSON. */
const FIELDS = [
  "agent",
  "action",
  "resource",
  "verdict",
  "reason",
  "grant",
  "operation",
  "request",
  "status",
  "outcome",
] as const;

export const EVENT_COLUMNS = [
  "position",
  "time",
  "actor",
  "signing_key",
  "event",
  ...FIELDS,
  "details",
  "hash",
];

type Fields = Readonly<Record<string, unknown>>;

/** What follows from the kind of event, and is not stored in it. */
function implied(event: Event, position: number): Fields {
  if (event.type === "escalated") return { escalation: escalationId(position) };
  if (event.type === "operation_started")
    return { ...answerOf(event), operation: operationId(position) };
  return event.type === "approval_requested"
    ? { ...answerOf(event), request: requestId(position) }
    : {};
}

function fieldsOf(event: Event, position: number): Fields[] {
  const { type, effects, operation, request, ...stored } = event as Fields;
  const fields = {
    ...stored,
    // The statement that activates the parts has a row for each event in them.
    ...(type === "statement_part" && { text: undefined }),
    operation: typeof operation === "number" ? operationId(operation) : undefined,
    request: typeof request === "number" ? requestId(request) : undefined,
    ...("escalation" in event && { escalation: escalationId(event.escalation) }),
    ...implied(event, position),
  };
  const parts = effects as readonly Fields[] | undefined;
  return parts?.length ? parts.map((effect) => ({ ...fields, ...effect })) : [fields];
}

/** Escapes keep it valid JSON, where `visible` would not. */
const jsonCell = (fields: Fields): string =>
  JSON.stringify(fields).replace(/[^ -~]/gu, (each) =>
    visible(each) === each
      ? each
      : each.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );

export function eventRows({ position, time, actor, signer, hash, events }: Entry): Cell[][] {
  const stamp = [position, formatInstant(time), visible(actor), signer?.key];
  return events.flatMap((event) =>
    fieldsOf(event, position).map((fields) => {
      const rest: Record<string, unknown> = { ...fields };
      const cells = FIELDS.map((name) => {
        const value = fields[name];
        if (typeof value !== "string") return undefined;
        rest[name] = undefined;
        return visible(value);
      });
      return [...stamp, event.type, ...cells, jsonCell(rest), hash];
    }),
  );
}
