/** Paths, and words with parts that only running the command would tell. */
import type { Disk, Touch, World } from "./intent.js";

// Unicode noncharacters: a call that holds one is refused, so they cannot be forged.
/** Any text at all. */
export const UNKNOWN = "\ufdd0";
/** Part of one name, such as a date or a process id. */
export const SOME = "\ufdd1";
/** `dir/`, this, then a glob: any file with such a name at any depth, as `find` prints them. */
export const BELOW = "\ufdd2";
/** After `BELOW`: only files that are not hidden, or only those that git tracks. */
export const ONLY = { visible: "\ufdd3", tracked: "\ufdd4" } as const;
export const MARKS = /[\ufdd0-\ufdd4]/g;

export const isKnown = (word: string): boolean => word.search(MARKS) < 0;

/** Folder entries that one glob or one walk may look at. */
export const MAX_ENTRIES = 20_000;
const MAX_MATCHES = 2000;
const MAX_LINKS = 40;

export const baseName = (path: string): string => path.split("/").findLast(Boolean) ?? "";

export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/";

export const joined = (folder: string, path: string): string =>
  path.startsWith("/") || path.startsWith(UNKNOWN) ? path : `${folder.replace(/\/$/, "")}/${path}`;

export function normal(path: string): string {
  if (path.includes(UNKNOWN)) return path;
  const kept: string[] = [];
  for (const segment of path.split("/")) {
    if (segment === "..") kept.pop();
    else if (segment !== "" && segment !== ".") kept.push(segment);
  }
  return `/${kept.join("/")}`;
}

/**
 * Unlike `realpath`, it follows a link whose target is still to be written. `linkAt` gives a
 * link's target, `""` for any other file, and nothing for a path that is not there.
 */
export function followLinks(
  path: string,
  linkAt: (path: string) => string | undefined,
  entryIn = (folder: string, name: string) => `${folder === "/" ? "" : folder}/${name}`,
): string {
  const pending = path.split("/").reverse();
  let reached = "/";
  let [links, missing] = [0, 0];
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (name === "..") [reached, missing] = [parentOf(reached), Math.max(missing - 1, 0)];
    if (name === "" || name === "." || name === "..") continue;
    const next = entryIn(reached, name);
    const target = missing > 0 ? undefined : linkAt(next);
    if (target === undefined) missing++;
    if (!target || ++links > MAX_LINKS) reached = next;
    else {
      if (target.startsWith("/")) reached = "/";
      pending.push(...target.split("/").reverse());
    }
  }
  return reached;
}

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);

/** For restrictions, since many file systems ignore case. */
export const mayBeWithin = (path: string, folder: string): boolean =>
  isWithin(path.normalize().toLowerCase(), folder.normalize().toLowerCase());

/** Relative to the project, else `~/…`, else absolute. */
export function resourceOf({ root, userHome }: World, path: string): string {
  if (isWithin(path, root)) return path.slice(joined(root, "").length) || ".";
  return userHome !== "/" && isWithin(path, userHome) ? `~${path.slice(userHome.length)}` : path;
}

export const pathOf = ({ userHome }: World, folder: string, written: string): string =>
  /^~(?:\/|$)/.test(written) ? userHome + written.slice(1) : joined(folder, written);

// In a glob, a backslash makes the next character plain.
export const escaped = (text: string): string => text.replace(/[\\*?[\]{},]/g, "\\$&");
export const unescaped = (glob: string): string => glob.replace(/\\(.)/gs, "$1");

const ANY = 0;
const ONE = 1;

/** A bracket counts as any one character, which can only match too much. */
const tokensOf = (glob: string) =>
  (glob.match(/\\.|\[(?:\[:\w+:\]|[^/]){1,64}?\]|./gsu) ?? []).map((token) => {
    if (token === "*" || token === SOME) return ANY;
    return token === "?" || /^\[./s.test(token) ? ONE : unescaped(token);
  });

const isGlob = (glob: string): boolean =>
  /[*?[\ufdd1]/.test(glob) && tokensOf(glob).some((token) => typeof token === "number");

export function wildcard(glob: string): (text: string) => boolean {
  const tokens = tokensOf(glob);
  return (text) => {
    const characters = [...text];
    let [token, at, star, resume] = [0, 0, -1, 0];
    while (at < characters.length) {
      if (tokens[token] === ANY) [star, resume] = [token++, at];
      else if (tokens[token] === ONE || tokens[token] === characters[at]) {
        token++;
        at++;
      } else if (star < 0) return false;
      else [token, at] = [star + 1, ++resume];
    }
    while (tokens[token] === ANY) token++;
    return token === tokens.length;
  };
}

export function nameTest(glob = "*"): (name: string) => boolean {
  const matches = wildcard(glob.toLowerCase());
  return (name) => matches(name.toLowerCase());
}

export interface Globbing {
  readonly disk: Disk;
  readonly cwd: string;
  readonly matchesHidden?: boolean;
  readonly spend?: (steps: number) => void;
}

/** What the shell would put in a glob's place. `**`, or too many matches, gives one `BELOW` word. */
export function expandGlob(glob: string, { disk, cwd, matchesHidden, spend }: Globbing): string[] {
  if (!isGlob(glob) || glob.includes(BELOW)) return [unescaped(glob)];
  if (joined(cwd, glob).includes(UNKNOWN)) return [unescaped(glob)];
  const segments = glob.split("/");
  let found = [""];
  for (const [index, segment] of segments.entries()) {
    const end = index < segments.length - 1 ? "/" : "";
    if (!isGlob(segment)) {
      found = found.map((start) => start + unescaped(segment) + end);
      continue;
    }
    const matches = nameTest(segment);
    const showsHidden = matchesHidden || segment.startsWith(".");
    const next = found.flatMap((start) => {
      const entries = disk.list(joined(cwd, start));
      spend?.(1 + entries.length / 16);
      return entries
        .filter(({ name }) => (showsHidden || !name.startsWith(".")) && matches(name))
        .map(({ name }) => start + name + end);
    });
    if (segment.includes("**") || next.length > MAX_MATCHES) {
      if (segments.slice(index).includes("..")) return [UNKNOWN];
      return found.map((start) => `${start || "./"}${BELOW}${segments.at(-1) || "*"}`);
    }
    found = next;
  }
  const existing = found.filter((path) => disk.kind(joined(cwd, path)) !== undefined);
  if (existing.length > 0) return existing;
  return [unescaped(glob)];
}

/** Whether a touch of the folder, this deep, may get to a path in it. */
export function reaches(
  { root, disk }: World,
  depth: Touch["depth"],
  folder: string,
  path: string,
): boolean {
  if (depth === "visible") return !path.slice(folder.length).includes("/.");
  if (depth !== "tracked" || !isWithin(path, root)) return true;
  // An index of version 2 or 3 spells out every path, unless it links to a shared one.
  const index = disk.read(`${root}/.git/index`) ?? "";
  const isSpeltOut = ["\x02", "\x03"].some((version) => index.startsWith(`DIRC\0\0\0${version}`));
  return (
    !isSpeltOut || index.includes("link\0") || index.includes(`${path.slice(root.length + 1)}\0`)
  );
}

/** The first path under a folder that passes, nearest first; `UNKNOWN` if there are too many. */
export function findBelow(
  disk: Disk,
  folder: string,
  passes: (path: string) => boolean,
  skips: (name: string) => boolean,
): string | undefined {
  const folders = [folder];
  let seen = 0;
  for (const each of folders) {
    for (const { name, isFolder } of disk.list(each)) {
      if (++seen > MAX_ENTRIES) return UNKNOWN;
      if (skips(name)) continue;
      const path = joined(each, name);
      if (passes(path)) return path;
      if (isFolder) folders.push(path);
    }
  }
  return undefined;
}
