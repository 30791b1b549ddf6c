/** Finds the files of a project that Claude Code reads as instructions. */
import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathMatcher } from "../../domain/gate/pattern.js";
import { messageOf } from "../../domain/refusal.js";
import type { Reach } from "../../projections/drift/claude/subjects.js";
import { matching, shownPath } from "./reading.js";

const MEMORY = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
const OWN =
  "{CLAUDE.md,CLAUDE.local.md,.claude/{rules,agents,commands}/**/*.md,.claude/skills/*/SKILL.md}";
const FOR_A_TASK = /(?:^|\/)\.claude\/(?:agents|commands|skills)\//;
/** These mark another checkout, a Python environment and a build cache. */
const FOREIGN = [".git", "pyvenv.cfg", "CACHEDIR.TAG"];

function isPassedOver(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK);
  } catch {
    return true;
  }
  return FOREIGN.some((name) => existsSync(join(folder, name)));
}

/** The project's folder and, if it lies in a repository, those above it up to the top. */
function foldersAbove(root: string): string[] {
  const folders = [root];
  for (let folder = root; !existsSync(join(folder, ".git")); folder = dirname(folder)) {
    if (folder === dirname(folder)) return [root];
    folders.push(dirname(folder));
  }
  return folders;
}

export function reachOf(root: string, path: string): Reach {
  const file = shownPath(root, path);
  if (FOR_A_TASK.test(file)) return "task";
  return /^(?!\.claude\/|[/~]).*\/(?:CLAUDE(?:\.local)?\.md$|\.claude\/)/.test(file)
    ? "folder"
    : "project";
}

/** `excludes` are the patterns of `claudeMdExcludes`. Nothing outside `top` is the project's. */
export function claudeFiles(root: string, excludes: readonly string[]) {
  const folders = foldersAbove(root);
  const usual = [
    ...folders.flatMap((folder) => MEMORY.map((file) => join(folder, file))),
    join(root, "AGENTS.md"),
  ].filter((path) => existsSync(path));
  const caveats: string[] = [];
  let found: string[];
  try {
    found = matching(root, `**/${OWN}`, isPassedOver);
  } catch (error) {
    caveats.push(`Subfolders were not searched, so name their files: ${messageOf(error)}`);
    found = matching(root, OWN, isPassedOver);
  }
  const excluded = pathMatcher(excludes, false);
  const paths = [...usual, ...found].filter((path) => !excluded.matches(path));
  return { top: folders.at(-1) as string, paths, caveats };
}
