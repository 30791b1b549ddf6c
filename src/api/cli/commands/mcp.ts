import type { Command } from "commander";
import type { ServeOptions } from "../../mcp/serve.js";
import { answering, define } from "../command.js";
import { withGateway } from "../gateway.js";

const NAME_HELP = "the server's name in mcp__NAME__tool (default: taken from its command)";

export function mcpCommands(parent: Command): void {
  define(parent, {
    usage: "mcp [command...]",
    server: "used",
    summary: "Gate a stdio MCP server or, with no command, serve an agent its own tools",
    examples: [
      "mcp --agent clerk -- npx @modelcontextprotocol/server-filesystem .",
      "mcp --agent clerk --name crm -- node server.js",
      "mcp --agent clerk --server https://grantbook.example.com -- node server.js",
      "mcp --agent clerk",
    ],
  })
    .requiredOption("--agent <id>", "the agent that the client acts as")
    .option("--name <name>", NAME_HELP)
    .option("--run <id>", "the run that its operations belong to (default: a new one)")
    .action(
      answering<[string[]], ServeOptions>(async (options, command) => {
        const { serve } = await import("../../mcp/serve.js");
        await withGateway(options, (gateway) => serve(gateway, options, command));
        return undefined;
      }),
    );
}

export function importMcpCommand(parent: Command): void {
  define(parent, {
    usage: "mcp <command...>",
    server: "unneeded",
    summary: "Draft catalogue entries from an MCP server's tools",
    examples: ["import mcp -- npx @modelcontextprotocol/server-memory"],
  })
    .option("--name <name>", NAME_HELP)
    .action(
      answering<[string[]], { name?: string }>(async (options, command) => {
        const { serverName } = await import("../../mcp/server-process.js");
        const { listTools } = await import("../../mcp/list-tools.js");
        const { draftActions } = await import("../../../services/mcp/draft.js");
        const name = serverName(command, options.name);
        const { actions, yaml, warnings } = draftActions(name, await listTools(command));
        return { json: { name, actions, yaml }, text: () => [yaml], warnings };
      }),
    );
}
