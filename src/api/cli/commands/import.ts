import type { Command } from "commander";
import { define } from "../command.js";
import { importMcpCommand } from "./mcp.js";
import { importSettingsCommand } from "./settings.js";

export function importCommands(program: Command): void {
  const parent = define(program, {
    usage: "import",
    summary: "Draft policy from a host's permission rules or an MCP server's tools",
    examples: ["import claude-settings", "import mcp -- npx @modelcontextprotocol/server-memory"],
  });
  importSettingsCommand(parent);
  importMcpCommand(parent);
}
