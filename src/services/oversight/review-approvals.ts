/** Requests that are approved again and again, and a mandate that would spare people the question. */

import * as E from "fp-ts/lib/Either.js";
import { dump } from "js-yaml";
import { formatWallClock } from "../../domain/calendar.js";
import type { RecordedEffect } from "../../domain/events.js";
import type { TableAction } from "../../domain/gate/table.js";
import { grantNameOf, mandateOf, timezoneOf } from "../../domain/policy/policy.js";
import { DAY, MAX_NAME_LENGTH } from "../../domain/policy/values.js";
import { Activity } from "../../domain/state/activity.js";
import { type Authority, authorityOf, originOf } from "../../domain/state/authority.js";
import { counted, listed, someOf } from "../../domain/text.js";
import { operationId, requestId } from "../../domain/verdict.js";
import { type CallEvent, isCall } from "../../projections/audit/topics.js";
import { grouped, present } from "../../projections/collections.js";
import { redecide } from "../../projections/replay/call.js";
import type { Mention } from "../../projections/review/history.js";
import { narrowestMandate } from "../../projections/review/mandate.js";
import type { ReviewItem, Scene } from "../../projections/review/review.js";
import type { CheckedRecords } from "../history/links.js";
import { parsePolicy } from "../policy/policy-file.js";

/** One effect that a person answered. */
interface Answered {
  readonly position: number;
  readonly time: number;
  readonly event: CallEvent;
  readonly effect: RecordedEffect;
}

const REPEATED = 3;
/** How far back approvals count, and how long the proposed mandate lasts. */
const SPAN = 30 * DAY;

const topicOf = ({ event, effect }: Answered) => `${event.agent}:${effect.action}`;

async function answeredIn(
  records: CheckedRecords,
  mentions: readonly Mention[],
): Promise<Answered[]> {
  const answered: Answered[] = [];
  for (const [position, time] of mentions) {
    const event = (await records.entry(position)).events.find(isCall);
    if (event === undefined) continue;
    const isWhole = event.type === "operation_started" && !event.inHost;
    for (const effect of event.effects)
      if (isWhole || effect.asks) answered.push({ position, time, event, effect });
  }
  return answered;
}

/** What the gate says now of this effect alone, with nothing spent. */
function decideNow(authority: Authority, { table, now }: Scene, { event, effect }: Answered) {
  const moment = { authority, activity: new Activity(), now, position: 0, head: "" };
  const alone = { ...event, effects: [effect] } as CallEvent;
  return redecide(moment, { event: alone, hasPayload: true, authority: table.authority }).decision;
}

/** Not if it is forbidden by now, nor if a later grant has already spared people the question. */
function isStillAsked(scene: Scene, answered: Answered): boolean {
  const { authority } = scene.table;
  const { verdict, grant = "" } = decideNow(authority, scene, answered);
  if (verdict !== "allow") return verdict === "needs_approval";
  const origin = originOf(authority, mandateOf(grant), grantNameOf(grant));
  return (origin?.position ?? 0) < answered.position;
}

/** Spending and revocations belong to an id, so it must be one that has never been used. */
function freshId({ mandates, revoked }: Authority, { event, effect, position }: Answered): string {
  const stem = `${event.agent}-${effect.action.replaceAll(".", "-")}`.slice(
    0,
    MAX_NAME_LENGTH - 40,
  );
  for (let number = position; ; number++) {
    if (!mandates.has(`${stem}-${number}`) && !revoked.has(`${stem}-${number}`))
      return `${stem}-${number}`;
  }
}

/** Reads the text as `apply` would, in a policy that holds nothing else. */
function aloneInForce(scene: Scene, agent: string, action: TableAction, yaml: string) {
  const { risk, args, resource, recovery } = action.definition;
  const owner = agent === "owner" ? "admin" : "owner";
  const around = {
    timezone: timezoneOf(scene.table.authority),
    people: { [owner]: { admin: true } },
    actions: { [action.id]: { risk, args, resource, recovery } },
    agents: { [agent]: { owner } },
  };
  const policy = parsePolicy(`${dump(around)}mandates:\n${yaml}`, "proposal");
  return E.isRight(policy) ? authorityOf(policy.right) : undefined;
}

const idOf = ({ event, position }: Answered) =>
  (event.type === "operation_started" ? operationId : requestId)(position);

function propose(
  scene: Scene,
  approved: readonly [Answered, ...Answered[]],
  refused: readonly Answered[],
): Pick<ReviewItem, "proposal" | "yaml"> {
  const { table, now } = scene;
  const { agent } = approved[0].event;
  const action = table.action(approved[0].effect.action) as TableAction;
  const { quorum = 1, category } = action.definition;
  const none = (cause: string) => ({ proposal: `No mandate is proposed: ${cause}.` });
  if (quorum > 1)
    return none(`${quorum} people must agree to each, and one signature would replace them`);

  const until = formatWallClock(now + SPAN, timezoneOf(table.authority)).slice(0, 10);
  const draft = narrowestMandate(
    agent,
    action,
    approved.map(({ effect }) => effect),
    until,
  );
  const id = freshId(table.authority, approved.at(-1) as Answered);
  const yaml = dump(
    { mandates: { [id]: draft?.mandate } },
    { flowLevel: 5, lineWidth: -1, noRefs: true },
  ).replace(/^.*\n/, "");
  const inForce = draft && aloneInForce(scene, agent, action, yaml);
  const allows = (each: Answered) => inForce && decideNow(inForce, scene, each).verdict === "allow";
  if (draft === undefined || !approved.every(allows))
    return none("what was approved cannot be written as one narrow rule");
  const overruled = refused.filter(allows).map(idOf);
  if (overruled.length > 0)
    return none(`it would also allow ${someOf(overruled)}, which a person rejected or withdrew`);
  const proposal = present([
    "To allow as many again without asking, paste this under mandates: and apply it.",
    draft.free.length > 0 && `It does not limit ${listed(draft.free, "or")}.`,
    category === "irreversible" && "The action cannot be undone.",
  ]).join(" ");
  return { proposal, yaml };
}

export async function repeatedApprovals(
  records: CheckedRecords,
  scene: Scene,
  agents: ReadonlySet<string>,
): Promise<ReviewItem[]> {
  const { history, now } = scene;
  const recent = [...history.approved]
    .filter(([topic]) => agents.has(topic.slice(0, topic.indexOf(" "))))
    .flatMap(([, mentions]) => mentions.filter(([, time]) => time > now - SPAN))
    .sort(([a], [b]) => a - b);
  const isUnattested = (each: Answered) =>
    each.position > (history.attestation(each.event.agent, `approvals:${topicOf(each)}`)?.[0] ?? 0);
  const withdrawn = await answeredIn(records, recent.length < REPEATED ? [] : history.withdrawn);
  const regretted = new Set(
    withdrawn.flatMap(({ event, position }) => [position, "request" in event && event.request]),
  );
  const counting = (await answeredIn(records, recent)).filter(
    (each) => isUnattested(each) && !regretted.has(each.position) && isStillAsked(scene, each),
  );
  const timesOf = (group: readonly Answered[]) => new Set(group.map((each) => each.position)).size;
  const groups = grouped(counting, topicOf).filter((group) => timesOf(group) >= REPEATED);
  if (groups.length === 0) return [];
  const refusals = [...(await answeredIn(records, history.rejected)), ...withdrawn];
  const refused = new Map(grouped(refusals, topicOf).map((group) => [topicOf(group[0]), group]));
  return groups.map((group) => {
    const [first] = group;
    const others = refused.get(topicOf(first)) ?? [];
    const against = others.length > 0 ? `; ${timesOf(others)} rejected or withdrawn in all` : "";
    const prompts = timesOf(group.filter(({ event }) => event.type === "operation_started"));
    const unsigned = prompts > 0 ? ` (${prompts} in the host's prompt, unsigned)` : "";
    return {
      id: `approvals:${topicOf(first)}`,
      kind: "approvals",
      agent: first.event.agent,
      message: `${first.effect.action} by ${first.event.agent} was approved ${counted(timesOf(group), "time")} in the last ${SPAN / DAY} days${unsigned}${against}.`,
      ...propose(scene, group, others),
    };
  });
}
