/** What each host calls its events, and where it keeps its settings. */
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { GrantbookError } from "../../domain/refusal.js";
import { listed, quoted } from "../../domain/text.js";
import type { Host } from "../../domain/tools/bindings.js";

export type HookHost = Exclude<Host, "mcp">;

export type Stage = "start" | "prompt" | "before" | "after";

interface Profile {
  readonly title: string;
  /** In a project, and in the user's home. */
  readonly folder: string;
  readonly projectFile: string;
  readonly userFile: string;
  readonly events: Readonly<Record<string, Stage>>;
  /** The bytes of context that reach the model whole. */
  readonly cap: number;
  /** The variable that names the project, where a hook's working folder does not. */
  readonly projectVariable?: string;
  readonly readsComments: boolean;
  /** What a person must still do before the hooks fire. */
  readonly activation: string;
}

const COMMON = {
  SessionStart: "start",
  UserPromptSubmit: "prompt",
  PreToolUse: "before",
  PostToolUse: "after",
} as const;

export const HOSTS: Readonly<Record<HookHost, Profile>> = {
  "claude-code": {
    title: "Claude Code",
    folder: ".claude",
    projectFile: "settings.local.json",
    userFile: "settings.json",
    events: { ...COMMON, PostToolUseFailure: "after" },
    cap: 10_000,
    projectVariable: "CLAUDE_PROJECT_DIR",
    readsComments: false,
    activation: "Start Claude Code again in this folder.",
  },
  codex: {
    title: "Codex",
    folder: ".codex",
    projectFile: "hooks.json",
    userFile: "hooks.json",
    events: COMMON,
    cap: 9_000,
    readsComments: false,
    activation:
      "Start Codex in this folder, trust the folder, and trust the hooks in /hooks. Until then Codex skips them, and nothing is gated.",
  },
  gemini: {
    title: "Gemini CLI",
    folder: ".gemini",
    projectFile: "settings.json",
    userFile: "settings.json",
    events: {
      SessionStart: "start",
      BeforeAgent: "prompt",
      BeforeTool: "before",
      AfterTool: "after",
    },
    cap: 20_000,
    readsComments: true,
    activation:
      "Start Gemini CLI again in this folder, and trust the folder. In an untrusted one it skips the hooks, and nothing is gated.",
  },
  cursor: {
    title: "Cursor",
    folder: ".cursor",
    projectFile: "hooks.json",
    userFile: "hooks.json",
    events: {
      sessionStart: "start",
      preToolUse: "before",
      postToolUse: "after",
      postToolUseFailure: "after",
    },
    cap: 10_000,
    projectVariable: "CURSOR_PROJECT_DIR",
    readsComments: true,
    activation: "Open this folder in Cursor as a trusted workspace, and start a new chat.",
  },
};

export const HOST_NAMES = Object.keys(HOSTS) as HookHost[];

export function hostNamed(name: string): HookHost {
  if (Object.hasOwn(HOSTS, name)) return name as HookHost;
  const known = listed(HOST_NAMES, "and");
  throw new GrantbookError("bad_input", `There is no host ${quoted(name)}. There are ${known}.`);
}

export function userFolder(host: HookHost): string {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME, GEMINI_CLI_HOME } = process.env;
  const moved = {
    "claude-code": CLAUDE_CONFIG_DIR,
    codex: CODEX_HOME,
    gemini: GEMINI_CLI_HOME && join(GEMINI_CLI_HOME, ".gemini"),
    cursor: undefined,
  };
  return resolve(moved[host] || join(homedir(), HOSTS[host].folder));
}

/** Hosts respell a server's name when they put it in a tool's. */
export const serverKey = (name: string): string => name.replace(/[^a-z\d]/gi, "_");
