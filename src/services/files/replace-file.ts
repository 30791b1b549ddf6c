/** Finds a file of the user's and replaces it whole. Each function throws the cause of a failure. */
import { lstatSync, mkdirSync, readlinkSync, realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { quoted } from "../../domain/text.js";
import { CAUSES, codeOf } from "./text-file.js";

const MAX_LINKS = 40;

export const absolutePath = (root: string, file: string): string =>
  /^~[/\\]/.test(file) ? join(homedir(), file.slice(2)) : resolve(root, file);

export const isLink = (path: string): boolean =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;

/** Like `realpath`, but the end need not exist: a dangling link leads to a file to be created. */
function follow(path: string, links: number): string {
  if (links > MAX_LINKS) throw new Error(CAUSES.ELOOP);
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || dirname(path) === path) throw error;
  }
  const folder = follow(dirname(path), links);
  const candidate = join(folder, basename(path));
  if (!isLink(candidate)) return candidate;
  const link = readlinkSync(candidate);
  // Not `join`, which would cancel `..` against a folder that may itself be a link.
  return follow(isAbsolute(link) ? link : folder + sep + link, links + 1);
}

/** Where the bytes are. Whoever can plant a link must not get a script or a key overwritten. */
export function targetOf(path: string): string {
  const target = follow(path, 0);
  if (isLink(path) && !/\.(?:md|mdc|mdx|markdown)$/i.test(target)) {
    throw new Error(`It is a link to ${quoted(target)}, which is not a Markdown file.`);
  }
  return target;
}

export function replaceFile(path: string, bytes: Uint8Array | string): void {
  mkdirSync(dirname(path), { recursive: true });
  // The library ignores a short write, and on a full disk would put half a file in place.
  writeFileAtomic.sync(path, "", { tmpfileCreated: (draft) => writeFileSync(draft, bytes) });
}
