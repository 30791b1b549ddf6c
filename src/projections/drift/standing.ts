/** What the table gives one agent for each action, and how to say it. */
import { formatInstant } from "../../domain/calendar.js";
import type { Table, TableAction, TableAgent } from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { describeBudget, describeScope } from "../../domain/phrases.js";
import type { Scope } from "../../domain/policy/policy.js";
import { originOf, revocationOf } from "../../domain/state/authority.js";
import type { Stance } from "../claims/stance.js";
import { present } from "../collections.js";
import { prohibitionsOn } from "../permissions/effective.js";
import { type GrantRow, grantsOf } from "../permissions/permissions.js";
import { isEverything } from "../permissions/reach.js";
import type { GrantCitation } from "./finding.js";

export interface Standing {
  readonly agent: string;
  readonly action: TableAction;
  /** The most that any operation gets. */
  readonly level: Stance;
  readonly allows: readonly GrantRow[];
  readonly asks: readonly GrantRow[];
  readonly prohibitions: readonly Scope[];
  /** Why it gets nothing, where there is more to say than that nothing was granted. */
  readonly refusal?: {
    readonly why: string;
    readonly mend: string;
    readonly grant?: GrantCitation;
  };
}

export type Standings = (action: string) => Standing | undefined;

function refusalOf(
  table: Table,
  agent: TableAgent,
  action: TableAction,
  now: number,
): Standing["refusal"] {
  if (action.isProhibited)
    return { why: "it is R4", mend: `Lower the risk of ${action.id}, and grant it.` };
  if (prohibitionsOn(action, agent).items.some(({ reach }) => isEverything(reach)))
    return { why: "it is prohibited", mend: `Take ${action.id} out of "never", and grant it.` };
  for (const { grant: id, mandate } of table.permission(agent, action).rules) {
    const name = id.slice(mandate.id.length + 1);
    const origin = originOf(table.authority, mandate.id, name);
    const grant = {
      id,
      signer: origin?.by,
      signedAt: origin && new Date(origin.time).toISOString(),
    };
    const revoked = revocationOf(table.authority, mandate.id, name);
    if (revoked !== undefined) {
      const why = `${revoked.by} revoked it at ${formatInstant(revoked.time)}`;
      const mend = `Run grantbook apply --regrant ${mandate.revoked ? mandate.id : id}.`;
      return { why, mend, grant };
    }
    const mend = `Change the dates of mandate ${mandate.id}.`;
    if (now >= mandate.ends)
      return { why: `its mandate ended at ${formatInstant(mandate.ends)}`, mend, grant };
    if (now < mandate.starts)
      return { why: `its mandate starts at ${formatInstant(mandate.starts)}`, mend, grant };
  }
  return undefined;
}

/** Leave to use temporary folders says nothing of the files that instructions are about. */
const isScratch = (action: string, { effect, resource }: GrantRow): boolean =>
  effect === "allow" &&
  action.startsWith("files.") &&
  resource?.every((pattern) => /^(?:(?:\/private)?\/(?:tmp|var)|~\/\.\w+)\//.test(pattern)) ===
    true;

/** A stop or a suspension is a pause, which the generated block announces, so it changes nothing. */
export function standingsOf(table: Table, agent: TableAgent, now: number): Standings {
  const rowsByAction = new Map<string, GrantRow[]>();
  for (const row of grantsOf(table, agent.id, now)) {
    if (row.from !== undefined && now < Date.parse(row.from)) continue;
    for (const id of row.actions)
      if (!isScratch(id, row)) entryOf(rowsByAction, id, () => []).push(row);
  }
  const standingOf = (action: TableAction): Standing => {
    const rows = rowsByAction.get(action.id) ?? [];
    const allows = rows.filter(({ effect }) => effect === "allow");
    return {
      agent: agent.id,
      action,
      level: allows.length > 0 ? "may" : rows.length > 0 ? "ask" : "never",
      allows,
      asks: rows.filter(({ effect }) => effect === "ask"),
      prohibitions: prohibitionsOn(action, agent).items.map(({ test }) => test.scope),
      refusal: rows.length > 0 ? undefined : refusalOf(table, agent, action, now),
    };
  };
  const known = new Map<string, Standing>();
  return (id) => {
    const action = table.action(id);
    return action && entryOf(known, id, () => standingOf(action));
  };
}

export const isLimited = ({ resource, when }: Scope): boolean => (resource ?? when) !== undefined;

/** The row that gives the most: an `allow` before an `ask`, and one without limits first. */
export function leadingRow({ allows, asks }: Standing): GrantRow | undefined {
  const rows = allows.length > 0 ? allows : asks;
  return rows.find((row) => !isLimited(row)) ?? rows[0];
}

export function citationOf(
  standing: Standing,
  row = leadingRow(standing),
): GrantCitation | undefined {
  return row ? { id: row.id, signer: row.signer, signedAt: row.signedAt } : standing.refusal?.grant;
}

/** `ops may refund a payment without asking when amount is at most 100`. */
export function describeStanding(standing: Standing, row = leadingRow(standing)): string {
  const { agent, action, refusal } = standing;
  const deed = action.definition.title ?? `use ${action.id}`;
  if (row === undefined) return `${agent} may not ${deed}: ${refusal?.why ?? "nothing grants it"}`;
  const budgets = row.effect === "allow" ? row.budgets.map((each) => describeBudget(each)) : [];
  return present([
    row.effect === "allow"
      ? `${agent} may ${deed} without asking`
      : `${agent} may ${deed} only with approval`,
    describeScope(row),
    budgets.length > 0 && `(${budgets.join("; ")})`,
  ]).join(" ");
}
