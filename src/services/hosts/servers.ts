/** The MCP servers that a host is set up to start. Nothing is started here. */

import { homedir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { getNodeValue } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { isObject } from "../../domain/codec.js";
import { readExactText } from "../files/text-file.js";
import { HOSTS, type HookHost, serverKey, userFolder } from "./hosts.js";
import { inSettings, treeOf } from "./settings-text.js";

export interface Server {
  readonly host: HookHost;
  readonly name: string;
  readonly file: string;
  readonly isProjects: boolean;
  /** Its own command line, behind any gate. Empty for a URL, and for the agent's own tools. */
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** Its tools, if the settings list them. */
  readonly tools: readonly string[] | undefined;
  /** The agent for which it runs through `grantbook mcp`. */
  readonly gatedFor?: string | undefined;
  /** What the catalogue calls it there, if not the same. */
  readonly gatedAs?: string | undefined;
}

export const memberAt = (value: unknown, ...path: readonly string[]): unknown =>
  path.reduce((found, key) => (isObject(found) ? found[key] : undefined), value);

export const readConfig = (path: string): unknown =>
  inSettings(path, () => {
    const text = readExactText(path) ?? "";
    if (!path.endsWith(".toml")) {
      const tree = treeOf(text);
      return tree && getNodeValue(tree);
    }
    try {
      return parseToml(text);
    } catch (error) {
      // Its own message quotes the file, which may hold a token.
      throw error instanceof TomlError
        ? new Error(`Line ${error.line}: this is not valid TOML.`)
        : error;
    }
  });

type Source = [isProjects: boolean, file: string, ...path: string[]];

function sourcesOf(root: string, host: HookHost): Source[] {
  if (host === "claude-code") {
    const state = join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");
    return [
      [true, join(root, ".mcp.json"), "mcpServers"],
      [true, state, "projects", root, "mcpServers"],
      [false, state, "mcpServers"],
    ];
  }
  const name = { codex: "config.toml", gemini: "settings.json", cursor: "mcp.json" }[host];
  const key = host === "codex" ? "mcp_servers" : "mcpServers";
  return [
    [true, join(root, HOSTS[host].folder, name), key],
    [false, join(userFolder(host), name), key],
  ];
}

const LAUNCHER = /^(?:node|npx|npm|pnpm|pnpx|yarn|bunx?|exec|dlx|-.*)$/;

function throughGate(words: readonly string[]): Pick<Server, "words" | "gatedFor" | "gatedAs"> {
  const at = words.findIndex((word) => !LAUNCHER.test(basename(word)));
  if (!/^(?:grantbook(?:@.+)?|cli\.cjs)$/.test(basename(words[at] ?? ""))) return { words };
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    args: words.slice(at + 1),
    options: { agent: text, name: text, run: text, dir: text, server: text, "token-file": text },
    strict: false,
  });
  const [command, ...own] = positionals;
  const [[gatedFor], [gatedAs]] = [textsOf(values.agent), textsOf(values.name)];
  return command === "mcp" ? { words: own, gatedFor, gatedAs } : { words };
}

const textsOf = (value: unknown): string[] =>
  [value].flat().filter((each) => typeof each === "string");

export const configuredServers = (root: string, host: HookHost): Server[] =>
  sourcesOf(root, host).flatMap(([isProjects, file, ...path]) => {
    const servers = memberAt(readConfig(file), ...path);
    return Object.entries(isObject(servers) ? servers : {}).flatMap(([name, server]) => {
      if (!isObject(server) || server.enabled === false || server.disabled === true) return [];
      const words = [...textsOf(server.command), ...textsOf(server.args)];
      const listed = server.includeTools ?? server.enabled_tools;
      const tools = listed === undefined ? undefined : textsOf(listed);
      const env = (isObject(server.env) ? server.env : {}) as Server["env"];
      return { host, name, file, isProjects, env, tools, ...throughGate(words) };
    });
  });

/** The servers that a tool may belong to: the one that the host names, or else any. */
export function serversBehind(root: string, host: HookHost, name: string | undefined): Server[] {
  try {
    return configuredServers(root, host).filter(
      (server) => name === undefined || serverKey(server.name) === serverKey(name),
    );
  } catch {
    return [];
  }
}

/** The names that can only mean a server behind this agent's gate. None, if that cannot be read. */
export function gatedServers(root: string, host: HookHost, agent: string): string[] {
  // Cursor does not say whose tool it calls.
  if (host === "cursor") return [];
  try {
    const servers = configuredServers(root, host);
    const keysOf = (some: Server[]) => [...new Set(some.map(({ name }) => serverKey(name)))];
    const open = keysOf(servers.filter((server) => server.gatedFor !== agent));
    return keysOf(servers)
      .filter((key) => !open.includes(key))
      .sort();
  } catch {
    return [];
  }
}
