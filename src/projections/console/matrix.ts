/** The permission table as a grid of agents and actions. */
import type { Table } from "../../domain/gate/table.js";
import {
  type GrantRow,
  grantsOf,
  type ProhibitionRow,
  prohibitionsOf,
} from "../permissions/permissions.js";
import type { ActionRow, Named } from "./directory.js";

/**
 * The most that an agent can get for an action. `limited` is allowed, but not always. `paused` is
 * granted, but stopped, suspended or yet to start.
 */
export type Standing = "allow" | "limited" | "ask" | "paused" | "never" | "none";

export interface MatrixRow extends Named {
  /** Its refusals are recorded, and not enforced. */
  readonly observed: boolean;
  /** In the order of the actions. */
  readonly cells: readonly Standing[];
  /** What lies behind the cells. */
  readonly grants: readonly GrantRow[];
  readonly prohibitions: readonly ProhibitionRow[];
}

const isLimited = (row: GrantRow): boolean =>
  (row.resource ?? row.when ?? row.run ?? row.moreExceptions) !== undefined ||
  row.except.length + row.budgets.length > 0;

function standingOf(grants: readonly GrantRow[], never: readonly ProhibitionRow[]): Standing {
  const active = grants.filter(({ status }) => status === "active");
  const allowing = active.filter(({ effect }) => effect === "allow");
  if (allowing.length > 0) return allowing.every(isLimited) ? "limited" : "allow";
  if (active.length > 0) return "ask";
  if (grants.length > 0) return "paused";
  return never.some(({ resource, when }) => (resource ?? when) === undefined) ? "never" : "none";
}

export function matrixRow(
  table: Table,
  agent: Named,
  actions: readonly ActionRow[],
  now: number,
): MatrixRow {
  const shown = new Set(actions.map(({ id }) => id));
  const narrowed = <Row extends { readonly actions: readonly string[] }>(rows: readonly Row[]) =>
    rows
      .map((row) => ({ ...row, actions: row.actions.filter((id) => shown.has(id)) }))
      .filter((row) => row.actions.length > 0);
  const grants = narrowed(grantsOf(table, agent.id, now));
  const prohibitions = narrowed(prohibitionsOf(table, agent.id));
  const cells = actions.map(({ id }) =>
    standingOf(
      grants.filter((row) => row.actions.includes(id)),
      prohibitions.filter((row) => row.actions.includes(id)),
    ),
  );
  const observed = table.agent(agent.id)?.card.mode === "observe";
  return { ...agent, observed, cells, grants, prohibitions };
}
