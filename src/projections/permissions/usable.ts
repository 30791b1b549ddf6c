/** Which tools are worth offering to an agent. Only the gate decides a call. */
import { type Caller, judge } from "../../domain/gate/gate.js";
import type { Table, TableMandate } from "../../domain/gate/table.js";
import { toolBindings } from "../../domain/tools/bindings.js";
import { ACTION } from "../../domain/tools/intent.js";
import { holdingsFor, isLive } from "./effective.js";

const serves = (mandate: TableMandate, { run }: Caller, now: number): boolean =>
  isLive(mandate, now) &&
  now >= mandate.starts &&
  mandate.suspended === undefined &&
  (mandate.definition.run ?? run) === run;

/** Whether some operation of this action could now be allowed or approved. */
export function mayUse(table: Table, caller: Caller, id: string, now: number): boolean {
  const [agent, action] = [table.agent(caller.agent), table.action(id)];
  if (agent === undefined || agent.stop !== undefined) return false;
  if (agent.card.mode === "observe") return true;
  return (
    action !== undefined &&
    holdingsFor(table, agent, action, now).some(
      ({ mandate, permits }) => permits.length > 0 && serves(mandate, caller, now),
    )
  );
}

/** The actions that list a tool under `tools`. With none, it is `tool.use`. */
export const actionsOf = (table: Table, tool: string): string[] => [
  ...new Set(toolBindings(table, "mcp", tool).map(({ action }) => action)),
];

export function mayUseTool(table: Table, caller: Caller, tool: string, now: number): boolean {
  const actions = actionsOf(table, tool);
  if (actions.length > 0) return actions.every((action) => mayUse(table, caller, action, now));
  if (!mayUse(table, caller, ACTION.tool, now)) return false;
  const { verdict } = judge(
    table,
    caller,
    { action: ACTION.tool, resource: tool },
    { now: () => now },
  );
  return verdict !== "block" || table.agent(caller.agent)?.card.mode === "observe";
}

/** While this stays the same, so do the answers above. */
export const usabilityStamp = (table: Table, caller: Caller, now: number): string =>
  `${table.authority.version} ${table.agent(caller.agent)?.mandates.map((each) => serves(each, caller, now))}`;
