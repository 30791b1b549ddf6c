/** Finds and reads Claude Code's settings. What they name, such as hooks, is never run. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { parse } from "lossless-json";
import { isObject } from "../../domain/codec.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import { quoted, suggestion, visible } from "../../domain/text.js";
import { present } from "../../projections/collections.js";
import {
  ignoredRule,
  LISTS,
  readRules,
  type Settings,
} from "../../projections/drift/claude/rules.js";
import type { Finding, RuleCitation } from "../../projections/drift/finding.js";
import { lineNumber } from "../../projections/identity/outline.js";
import { realFolder } from "../project/project.js";
import { readText } from "./claims.js";
import { realPath, shownPath } from "./reading.js";

const FILES = [".claude/settings.json", ".claude/settings.local.json"];
const MAX_LENGTH = 1024 * 1024;
const MAX_RULES = 5000;
const MODES = ["default", "manual", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"];

export interface SettingsFiles {
  readonly root: string;
  readonly paths: readonly string[];
}

/** The nearest folder that has them, within the repository. The home folder's are not a project's. */
export function findSettings(dir: string | undefined): SettingsFiles | undefined {
  const start = realFolder(dir);
  for (let root = start; root === start || root !== realPath(homedir()); root = dirname(root)) {
    const paths = FILES.map((file) => join(root, file)).filter((path) => existsSync(path));
    if (paths.length > 0) return { root, paths };
    if (root === dirname(root) || existsSync(join(root, ".git"))) break;
  }
  return undefined;
}

const fault = (place: string, cause: string) =>
  new GrantbookError("bad_input", `${visible(place)}: ${cause}`);

function parseSettings(text: string, file: string): Record<string, unknown> {
  if (text.length > MAX_LENGTH) throw fault(file, "A settings file can be at most 1 MiB.");
  let value: unknown;
  try {
    value = text.trim() === "" ? {} : parse(text);
  } catch (error) {
    const [, cause = "", offset = "0"] =
      /^(.*?)(?: at position (\d+))?$/s.exec(messageOf(error)) ?? [];
    const advice = "Settings must be plain JSON, with no comment, trailing comma or repeated key.";
    throw fault(`${file}:${lineNumber(text, Number(offset))}`, `${visible(cause)}. ${advice}`);
  }
  if (isObject(value) && isObject(value.permissions ?? {})) return value;
  throw fault(file, 'Settings must be an object, and so must their "permissions".');
}

/** Finds the line of each value, given in the order in which they stand under their key. */
function citing(text: string, file: string, list: string, section = "permissions") {
  const key = text.indexOf(JSON.stringify(list), Math.max(0, text.indexOf(`"${section}"`)));
  let from = Math.max(key, 0);
  let line = lineNumber(text, from);
  return (value: string): RuleCitation => {
    const at = text.indexOf(JSON.stringify(value), from);
    if (at >= 0) [line, from] = [line + lineNumber(text.slice(from, at), at - from) - 1, at + 1];
    return { text: value, list, file, line };
  };
}

/** Lists of rules under a key that the host does not read. */
function misplaced(text: string, file: string, value: Record<string, unknown>): Finding[] {
  const lists = Object.keys(LISTS);
  const inner = Object.entries(value.permissions ?? {})
    .filter(
      ([key, rules]) => Array.isArray(rules) && ![...lists, "additionalDirectories"].includes(key),
    )
    .map(([key]) => ({ key, section: "permissions", hint: suggestion(key, lists) }));
  const outer = Object.keys(value)
    .filter(
      (key) =>
        key !== "permissions" &&
        /^(?:allow|deny|ask|(?:dis)?allowedTools|permissions?|defaultMode)$/i.test(key),
    )
    .map((key) => ({ key, section: key, hint: "" }));
  return [...inner, ...outer].map(({ key, section, hint }) =>
    ignoredRule(citing(text, file, key, section)(key), [
      `Claude Code reads no rules from the key ${quoted(key)} here.${hint}`,
      'Put rules in "allow", "ask" or "deny", under "permissions".',
    ]),
  );
}

function readFile(root: string, path: string) {
  const [file, text] = [shownPath(root, path), readText(path)];
  const value = parseSettings(text, file);
  const permissions = (value.permissions ?? {}) as Record<string, unknown>;
  const strings = (key: string): RuleCitation[] => {
    const given = permissions[key] ?? [];
    const cite = citing(text, file, key);
    if (Array.isArray(given) && given.every((each) => typeof each === "string"))
      return given.map(cite);
    throw fault(`${file}:${cite(key).line}`, `permissions.${key} must be a list of strings.`);
  };
  const name = permissions.defaultMode ?? undefined;
  return {
    written: Object.keys(LISTS).flatMap(strings),
    folders: strings("additionalDirectories"),
    mode:
      name === undefined
        ? undefined
        : { ...citing(text, file, "defaultMode")(String(name)), name: String(name) },
    misplaced: misplaced(text, file, value),
    hasHooks:
      isObject(value.hooks) &&
      (value.hooks.PreToolUse ?? value.hooks.PermissionRequest) !== undefined,
    hasSandbox: isObject(value.sandbox) && value.sandbox.enabled === true,
  };
}

function ignoredMode(mode: Settings["mode"]): Finding | undefined {
  if (mode === undefined) return undefined;
  const move = "Remove it, or move it to your own ~/.claude/settings.json.";
  if (mode.name === "auto")
    return ignoredRule(mode, ["Claude Code ignores this mode in a project's settings.", move]);
  if (mode.name === "bypassPermissions")
    return ignoredRule(mode, [
      "Since version 2.1.257, Claude Code ignores this mode in a project's settings. It is taken here to be in force.",
      move,
    ]);
  if (MODES.includes(mode.name)) return undefined;
  return ignoredRule(mode, [
    `Claude Code has no such mode.${suggestion(mode.name, MODES)}`,
    "Correct it, or remove it.",
  ]);
}

/** Lists add up, and the last file's mode holds. */
export function readSettings({
  root,
  paths,
}: SettingsFiles): Settings & { readonly caveats: string[] } {
  const files = paths.map((path) => readFile(root, path));
  const written = files.flatMap((file) => file.written);
  if (written.length > MAX_RULES)
    throw fault(paths.join(", "), `There can be at most ${MAX_RULES} rules.`);
  const { rules, ignored } = readRules(written);
  const mode = files.findLast((file) => file.mode)?.mode;
  return {
    rules,
    mode,
    folders: files.flatMap(({ folders }) => folders),
    ignored: present([...ignored, ...files.flatMap((file) => file.misplaced), ignoredMode(mode)]),
    caveats: present([
      files.some(({ hasHooks }) => hasHooks) &&
        "The settings have hooks, which were not run and may decide otherwise.",
      files.some(({ hasSandbox }) => hasSandbox) &&
        "The sandbox is on, and may run commands that would otherwise ask.",
    ]),
  };
}
