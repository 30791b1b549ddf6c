/** What git's own files say of the repository that a command runs in. */
import type { World } from "../tools/intent.js";
import { isKnown, joined, normal, parentOf, UNKNOWN } from "../tools/paths.js";

export interface Repository {
  readonly top: string;
  readonly branch: string;
  hasBranch(name: string): boolean;
  /** By a key such as `branch.main.remote`. */
  setting(key: string): string | undefined;
}

function settingIn(text: string, key: string): string | undefined {
  let section = "";
  let found: string | undefined;
  for (const line of text.split("\n")) {
    const header = /^\[([\w.-]+)(?: +"(.*)")?\]/.exec(line.trim());
    if (header) section = header.slice(1).filter(Boolean).join(".");
    const [, name, value] = /^([\w-]+) *= *(.*)/.exec(line.trim()) ?? [];
    if (`${section}.${name}`.toLowerCase() === key.toLowerCase())
      found = value?.replace(/^"(.*)"$/, "$1");
  }
  return found;
}

export function repositoryAt({ disk, userHome }: World, cwd: string): Repository {
  let top = isKnown(cwd) ? normal(cwd) : "/";
  while (top !== "/" && disk.kind(`${top}/.git`) === undefined) top = parentOf(top);
  // In a linked worktree, `.git` is a file that points to the folder.
  const own = joined(top, disk.read(`${top}/.git`)?.replace("gitdir:", "").trim() ?? ".git");
  const common = joined(own, disk.read(`${own}/commondir`)?.trim() ?? ".");
  const files = [`${userHome}/.config/git/config`, `${userHome}/.gitconfig`, `${common}/config`];
  return {
    top: top === "/" ? UNKNOWN : top,
    branch: /^ref: refs\/heads\/(.+)/.exec(disk.read(`${own}/HEAD`) ?? "")?.[1] ?? UNKNOWN,
    hasBranch: (name) =>
      disk.kind(`${common}/refs/heads/${name}`) === "file" ||
      disk.read(`${common}/packed-refs`)?.includes(` refs/heads/${name}\n`) === true,
    setting: (key) => settingIn(files.map((file) => disk.read(file) ?? "").join("\n"), key),
  };
}
