/** What a person should look at again. Each item proposes; nothing here applies anything. */

import * as E from "fp-ts/lib/Either.js";
import { formatInstant, formatWallClock, readMoment } from "../../domain/calendar.js";
import type { Table, TableAction, TableAgent } from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { grantId, timezoneOf } from "../../domain/policy/policy.js";
import { DAY } from "../../domain/policy/values.js";
import { originOf, revocationOf } from "../../domain/state/authority.js";
import { counted, quoted, someOf, sortedByKey } from "../../domain/text.js";
import { distinct } from "../collections.js";
import { holdingsFor, isLive } from "../permissions/effective.js";
import type { ReviewHistory } from "./history.js";

export const KINDS = ["ungated", "card", "ending", "approvals", "unused", "recovery"] as const;

export interface ReviewItem {
  /** The same for as long as its facts are. */
  readonly id: string;
  readonly kind: (typeof KINDS)[number];
  /** Whose owner or deputy may attest it. Without one, only an admin may. */
  readonly agent?: string;
  readonly message: string;
  readonly proposal: string;
  readonly command?: string;
  /** A mandate, indented to be pasted under `mandates:`. */
  readonly yaml?: string;
}

export interface Scene {
  readonly table: Table;
  readonly now: number;
  readonly history: ReviewHistory;
  /** A grant is unused if it has done nothing for this long. */
  readonly unused: number;
  /** The actions of which an operation has been taken back. */
  readonly tried: ReadonlySet<string>;
  /** A few characters that change when the text does. */
  tagOf(text: string): string;
}

const ENDING_WITHIN = 14 * DAY;

const local = ({ table }: Scene, time: number) =>
  formatWallClock(time, timezoneOf(table.authority)).slice(0, 16);

const attestedAt = ({ history }: Scene, agent: string | undefined, id: string) =>
  history.attestation(agent, id)?.[1] ?? Number.NEGATIVE_INFINITY;

const isOpen = ({ history }: Scene, { agent, id }: ReviewItem) =>
  history.attestation(agent, id) === undefined;

function unusedGrants(scene: Scene, agent: TableAgent): ReviewItem[] {
  const { table, now, history, unused } = scene;
  return agent.mandates.flatMap((mandate) =>
    Object.keys(isLive(mandate, now) ? mandate.definition.grants : {}).flatMap((name) => {
      const grant = grantId(mandate.id, name);
      const id = `unused:${grant}`;
      const used = history.used.get(grant);
      const idleSince = Math.max(
        used ?? 0,
        history.used.get(mandate.id) ?? 0,
        originOf(table.authority, mandate.id, name)?.time ?? 0,
        mandate.starts,
      );
      const isIdle = Math.max(idleSince, attestedAt(scene, agent.id, id)) <= now - unused;
      if (!isIdle || revocationOf(table.authority, mandate.id, name)) return [];
      const days = counted(Math.floor((now - idleSince) / DAY), "day");
      return {
        id,
        kind: "unused",
        agent: agent.id,
        message: `${agent.id} has not used ${grant} since ${local(scene, idleSince)} (${days}).`,
        proposal: "Revoke it.",
        command: `grantbook revoke ${grant} --cause unused`,
      } as const;
    }),
  );
}

function overdueCard({ table, now }: Scene, { id, card }: TableAgent): ReviewItem[] {
  const date = card.review_by;
  const due = date && readMoment(date, timezoneOf(table.authority), "end");
  if (!due || E.isLeft(due) || now < due.right) return [];
  return [
    {
      id: `card:${id}:${date}`,
      kind: "card",
      agent: id,
      message: `The card of ${id} was to be reviewed by ${date}.`,
      proposal: `${card.owner} checks its purpose, data and mandates, and sets a new review_by.`,
    },
  ];
}

const endingMandates = (scene: Scene, agent: TableAgent): ReviewItem[] =>
  agent.mandates
    .filter((mandate) => isLive(mandate, scene.now) && mandate.ends <= scene.now + ENDING_WITHIN)
    .map(({ id, ends }) => ({
      id: `ending:${id}:${formatInstant(ends)}`,
      kind: "ending",
      agent: agent.id,
      message: `Mandate ${id} of ${agent.id} ends at ${local(scene, ends)}.`,
      proposal: "Give it a later until, or attest that it should end.",
    }));

const holds = ({ table, now }: Scene, agent: TableAgent, action: TableAction) =>
  holdingsFor(table, agent, action, now).some(({ permits }) => permits.length > 0);

/** When the last of the agent's grants for these actions ended, as far as the policy still lists them. */
function lapsedAt({ table, now }: Scene, agent: TableAgent, actions: readonly TableAction[]) {
  const rules = actions.flatMap((action) => table.permission(agent, action).rules);
  const ends = rules.map(({ mandate, grant }) =>
    Math.min(
      mandate.ends,
      mandate.revoked?.time ?? Infinity,
      table.authority.revoked.get(grant)?.time ?? Infinity,
    ),
  );
  return ends.reduce((last, end) => (end <= now ? Math.max(last, end) : last), 0);
}

/** The gate's refusal stops neither a route around it nor a tool that never asks it. */
function ungatedAccess(scene: Scene, agent: TableAgent): ReviewItem[] {
  const routes = (agent.card.ungated_routes ?? []).map(({ actions, route }) => ({
    actions: scene.table.expand(actions),
    how: `by a route that the gate does not see: ${quoted(route)}`,
    route,
  }));
  const routed = new Set(routes.flatMap(({ actions }) => actions));
  const unenforced = agent.granted.filter(
    (action) => action.definition.enforced === false && !routed.has(action),
  );
  const ways = [...routes, { actions: unenforced, how: "as no tool asks the gate", route: "" }];
  return ways.flatMap(({ actions, how, route }) => {
    const bare = actions.filter((action) => !holds(scene, agent, action));
    const ids = bare.map(({ id }) => id);
    const id = `ungated:${agent.id}:${scene.tagOf(JSON.stringify([route, ids]))}`;
    if (bare.length === 0 || attestedAt(scene, agent.id, id) >= lapsedAt(scene, agent, bare))
      return [];
    return {
      id,
      kind: "ungated",
      agent: agent.id,
      message: `${agent.id} holds no mandate for ${someOf(ids)}, and can still act, ${how}.`,
      proposal: `Take the access away in the system itself${route && ", and the route off the card"}.`,
    } as const;
  });
}

/** A route belongs to its action, so trying it once serves every agent. */
function untriedRoutes(scene: Scene, agents: readonly TableAgent[]): ReviewItem[] {
  const routeOf = ({ definition }: TableAction) => definition.withdrawal ?? definition.recovery;
  const holders = new Map<string, string[]>();
  for (const agent of agents) {
    for (const action of agent.granted) {
      if (
        routeOf(action) !== undefined &&
        !scene.tried.has(action.id) &&
        holds(scene, agent, action)
      )
        entryOf(holders, action.id, () => []).push(agent.id);
    }
  }
  return sortedByKey(holders).map(([action, ids]) => {
    const route = routeOf(scene.table.action(action) as TableAction) as string;
    return {
      id: `recovery:${action}:${scene.tagOf(route)}`,
      kind: "recovery",
      message: `The way to undo ${action}, which ${someOf(ids)} may do, has never been tried: ${quoted(route)}.`,
      proposal:
        "Try it on a real operation with grantbook withdraw, or rehearse it and attest that.",
    };
  });
}

/** Every open item but those about repeated approvals, which need the requests themselves. */
export function standingItems(scene: Scene, agentIds: readonly string[]): ReviewItem[] {
  const agents = distinct(agentIds).flatMap((id) => scene.table.agent(id) ?? []);
  const closedByOneNote = [
    ...agents.flatMap((agent) => [...overdueCard(scene, agent), ...endingMandates(scene, agent)]),
    ...untriedRoutes(scene, agents),
  ];
  return [
    ...closedByOneNote.filter((item) => isOpen(scene, item)),
    ...agents.flatMap((agent) => [...ungatedAccess(scene, agent), ...unusedGrants(scene, agent)]),
  ];
}
