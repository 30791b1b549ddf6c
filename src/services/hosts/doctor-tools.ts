/** Compares the tools that hosts are given with the catalogue and the grants. */
import { globMatcher } from "../../domain/gate/pattern.js";
import type { Table, TableAction } from "../../domain/gate/table.js";
import { boundAction } from "../../domain/tools/bindings.js";
import { ACTION } from "../../domain/tools/intent.js";
import { holdingsOf } from "../../projections/permissions/effective.js";
import type { HookHost } from "./hosts.js";
import type { Server } from "./servers.js";

export interface ServerReport extends Pick<Server, "host" | "name" | "file"> {
  /** What decides its calls. */
  readonly gate: "mcp" | "hook" | "none";
  /** Whether any action's `tools` names this server or, where they are known, its tools. */
  readonly catalogued: boolean;
  /** Absent if its tools are not known. */
  readonly unlistedTools?: readonly string[];
}

const serverOf = (pattern: string) => /^mcp__(.+?)(?:__|$)/s.exec(pattern)?.[1];

const names = (pattern: string, { name, gatedAs = name }: Server) =>
  globMatcher([serverOf(pattern) ?? ""]).matches(gatedAs);

export function examineServer(
  table: Table,
  server: Server,
  hooked: ReadonlySet<HookHost>,
): ServerReport {
  const { host, name, file, tools, gatedFor, gatedAs = name } = server;
  const gate = gatedFor !== undefined ? "mcp" : hooked.has(host) ? "hook" : "none";
  const isBound = (tool: string) =>
    boundAction(table, gate === "mcp" ? "mcp" : "claude-code", `mcp__${gatedAs}__${tool}`) !==
    undefined;
  const unlistedTools = tools?.filter((tool) => !isBound(tool));
  const isNamed = ({ definition }: TableAction) =>
    definition.tools?.some(
      (pattern) => names(pattern, server) || (gate === "mcp" && !serverOf(pattern)),
    );
  const catalogued = tools
    ? tools.length === 0 || tools.some(isBound)
    : table.catalogue().some(isNamed);
  return { host, name, file, gate, catalogued, ...(unlistedTools && { unlistedTools }) };
}

const BUILT_IN: readonly string[] = Object.values(ACTION);

/** The actions that some agent holds and that nothing known would perform, with those agents. */
export function toollessActions(table: Table, servers: readonly Server[], now: number) {
  const exists = (pattern: string) =>
    serverOf(pattern) === undefined ||
    servers.some((server) => {
      if (!names(pattern, server)) return false;
      const tool = globMatcher([/^mcp__.+?__(.+)/s.exec(pattern)?.[1] ?? "*"]);
      return server.tools?.some((each) => tool.matches(each)) ?? true;
    });
  const hasTool = ({ id, definition: { tools = [], commands = [], enforced } }: TableAction) =>
    enforced === false || BUILT_IN.includes(id) || commands.length > 0 || tools.some(exists);
  const holders = new Map(
    table.catalogue().flatMap((each) => (hasTool(each) ? [] : [[each, new Set<string>()]])),
  );
  for (const id of holders.size > 0 ? table.authority.agents.keys() : []) {
    const agent = table.agent(id);
    for (const { action, permits } of agent ? holdingsOf(table, agent, now) : [])
      if (permits.length > 0) holders.get(action)?.add(id);
  }
  return [...holders].flatMap(([{ id }, agents]) =>
    agents.size > 0 ? { action: id, agents: [...agents].sort() } : [],
  );
}
