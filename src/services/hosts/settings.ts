/** Our hooks among a host's settings. */

import { join } from "node:path";
import { findNodeAtLocation, getNodeValue, type JSONPath, type Node } from "jsonc-parser";
import { readExactText } from "../files/text-file.js";
import { isHookCommand } from "./command-line.js";
import { HOSTS, type HookHost, type Stage, userFolder } from "./hosts.js";
import { appended, checkDistinct, inSettings, removed, treeOf } from "./settings-text.js";

export interface SettingsFile {
  readonly host: HookHost;
  readonly path: string;
  /** In the user's own settings, only the hooks for this project are ours to touch. */
  readonly scope: string | undefined;
}

export function settingsFiles(root: string, host: HookHost) {
  const { folder, projectFile, userFile } = HOSTS[host];
  const project: SettingsFile = { host, path: join(root, folder, projectFile), scope: undefined };
  const user: SettingsFile = { host, path: join(userFolder(host), userFile), scope: root };
  return { project, user, all: project.path === user.path ? [user] : [project, user] };
}

/** Seconds. A host that gives up lets the tool run, so it must be the last to. */
const HOST_TIMEOUT = 600;

function entryFor(host: HookHost, stage: Stage, command: string): unknown {
  const gates = stage === "before";
  if (host === "cursor")
    return { command, timeout: HOST_TIMEOUT, ...(gates && { failClosed: true }) };
  const own = {
    "claude-code": gates && { onFailure: "block" },
    codex: {},
    gemini: { name: "grantbook", timeout: HOST_TIMEOUT * 1000 },
  }[host];
  return { hooks: [{ type: "command", command, timeout: HOST_TIMEOUT, ...own }] };
}

function nodeAt(text: string, path: JSONPath): Node | undefined {
  const tree = treeOf(text);
  return tree && findNodeAtLocation(tree, path);
}

interface Found {
  readonly event: string;
  readonly command: string;
  /** An element of the event's list. */
  readonly entry: Node;
  /** That entry, or if it holds other hooks too, our part of it. */
  readonly own: Node;
}

function hooksIn({ scope }: SettingsFile, text: string): Found[] {
  const events = nodeAt(text, ["hooks"]);
  if (events?.type !== "object") return [];
  return (events.children ?? []).flatMap(({ children: [key, entries] = [] }) =>
    (entries?.children ?? []).flatMap((entry) => {
      const handlers = findNodeAtLocation(entry, ["hooks"])?.children ?? [entry];
      return handlers.flatMap((handler) => {
        const command = findNodeAtLocation(handler, ["command"])?.value;
        const own = handlers.length > 1 ? handler : entry;
        return isHookCommand(command, scope) ? { event: key?.value, command, entry, own } : [];
      });
    }),
  );
}

/** Whether every event has this command once, just as `withHooks` writes it. */
export function isComplete(file: SettingsFile, text: string, command: string): boolean {
  const wanted = Object.entries(HOSTS[file.host].events);
  const found = hooksIn(file, text);
  const spelt = (value: unknown) =>
    JSON.stringify(value, [
      "hooks",
      "type",
      "command",
      "timeout",
      "onFailure",
      "failClosed",
      "matcher",
      "async",
      "if",
    ]);
  const has = ([name, stage]: [string, Stage]) =>
    found.some(
      ({ event, entry }) =>
        event === name && spelt(getNodeValue(entry)) === spelt(entryFor(file.host, stage, command)),
    );
  return found.length === wanted.length && wanted.every(has);
}

export function withoutHooks(file: SettingsFile, text: string): string {
  const [first] = hooksIn(file, text);
  if (first === undefined) return text;
  let rest = removed(text, first.own);
  for (const path of [["hooks", first.event], ["hooks"]]) {
    const node = nodeAt(rest, path) as Node;
    if (node.length === 2) rest = removed(rest, node);
  }
  return withoutHooks(file, rest);
}

export function withHooks(file: SettingsFile, given: string, command: string): string {
  checkDistinct(given, treeOf(given));
  const events = nodeAt(given, ["hooks"]);
  if (events?.type === "object") checkDistinct(given, events);
  if (isComplete(file, given, command)) return given;
  let text = withoutHooks(file, given);
  const ensure = (path: JSONPath, key: string, value: unknown) => {
    if (nodeAt(text, [...path, key]) === undefined) text = appended(text, path, value, key);
  };
  if (file.host === "cursor") ensure([], "version", 1);
  ensure([], "hooks", {});
  for (const [event, stage] of Object.entries(HOSTS[file.host].events)) {
    ensure(["hooks"], event, []);
    text = appended(text, ["hooks", event], entryFor(file.host, stage, command));
  }
  return text;
}

export interface Installed extends SettingsFile {
  readonly text: string;
  readonly commands: readonly string[];
}

/** A file that never names us is not parsed: a fault in it is no business of ours. */
export const installedHooks = (root: string, host: HookHost): Installed[] =>
  settingsFiles(root, host).all.flatMap((file) =>
    inSettings(file.path, () => {
      const text = readExactText(file.path);
      if (!isHookCommand(text)) return [];
      const commands = [...new Set(hooksIn(file, text).map(({ command }) => command))];
      return commands.length > 0 ? { ...file, text, commands } : [];
    }),
  );
