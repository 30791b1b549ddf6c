import { realpathSync } from "node:fs";
import type { Command } from "commander";
import { counted, listed, visible } from "../../../domain/text.js";
import type { Diagnosis, DoctorOptions } from "../../../services/hosts/doctor.js";
import { HOST_NAMES, hostNamed } from "../../../services/hosts/hosts.js";
import type { Installation } from "../../../services/hosts/install.js";
import type { Server } from "../../../services/hosts/servers.js";
import { homeOf } from "../../../services/project/home.js";
import { locate } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import { type Answer, answering, columns, define, EXIT, type GlobalOptions } from "../command.js";
import { withGateway } from "../gateway.js";

const HOSTS_HELP = `\nHosts: ${listed(HOST_NAMES, "and")}.`;

function installAnswer(installation: Installation): Answer {
  const { host, agent, file, level, changed, server, next } = installation;
  const reach =
    level === "user"
      ? "They act only in this project's folder."
      : "The file is kept out of git, so a teammate's clone does not inherit them.";
  return {
    json: installation,
    text: () =>
      [
        `${changed ? "Installed" : "Already installed:"} the hooks that gate ${host} as ${agent}${server ? ` through ${server}` : ""}, in ${file}.`,
        reach,
        "Next:",
        ...next.map((step) => `  ${step}`),
        "  After its first tool call, run grantbook doctor.",
      ].map(visible),
  };
}

function doctorAnswer(diagnosis: Diagnosis): Answer {
  const { findings, ok } = diagnosis;
  const count = (status: string) =>
    counted(findings.filter((each) => each.status === status).length, status);
  return {
    json: diagnosis,
    text: () => [
      ...columns(findings.map(({ status, check, message }) => [status, check, visible(message)])),
      `${count("fault")}, ${count("warning")}.`,
    ],
    exit: ok ? 0 : EXIT.failed,
  };
}

async function named(server: Server): Promise<Server> {
  if (server.gatedFor === undefined) return server;
  const { serverName } = await import("../../mcp/server-process.js");
  return { ...server, gatedAs: serverName(server.words, server.gatedAs) };
}

async function withTools(server: Server, root: string): Promise<Server> {
  const { listTools } = await import("../../mcp/list-tools.js");
  const variables = Object.entries(server.env).map(([name, value]) => `${name}=${value}`);
  process.chdir(root);
  const names = (await listTools(["env", ...variables, ...server.words])).map(
    ({ name }) => `${name}`,
  );
  return { ...server, tools: names.filter((name) => server.tools?.includes(name) ?? true) };
}

/** The server that is named or, where the folder has no ledger, the one that its hooks use. */
async function reachFor(options: GlobalOptions): Promise<DoctorOptions["reach"]> {
  const { keptTokens, rootOf } = await import("../../../services/hosts/kept-tokens.js");
  const root = rootOf(options);
  const [kept] = keptTokens(homeOf(), root);
  const server = options.server ?? (kept && !locate(options)?.ledger ? kept.server : undefined);
  if (server === undefined) return undefined;
  const { openRemote } = await import("../../remote/open.js");
  const { syncRemote } = await import("../../remote/files.js");
  return () => {
    const { gateway } = openRemote({ ...options, server, root, host: kept?.host });
    return { gateway, checkFiles: () => syncRemote(gateway.client, { root, check: true }) };
  };
}

export function hostCommands(program: Command): void {
  define(program, {
    usage: "install <host>",
    server: "used",
    summary: "Put the gate in front of a coding agent's tools, on this machine only",
    examples: [
      "install claude-code --agent coder",
      "install gemini --agent coder --user",
      "install codex --agent coder --server https://grantbook.example.com --token-file token.txt",
    ],
  })
    .requiredOption("--agent <id>", "the agent that the host acts as")
    .option("--user", "use your own settings, which the host also reads in subfolders")
    .addHelpText("after", HOSTS_HELP)
    .action(
      answering<[string], { agent: string; user?: boolean }>(async (options, name) => {
        const { install } = await import("../../../services/hosts/install.js");
        const { agent, user } = options;
        const script = realpathSync(process.argv[1] as string);
        const host = hostNamed(name);
        return withGateway(options, async (gateway, token) =>
          installAnswer(await unwrap(install(gateway, { host, agent, user, script, token }))),
        );
      }),
    );

  define(program, {
    usage: "uninstall <host>",
    server: "used",
    summary: "Take this project's hooks out of a host's settings",
    examples: ["uninstall claude-code"],
  })
    .addHelpText("after", HOSTS_HELP)
    .action(
      answering<[string]>(async ({ dir }, name) => {
        const { uninstall } = await import("../../../services/hosts/install.js");
        const host = hostNamed(name);
        const files = await unwrap(uninstall({ dir }, host));
        const lines = files.map((file) => `Removed the hooks from ${visible(file)}.`);
        return {
          json: { host, files },
          text: () => (lines.length > 0 ? lines : [`${host} has no hooks for this project.`]),
        };
      }),
    );

  define(program, {
    usage: "hook <host>",
    server: "used",
    summary: "Answer one event of a host, given on standard input; install sets this up",
    examples: ["hook claude-code --agent coder < event.json"],
  })
    .requiredOption("--agent <id>", "the agent that the host acts as")
    .option("--home <folder>", "where the ledgers are (default: GRANTBOOK_HOME)")
    .option("--gated <server>", "an MCP server whose calls grantbook mcp decides; repeatable")
    .addHelpText("after", HOSTS_HELP)
    .action(async () => (await import("../../hooks/run.js")).runHook(process.argv.slice(2)));

  define(program, {
    usage: "doctor",
    server: "used",
    summary: "Test the hooks with canaries, and find what bypasses the gate",
    examples: ["doctor", "doctor --start-servers"],
  })
    .option("--start-servers", "run each configured stdio MCP server, to list its tools")
    .action(
      answering<[], { startServers?: boolean }>(async (options) => {
        const { dir, startServers } = options;
        const { doctor } = await import("../../../services/hosts/doctor.js");
        const inspect = async (server: Server, root: string) =>
          named(startServers ? await withTools(server, root) : server);
        return doctorAnswer(await unwrap(doctor({ dir, inspect, reach: await reachFor(options) })));
      }),
    );
}
