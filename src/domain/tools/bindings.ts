/** Which of the catalogue's actions a tool performs, by their `tools`. */
import { globMatcher } from "../gate/pattern.js";
import type { Table } from "../gate/table.js";

export type Host = "claude-code" | "codex" | "gemini" | "cursor" | "mcp";

export interface Binding {
  readonly action: string;
  /** False if the host's spelling could also be that of some other server's tool. */
  readonly isSure: boolean;
}

interface Match extends Binding {
  /** Among one server's matches, only the most exact count. */
  readonly server: string;
  readonly exactness: number;
}

const CANONICAL = /^mcp__(.+?)(?:__(.+))?$/s;

const like = (pattern: string, name: string) => globMatcher([pattern]).matches(name);

function geminiSpelling(server: string, tool: string): string {
  const name = `mcp_${server}_${tool}`.replace(/[^\w.:*-]/g, "_");
  return name.length > 64 && !name.includes("*")
    ? `${name.slice(0, 30)}...${name.slice(-30)}`
    : name;
}

function match(action: string, pattern: string, host: Host, name: string): Match | undefined {
  const exactness = pattern.includes("*") ? pattern.replaceAll("*", "").length : Infinity;
  const sure = { action, exactness, server: "", isSure: true };
  if (like(pattern, name)) return sure;
  const [, server, tool = "*"] = CANONICAL.exec(pattern) ?? [];
  const [, ownServer, ownTool = ""] = CANONICAL.exec(name) ?? [];
  if (server === undefined)
    return host === "mcp" && ownServer && like(pattern, ownTool) ? sure : undefined;
  if (ownServer !== undefined) {
    return like(server, ownServer) && like(tool, ownTool)
      ? { ...sure, exactness: server.length }
      : undefined;
  }
  const isSure = server === "*" || !tool.includes("*");
  const found = { action, exactness: tool.includes("*") ? tool.length : Infinity, server, isSure };
  if (host === "gemini") {
    if (!like(geminiSpelling(server, tool), name)) return undefined;
    // `mcp_git_hub_push` may be a tool of `git` or of `git_hub`.
    return { ...found, isSure: isSure || !name.slice(`mcp_${server}_`.length).includes("_") };
  }
  const bare = host === "mcp" ? name : host === "cursor" ? /^MCP:(.+)/s.exec(name)?.[1] : undefined;
  return bare !== undefined && like(tool, bare) ? found : undefined;
}

/** Every action that the tool may perform, the sure ones first. */
export function toolBindings(table: Table, host: Host, tool: string): Binding[] {
  const matches = table
    .catalogue()
    .flatMap(({ id, definition }) =>
      (definition.tools ?? []).flatMap((pattern) => match(id, pattern, host, tool) ?? []),
    );
  const isOutdone = (one: Match) =>
    matches.some((other) => other.server === one.server && other.exactness > one.exactness);
  return matches
    .filter((each) => !isOutdone(each))
    .sort((a, b) => Number(b.isSure) - Number(a.isSure))
    .map(({ action, isSure }) => ({ action, isSure }));
}

/** The action that the catalogue binds a tool to. Nothing, if it has none or cannot tell which. */
export function boundAction(table: Table, host: Host, tool: string): string | undefined {
  const sure = toolBindings(table, host, tool).filter(({ isSure }) => isSure);
  return new Set(sure.map(({ action }) => action)).size === 1 ? sure[0]?.action : undefined;
}
