/** Puts the hooks in a host's settings, and takes them out again. */

import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { GrantbookError } from "../../domain/refusal.js";
import type { Authority } from "../../domain/state/authority.js";
import { ACTION } from "../../domain/tools/intent.js";
import { clearDrafts, isLink, replaceFile } from "../files/replace-file.js";
import { readExactText } from "../files/text-file.js";
import { knownAgent } from "../names.js";
import type { Gateway } from "../operations/gateway.js";
import { homeOf } from "../project/home.js";
import type { Place } from "../project/project.js";
import { attempt, type Result } from "../result.js";
import { commandLine, keepReceipt } from "./command-line.js";
import { keepOutOfGit, stopExcluding } from "./git-exclude.js";
import { HOSTS, type HookHost } from "./hosts.js";
import { forgetToken, keepToken, rootOf } from "./kept-tokens.js";
import { gatedServers } from "./servers.js";
import {
  type Installed,
  installedHooks,
  type SettingsFile,
  settingsFiles,
  withHooks,
  withoutHooks,
} from "./settings.js";
import { hasComments, inSettings } from "./settings-text.js";

export interface InstallOptions {
  readonly host: HookHost;
  readonly agent: string;
  /** The command's own script, which the hooks will run. */
  readonly script: string;
  /** Use the user's own settings even where the project's would do. */
  readonly user?: boolean | undefined;
  readonly home?: string | undefined;
  /** With a server: the token that the hooks will use. It is kept in the home. */
  readonly token?: string | undefined;
}

export interface Installation {
  readonly host: HookHost;
  readonly agent: string;
  readonly file: string;
  readonly level: "project" | "user";
  readonly changed: boolean;
  readonly command: string;
  readonly server?: string | undefined;
  /** What a person must still do. */
  readonly next: readonly string[];
}

const NOTHING_LEFT = /^\{\s*(?:"version": 1\s*)?\}\s*$/;

function takeOut(root: string, installed: Installed): void {
  const { path, scope, text } = installed;
  inSettings(path, () => {
    const rest = withoutHooks(installed, text);
    if (!NOTHING_LEFT.test(rest) || isLink(path)) return replaceFile(path, Buffer.from(rest));
    rmSync(path);
    const folder = dirname(path);
    if (!isLink(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  });
  if (scope === undefined) stopExcluding(root, path);
}

/** Why the host would not read a file that we can. */
export function unreadableBy({ host, path }: SettingsFile, text: string): string[] {
  const { title, readsComments } = HOSTS[host];
  if (!readsComments && hasComments(text))
    return [
      `Remove the comments from ${path}: ${title} reads plain JSON, and would skip the hooks.`,
    ];
  return text.startsWith("\ufeff")
    ? [`Save ${path} without a byte order mark, or ${title} may not read it.`]
    : [];
}

function adviceFor(
  { root, remote }: Gateway,
  authority: Authority,
  { host, agent, script }: InstallOptions,
) {
  const files = authority.agents.get(agent)?.files ?? [];
  const own = { "claude-code": "CLAUDE.md", gemini: "GEMINI.md" }[host as string];
  return [
    HOSTS[host].activation,
    !authority.actions.has(ACTION.run) &&
      "Bind the host's tools in the catalogue, or take the actions of init --preset coding. Until then nearly every call is blocked.",
    remote !== undefined &&
      `The hooks have their own copy of the token. ${remote.tokenFile ? `Delete ${remote.tokenFile}, or keep it` : "Keep GRANTBOOK_TOKEN"} out of the agent's reach.`,
    own !== undefined &&
      remote === undefined &&
      !files.includes(own) &&
      existsSync(join(root, own)) &&
      `Check that ${own} does not contradict the policy: grantbook drift ${own} --agent ${agent}`,
    (script.startsWith(`${root}/`) || script.includes("/_npx/")) &&
      `Every tool is blocked whenever ${script} is missing. To avoid that, install Grantbook globally and run this again.`,
  ].filter((line) => line !== false);
}

function putIn(gateway: Gateway, authority: Authority, options: InstallOptions): Installation {
  const { host, agent, script, token } = options;
  const [root, server, home] = [gateway.root, gateway.remote?.url, homeOf(options.home)];
  if (process.platform === "win32")
    throw new GrantbookError("failed", "The hooks need a POSIX shell. On Windows, use WSL.");
  const { project, user, all } = settingsFiles(root, host);
  for (const { path } of all) clearDrafts(path);
  const earlier = installedHooks(root, host);
  const pinned = { host, agent, root, script, home, server };
  const gated = gatedServers(root, host, agent);
  const draft = (file: SettingsFile) =>
    inSettings(file.path, () => {
      const hook = { ...pinned, gated, isScoped: file === user };
      const [before, command] = [readExactText(file.path), commandLine(hook)];
      return { file, hook, command, before, text: withHooks(file, before ?? "", command) };
    });
  // What a link leads to may be shared with other projects, or with other people.
  const isOwn = all.includes(project) && !isLink(project.path) && !isLink(dirname(project.path));
  const wantsUser = options.user || earlier.some(({ path }) => path === user.path);
  const here = isOwn && !wantsUser ? draft(project) : undefined;
  const { file, hook, command, before, text } =
    here && keepOutOfGit(root, project.path) ? here : draft(user);

  keepReceipt(hook, command);
  const hasNewToken = !!server && !!token && keepToken(home, root, { host, agent, server, token });
  if (server === undefined) forgetToken(home, root, host);
  if (text !== before) inSettings(file.path, () => replaceFile(file.path, Buffer.from(text)));
  const others = earlier.filter(({ path }) => path !== file.path);
  for (const other of others) takeOut(root, other);
  return {
    host,
    agent,
    file: file.path,
    level: file === user ? "user" : "project",
    changed: text !== before || others.length > 0 || hasNewToken,
    command,
    server,
    next: [...unreadableBy(file, text), ...adviceFor(gateway, authority, options)],
  };
}

export const install = (gateway: Gateway, options: InstallOptions): Result<Installation> =>
  attempt(async () => {
    const { authority } = (await gateway.head(options.agent)).table;
    const known = knownAgent(authority, options.agent);
    if (E.isRight(known)) {
      const installation = putIn(gateway, authority, { ...options, agent: known.right });
      // No apply has written them on this machine, and a host may read them before its first hook.
      if (gateway.remote) await gateway.sync();
      return installation;
    }
    const next = authority.agents.size > 0 ? "" : " Run grantbook apply first.";
    throw new GrantbookError(known.left.code, known.left.message + next);
  });

/** The files that it changed. It needs no ledger, since a hook without one blocks everything. */
export const uninstall = (place: Place, host: HookHost): Result<string[]> =>
  attempt(() => {
    const root = rootOf(place);
    for (const { path } of settingsFiles(root, host).all) clearDrafts(path);
    const installed = installedHooks(root, host);
    for (const each of installed) takeOut(root, each);
    forgetToken(homeOf(place.home), root, host);
    return installed.map(({ path }) => path);
  });
