/** Keeps a file out of git on this machine alone. */

import { spawnSync } from "node:child_process";
import { relative, resolve } from "node:path";
import { clearDrafts, replaceFile } from "../files/replace-file.js";
import { readExactText } from "../files/text-file.js";
import { inSettings } from "./settings-text.js";

/** A repository's own config could name a program to run as its monitor. */
const git = (root: string, ...words: string[]) =>
  spawnSync("git", ["-c", "core.fsmonitor=false", ...words], { cwd: root, encoding: "utf8" });

/** Whether it is tracked, or `git add` would take it. Outside a repository, neither. */
export const isExposed = (root: string, path: string): boolean =>
  git(root, "check-ignore", "--quiet", "--", relative(root, path)).status === 1;

function editExclude(root: string, path: string, edit: (text: string, entry: string) => string) {
  const { status, stdout } = git(root, "rev-parse", "--git-path", "info/exclude", "--show-prefix");
  if (status !== 0) return;
  const [name = "", prefix] = stdout.split("\n");
  const pattern = `/${prefix}${relative(root, path)}`.replace(/[\\*?[]/g, "\\$&");
  const exclude = resolve(root, name);
  clearDrafts(exclude);
  inSettings(exclude, () => {
    const text = readExactText(exclude) ?? "";
    const edited = edit(text, `# Grantbook's hooks are for this machine alone\n${pattern}\n`);
    if (edited !== text) replaceFile(exclude, Buffer.from(edited));
  });
}

export const stopExcluding = (root: string, path: string): void =>
  editExclude(root, path, (text, entry) => text.replace(entry, ""));

/** False, with nothing changed, if it is tracked or a `.gitignore` insists on it. */
export function keepOutOfGit(root: string, path: string): boolean {
  if (!isExposed(root, path)) return true;
  editExclude(root, path, (text, entry) => entry + text);
  if (!isExposed(root, path)) return true;
  stopExcluding(root, path);
  return false;
}
