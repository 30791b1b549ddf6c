/** The permission table as plain rows, for `grants` and `who-can`. */

import { coversLoosely, type Resource, readResource } from "../../domain/gate/resource.js";
import type { ScopeTest, Table, TableAgent, TableBudget } from "../../domain/gate/table.js";
import { withoutAbsent } from "../../domain/objects.js";
import {
  type Approvers,
  approversOf,
  type Budget,
  grantNameOf,
  type Scope,
} from "../../domain/policy/policy.js";
import { originOf } from "../../domain/state/authority.js";
import { compareText } from "../../domain/text.js";
import { distinct, type Group, grouped } from "../collections.js";
import {
  holdingsFor,
  holdingsOf,
  type Permit,
  prohibitionsOn,
  type Restriction,
  restrictionsOn,
  touching,
  withoutLiftedAsks,
} from "./effective.js";
import { MAX_COMPARED } from "./reach.js";

export interface BudgetRow extends Budget {
  readonly name: string;
  /** How many of the actions that share it `actions` leaves out. */
  readonly moreActions?: number;
}

/** Part of a grant's scope that it does not serve. */
export interface ExceptionRow extends Scope {
  /** A prohibition, a revoked `ask` of the same mandate, or an `ask` of the same mandate. */
  readonly kind: Restriction["kind"];
  readonly grant?: string;
}

/** One grant, or those of its actions for which it has the same terms. */
export interface GrantRow extends Scope {
  /** `mandate/grant`. */
  readonly id: string;
  readonly agent: string;
  readonly mandate: string;
  /** What the gate answers: an `allow` whose R3 terms are unmet is an `ask`. */
  readonly effect: "allow" | "ask";
  readonly status: "active" | "stopped" | "suspended" | "not_yet_valid";
  readonly actions: readonly string[];
  readonly except: readonly ExceptionRow[];
  /** How many restrictions `except` leaves out. Each has a row of its own. */
  readonly moreExceptions?: number;
  /** An operation that misses the conditions or the budget can be approved. */
  readonly otherwise?: "ask";
  readonly budgets: readonly BudgetRow[];
  /** What an `allow` with budgets gives once one is spent. */
  readonly pastBudget?: "ask" | "block";
  /** Present wherever the grant can ask. */
  readonly approvers?: Approvers;
  readonly from?: string;
  /** The first instant at which it no longer holds. */
  readonly until?: string;
  readonly run?: string;
  readonly purpose?: string;
  readonly signer?: string;
  readonly signedAt?: string;
}

export interface ProhibitionRow extends Scope {
  /** The action's R4 risk, the policy's `never`, or the agent's own. */
  readonly source: "risk" | "policy" | "agent";
  readonly actions: readonly string[];
}

/** What a revoked `ask` keeps its mandate from serving. */
export interface HoleRow extends Scope {
  readonly id: string;
  readonly agent: string;
  readonly mandate: string;
  readonly actions: readonly string[];
  readonly revokedBy?: string;
  readonly revokedAt?: string;
  readonly cause?: string;
}

const iso = (time: number | undefined) =>
  time === undefined ? undefined : new Date(time).toISOString();

const scopeOf = ({ scope: { resource, when } }: ScopeTest): Scope => ({ resource, when });

const budgetRow = ({ name, definition, actions }: TableBudget): BudgetRow => ({
  name,
  ...definition,
  actions: actions.slice(0, MAX_COMPARED),
  ...(actions.length > MAX_COMPARED && { moreActions: actions.length - MAX_COMPARED }),
});

function statusOf(agent: TableAgent, { holding: { mandate } }: Permit, now: number) {
  if (agent.stop !== undefined) return "stopped";
  if (mandate.suspended !== undefined) return "suspended";
  return now < mandate.starts ? "not_yet_valid" : "active";
}

function exceptionsOf(permit: Permit, applies: (restriction: Restriction) => boolean) {
  const except: ExceptionRow[] = [];
  let more = 0;
  for (const set of restrictionsOn(permit.holding, permit.effect)) {
    if (set.items.length > MAX_COMPARED) more += set.items.length;
    else {
      for (const { kind, grant, test } of touching([permit], set).filter(applies)) {
        except.push(withoutAbsent({ kind, grant, ...scopeOf(test) }));
      }
    }
  }
  return { except, moreExceptions: more || undefined };
}

/** What can differ between the actions of one grant. A fallback follows the permit it backs. */
function termsOf(
  { authority }: Table,
  agent: TableAgent,
  [permit, fallback]: Group<Permit>,
  applies: (restriction: Restriction) => boolean,
) {
  const { effect, rule, reach, holding } = permit;
  const allows = effect === "allow";
  const fallsBack = allows && (rule.otherwiseAsk || rule.isMaterial);
  return {
    effect,
    resource: rule.scope.resource,
    when: reach.when.size > 0 ? rule.scope.when : undefined,
    ...exceptionsOf(permit, applies),
    otherwise: allows && rule.otherwiseAsk ? "ask" : undefined,
    pastBudget: allows && holding.budgets.length > 0 ? (fallsBack ? "ask" : "block") : undefined,
    approvers:
      !allows || fallback !== undefined
        ? approversOf(authority, agent.card, holding.action.definition)
        : undefined,
  } as const;
}

function rowsOf(
  table: Table,
  agent: TableAgent,
  permits: readonly Permit[],
  now: number,
  applies: (restriction: Restriction) => boolean = () => true,
): GrantRow[] {
  const parts = grouped(permits, ({ rule }) => rule).map((group) => ({
    permit: group[0],
    terms: termsOf(table, agent, group, applies),
  }));
  const rows = grouped(parts, ({ permit: { rule, holding }, terms }) =>
    JSON.stringify([rule.grant, terms, holding.budgets.map(({ name }) => name)]),
  ).map((group) => {
    const [{ permit, terms }] = group;
    const { grant, mandate } = permit.rule;
    const { starts, ends, run, purpose } = mandate.definition;
    const origin = originOf(table.authority, mandate.id, grantNameOf(grant));
    return withoutAbsent<GrantRow>({
      id: grant,
      agent: agent.id,
      mandate: mandate.id,
      status: statusOf(agent, permit, now),
      actions: group.map((part) => part.permit.holding.action.id),
      ...terms,
      budgets: permit.holding.budgets.map(budgetRow),
      from: iso(starts),
      until: iso(ends),
      run,
      purpose,
      signer: origin?.by,
      signedAt: iso(origin?.time),
    });
  });
  return rows.sort((a, b) => compareText(a.id, b.id));
}

/** The grants in force or yet to start, by id. One that can serve no operation is left out. */
export function grantsOf(table: Table, agentId: string, now: number): GrantRow[] {
  const agent = table.agent(agentId);
  if (agent === undefined) return [];
  const permits = holdingsOf(table, agent, now).flatMap((holding) => holding.permits);
  return rowsOf(table, agent, permits, now);
}

export function prohibitionsOf(table: Table, agentId: string): ProhibitionRow[] {
  const agent = table.agent(agentId);
  if (agent === undefined) return [];
  const own = new Set<Scope>(agent.card.never);
  const entries = table.catalogue().flatMap((action) => {
    if (action.isProhibited) return [{ action, key: "", row: { source: "risk" } as const }];
    return prohibitionsOn(action, agent).items.map(({ test, reach }) => {
      const source = own.has(test.scope) ? "agent" : "policy";
      const row: Omit<ProhibitionRow, "actions"> = { source, ...scopeOf(test) };
      return { action, key: `${source}${reach.key}`, row };
    });
  });
  return grouped(entries, ({ key }) => key).map((group) =>
    withoutAbsent({ ...group[0].row, actions: distinct(group.map(({ action }) => action.id)) }),
  );
}

export function holesOf(table: Table, agentId: string, now: number): HoleRow[] {
  const agent = table.agent(agentId);
  if (agent === undefined) return [];
  const entries = holdingsOf(table, agent, now).flatMap(({ action, mandate, holes }) =>
    holes.items.map(({ grant, test }) => ({ id: grant as string, test, action, mandate })),
  );
  const rows = grouped(entries, ({ id }) => id).map((group) => {
    const [{ id, test, mandate }] = group;
    const mark = table.authority.revoked.get(id);
    return withoutAbsent({
      id,
      agent: agent.id,
      mandate: mandate.id,
      actions: group.map(({ action }) => action.id),
      ...scopeOf(test),
      revokedBy: mark?.by,
      revokedAt: iso(mark?.time),
      cause: mark?.cause,
    });
  });
  return rows.sort((a, b) => compareText(a.id, b.id));
}

/** A restriction cannot rule out a resource that climbs out of its root. */
const mayRestrict = ({ test: { matcher } }: Restriction, { name, escapes }: Resource) =>
  matcher === undefined || escapes || coversLoosely(matcher, name);

function servesResource({ rule, reach, effect, holding }: Permit, resource: Resource): boolean {
  const { matcher } = rule;
  const isMatched = reach.loose
    ? matcher && coversLoosely(matcher, resource.name)
    : matcher && !resource.escapes && matcher.matches(resource.name);
  if (isMatched === false) return false;
  return !restrictionsOn(holding, rule.kind === "allow" ? "allow" : effect).some(({ items }) =>
    items.some((each) => each.reach.when.size === 0 && mayRestrict(each, resource)),
  );
}

/**
 * The grants by which an agent could do the action now, on that resource if one is given. The
 * conditions, exceptions and budgets that are left on a row still decide each operation.
 */
export function whoCan(
  table: Table,
  actionId: string,
  resourceName: string | undefined,
  now: number,
): GrantRow[] {
  const action = table.action(actionId);
  const resource = resourceName ? readResource(resourceName) : undefined;
  if (action === undefined || (resourceName && resource === undefined)) return [];
  return [...table.authority.agents.keys()].sort().flatMap((id) => {
    const agent = table.agent(id) as TableAgent;
    const permits = holdingsFor(table, agent, action, now)
      .flatMap((holding) => holding.permits)
      .filter((permit) => statusOf(agent, permit, now) === "active")
      .filter((permit) => resource === undefined || servesResource(permit, resource));
    const applies = (each: Restriction) => resource === undefined || mayRestrict(each, resource);
    return rowsOf(table, agent, withoutLiftedAsks(permits, now), now, applies);
  });
}
