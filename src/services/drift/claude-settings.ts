/** Finds and reads Claude Code's settings. What they name, such as hooks, is never run. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { findNodeAtLocation, type Node, stripComments } from "jsonc-parser";
import { GrantbookError } from "../../domain/refusal.js";
import { quoted, suggestion } from "../../domain/text.js";
import { present } from "../../projections/collections.js";
import {
  ignoredRule,
  LISTS,
  readRules,
  type Settings,
} from "../../projections/drift/claude/rules.js";
import type { Finding, RuleCitation } from "../../projections/drift/finding.js";
import { lineNumber } from "../../projections/identity/outline.js";
import { inFile, readText } from "../files/text-file.js";
import { checkDistinct, treeOf } from "../hosts/settings-text.js";
import { realFolder } from "../project/project.js";
import { realPath, shownPath } from "./reading.js";

const FILES = [".claude/settings.json", ".claude/settings.local.json"];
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

/** Claude Code skips a file that is not plain JSON, and none of its rules then holds. */
function parseSettings(text: string): Node | undefined {
  const tree = treeOf(text);
  const plain = stripComments(text, " ");
  if (plain !== text) {
    const line = lineNumber(
      text,
      text.split("").findIndex((each, index) => each !== plain[index]),
    );
    throw new Error(`Line ${line}: settings must be plain JSON. Remove the comment.`);
  }
  const permissions = tree && findNodeAtLocation(tree, ["permissions"]);
  if (permissions && permissions.type !== "object" && permissions.type !== "null")
    throw new Error('"permissions" must be an object.');
  checkDistinct(text, tree);
  checkDistinct(text, permissions);
  return tree;
}

const RULE_KEY = /^(?:allow|deny|ask|(?:dis)?allowedTools|permissions?|defaultMode)$/i;

/** The keys of lists of rules that the host does not read. */
function misplacedKeys(tree: Node | undefined, permissions: Node | undefined): Node[] {
  const known = [...Object.keys(LISTS), "additionalDirectories"];
  const keys = (node: Node | undefined, isStray: (key: string, type: string) => boolean) =>
    (node?.children ?? []).flatMap(({ children: [key, value] = [] }) =>
      key && value && isStray(key.value, value.type) ? key : [],
    );
  return [
    ...keys(permissions, (key, type) => type === "array" && !known.includes(key)),
    ...keys(tree, (key) => key !== "permissions" && RULE_KEY.test(key.trim())),
  ];
}

function strayKey(key: RuleCitation): Finding {
  const known = [...Object.keys(LISTS), "permissions"];
  const hint = known.includes(key.text) ? "" : suggestion(key.text, known);
  return ignoredRule(key, [
    `Claude Code reads no rules from the key ${quoted(key.text)} here.${hint}`,
    'Put rules in "allow", "ask" or "deny", under "permissions".',
  ]);
}

function readFile(file: string, text: string) {
  const tree = parseSettings(text);
  const at = (...path: string[]) => {
    const node = tree && findNodeAtLocation(tree, path);
    return node?.type === "null" ? undefined : node;
  };
  let [from, line] = [0, 1];
  // Values are mostly cited in the order of the file, so each count goes on from the last.
  const cite = ({ value, offset }: Node, list: string): RuleCitation => {
    if (offset < from) [from, line] = [0, 1];
    [from, line] = [offset, line + lineNumber(text.slice(from), offset - from) - 1];
    return { text: String(value), list, file, line };
  };
  const strings = (key: string): RuleCitation[] => {
    const given = at("permissions", key);
    if (given === undefined) return [];
    if (given.type === "array" && given.children?.every(({ type }) => type === "string"))
      return given.children.map((each) => cite(each, key));
    throw new Error(`Line ${cite(given, key).line}: permissions.${key} must be a list of strings.`);
  };
  const mode = at("permissions", "defaultMode");
  return {
    written: Object.keys(LISTS).flatMap(strings),
    folders: strings("additionalDirectories"),
    excludes: (at("claudeMdExcludes")?.children ?? []).map(({ value }) => String(value)),
    mode: mode && { ...cite(mode, "defaultMode"), name: String(mode.value) },
    misplaced: misplacedKeys(tree, at("permissions")).map((key) => strayKey(cite(key, key.value))),
    hasHooks: (at("hooks", "PreToolUse") ?? at("hooks", "PermissionRequest")) !== undefined,
    hasSandbox: at("sandbox", "enabled")?.value === true,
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
}: SettingsFiles): Settings & { readonly caveats: string[]; readonly excludes: string[] } {
  const files = paths.map((path) => {
    const file = shownPath(root, path);
    return inFile(file, () => readFile(file, readText(path)));
  });
  const written = files.flatMap((file) => file.written);
  if (written.length > MAX_RULES)
    throw new GrantbookError("bad_input", `The settings can have at most ${MAX_RULES} rules.`);
  const { rules, ignored } = readRules(written);
  const mode = files.findLast((file) => file.mode)?.mode;
  return {
    rules,
    mode,
    folders: files.flatMap(({ folders }) => folders),
    excludes: files.flatMap(({ excludes }) => excludes),
    ignored: present([...ignored, ...files.flatMap((file) => file.misplaced), ignoredMode(mode)]),
    caveats: present([
      files.some(({ hasHooks }) => hasHooks) &&
        "The settings have hooks, which were not run and may decide otherwise.",
      files.some(({ hasSandbox }) => hasSandbox) &&
        "The sandbox is on, and may run commands that would otherwise ask.",
    ]),
  };
}
