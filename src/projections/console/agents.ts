/** An agent as its owner sees it: the card, each mandate, and what its budgets have left. */
import Big from "big.js";
import { budgetUsed } from "../../domain/gate/budgets.js";
import { type TableAgent, type TableMandate, tableOf } from "../../domain/gate/table.js";
import { type Agent, type Budget, grantId, timezoneOf } from "../../domain/policy/policy.js";
import type { Moment } from "../../domain/state/activity.js";
import type { Mark } from "../../domain/state/authority.js";
import { compareText, sortedByKey, visible } from "../../domain/text.js";
import { grouped } from "../collections.js";
import { inFlight, type OperationSummary } from "../outcomes/operations.js";
import {
  type GrantRow,
  grantsOf,
  type ProhibitionRow,
  prohibitionsOf,
} from "../permissions/permissions.js";
import { describeWindow } from "../permissions/wording.js";

export interface Balance extends Budget {
  readonly name: string;
  /** Of the current period. Absent for a per-run budget, of which each run has its own. */
  readonly used?: string;
  /** Never below zero, though an approved operation may spend past the limit. */
  readonly left?: string;
  /** How full it is, from 0 to 1. */
  readonly share: number;
}

export interface MandateRow {
  readonly id: string;
  readonly purpose?: string | undefined;
  readonly status: "active" | "not_yet_valid" | "suspended" | "expired" | "revoked";
  /** Its dates in words, or nothing if it has none. */
  readonly window: string;
  readonly run?: string | undefined;
  readonly signed?: Mark | undefined;
  /** Its revocation or suspension. */
  readonly halted?: Mark | undefined;
  readonly budgets: readonly Balance[];
  readonly grants: readonly GrantRow[];
  readonly revokedGrants: readonly (Mark & { readonly id: string })[];
}

export interface AgentRow {
  readonly id: string;
  readonly card: Agent;
  readonly stop?: Mark | undefined;
  readonly suspended: number;
  /** How many actions it can now do without asking, and how many more with approval. */
  readonly allowed: number;
  readonly asked: number;
  /** The budget that is nearest to its limit. */
  readonly fullest?: Balance | undefined;
}

export interface AgentDetail extends AgentRow {
  readonly mandates: readonly MandateRow[];
  readonly prohibitions: readonly ProhibitionRow[];
  readonly inFlight: readonly OperationSummary[];
}

function statusOf(mandate: TableMandate, now: number): MandateRow["status"] {
  if (mandate.revoked) return "revoked";
  if (now >= mandate.ends) return "expired";
  if (mandate.suspended) return "suspended";
  return now < mandate.starts ? "not_yet_valid" : "active";
}

const balancesOf = (moment: Moment, mandate: TableMandate): Balance[] =>
  sortedByKey(Object.entries(mandate.definition.budgets ?? {})).map(([name, definition]) => {
    const actions = tableOf(moment.authority)
      .expand(definition.actions)
      .map(({ id }) => id);
    if (definition.per === "run") return { name, ...definition, actions, share: 0 };
    const used = budgetUsed(moment, mandate.id, { name, definition, actions }, undefined);
    const isSpent = used.gte(definition.max);
    const left = isSpent ? "0" : new Big(definition.max).minus(used).toFixed();
    const share = isSpent ? 1 : used.div(definition.max).toNumber();
    return { name, ...definition, actions, used: used.toFixed(), left, share };
  });

const isOver = ({ status }: MandateRow) => status === "revoked" || status === "expired";

/** Those that still count come first. */
function mandatesOf(moment: Moment, agent: TableAgent): MandateRow[] {
  const { authority, now } = moment;
  const rows = grouped(grantsOf(tableOf(authority), agent.id, now), ({ mandate }) => mandate);
  const grants = new Map(rows.map((group) => [group[0].mandate, group]));
  return agent.mandates
    .map((mandate): MandateRow => {
      const { id, definition } = mandate;
      const { earlier: _, ...signed } = authority.origins.get(id) as Mark & { earlier?: unknown };
      return {
        id,
        purpose: definition.purpose,
        status: statusOf(mandate, now),
        window: describeWindow(definition, timezoneOf(authority), visible),
        run: definition.run,
        signed,
        halted: mandate.revoked ?? mandate.suspended,
        budgets: balancesOf(moment, mandate),
        grants: grants.get(id) ?? [],
        revokedGrants: Object.keys(definition.grants).flatMap((name) => {
          const mark = authority.revoked.get(grantId(id, name));
          return mark ? { ...mark, id: grantId(id, name) } : [];
        }),
      };
    })
    .sort((a, b) => Number(isOver(a)) - Number(isOver(b)) || compareText(a.id, b.id));
}

function rowOf({ id, card, stop }: TableAgent, mandates: readonly MandateRow[]): AgentRow {
  const active = mandates.filter(({ status }) => status === "active");
  const grants = active.flatMap((each) => each.grants).filter(({ status }) => status === "active");
  const actionsOf = (rows: readonly GrantRow[]) => new Set(rows.flatMap((row) => row.actions)).size;
  const allowed = actionsOf(grants.filter(({ effect }) => effect === "allow"));
  return {
    id,
    card,
    stop,
    suspended: mandates.filter(({ status }) => status === "suspended").length,
    allowed,
    asked: actionsOf(grants) - allowed,
    fullest: active
      .flatMap(({ budgets }) => budgets.filter(({ used }) => used !== undefined))
      .sort((a, b) => b.share - a.share)[0],
  };
}

/** The agent must be one of the policy's. */
export function agentRow(moment: Moment, id: string): AgentRow {
  const agent = tableOf(moment.authority).agent(id) as TableAgent;
  return rowOf(agent, mandatesOf(moment, agent));
}

export function agentDetail(moment: Moment, id: string): AgentDetail {
  const table = tableOf(moment.authority);
  const agent = table.agent(id) as TableAgent;
  const mandates = mandatesOf(moment, agent);
  return {
    ...rowOf(agent, mandates),
    mandates,
    prohibitions: prohibitionsOf(table, id),
    inFlight: inFlight(moment, new Set([id])),
  };
}
