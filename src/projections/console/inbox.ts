/** Everything that waits for a person, with the reader's own first. */
import { formatInstant } from "../../domain/calendar.js";
import type { Moment } from "../../domain/state/activity.js";
import { escalationId, hasLapsed } from "../../domain/state/escalation.js";
import { requestStatus, standingApprovals } from "../../domain/state/request.js";
import { decidersOf, isSteward } from "../../domain/state/roles.js";
import { requestId } from "../../domain/verdict.js";
import type { Attention } from "../outcomes/attention.js";

export interface InboxRow {
  /** Of a request, an escalation or an operation; for a suspension, `mandate-ID`. */
  readonly id: string;
  readonly kind: "request" | "escalation" | Attention["kind"];
  readonly agent: string;
  readonly action?: string | undefined;
  readonly resource?: string | undefined;
  readonly since: string;
  /** It waits for the reader, and not only for someone else. */
  readonly yours: boolean;
  /** The beginning of an escalation's question. */
  readonly question?: string | undefined;
  readonly attention?: Attention;
}

const rank = ({ kind }: InboxRow) => (kind === "request" ? 0 : kind === "escalation" ? 1 : 2);

function requestRows({ authority, activity, now }: Moment, reader: string): InboxRow[] {
  return [...activity.requests.values()]
    .filter((request) => requestStatus(authority, request, now) === "pending")
    .map((request) => {
      const effect = request.effects.find(({ asks }) => asks) ?? request.effects[0];
      const approvals = standingApprovals(authority, request, now);
      return {
        id: requestId(request.position),
        kind: "request",
        agent: request.agent,
        action: effect?.action,
        resource: effect?.resource,
        since: formatInstant(request.time),
        yours:
          decidersOf(authority, request).includes(reader) &&
          approvals.every(({ person }) => person !== reader),
      };
    });
}

const escalationRows = ({ activity, now }: Moment, reader: string): InboxRow[] =>
  [...activity.escalations.values()]
    .filter((escalation) => !hasLapsed(escalation, now))
    .map(({ position, agent, action, time, people }) => ({
      id: escalationId(position),
      kind: "escalation",
      agent,
      action,
      since: formatInstant(time),
      yours: people.includes(reader),
    }));

function attentionRow({ authority }: Moment, reader: string, attention: Attention): InboxRow {
  const { kind, agent, mandate, operationId, effects = [], since } = attention;
  const mayResolve =
    kind !== "withdrawal" && decidersOf(authority, { agent, effects }).includes(reader);
  return {
    id: operationId ?? `mandate-${mandate}`,
    kind,
    agent,
    action: effects[0]?.action,
    resource: effects[0]?.resource,
    since,
    yours: mayResolve || isSteward(authority, reader, agent),
    attention,
  };
}

/** Requests come first, since an agent waits on each. Within a kind, the oldest. */
export function inboxOf(moment: Moment, attention: readonly Attention[], reader = ""): InboxRow[] {
  // An operation in doubt can be under withdrawal too, and is listed once, for the graver.
  const doubts = attention.map((each) => attentionRow(moment, reader, each));
  const once = new Map(doubts.toReversed().map((row) => [row.id, row]));
  return [...requestRows(moment, reader), ...escalationRows(moment, reader), ...once.values()].sort(
    (a, b) =>
      Number(b.yours) - Number(a.yours) ||
      rank(a) - rank(b) ||
      Date.parse(a.since) - Date.parse(b.since),
  );
}
