/** Finds, reads and replaces an instruction file. Each function throws the cause of a failure. */
import {
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { messageOf } from "../../domain/refusal.js";
import { quoted, visible } from "../../domain/text.js";

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_LINKS = 40;

const CAUSES: Readonly<Record<string, string>> = {
  EACCES: "The file or its folder is read-only, or belongs to someone else.",
  ELOOP: "Its symbolic links go round in a circle.",
  ENOSPC: "The disk is full.",
  ENOTDIR: "A part of its path is a file, not a folder.",
};

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

export const causeOf = (error: unknown): string =>
  CAUSES[codeOf(error)] ?? visible(messageOf(error));

export const absolutePath = (root: string, file: string): string =>
  /^~[/\\]/.test(file) ? join(homedir(), file.slice(2)) : resolve(root, file);

const isLink = (path: string): boolean =>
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

export function refuseIfTooLarge(bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new Error("An instruction file can be at most 16 MiB.");
}

export function readMarkdown(path: string): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats === undefined) return undefined;
  if (!stats.isFile()) throw new Error("It is a folder or a device, not a file.");
  refuseIfTooLarge(stats.size);
  return readFileSync(path);
}

export function replaceMarkdown(path: string, bytes: Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  // The library ignores a short write, and on a full disk would put half a file in place.
  writeFileAtomic.sync(path, "", { tmpfileCreated: (draft) => writeFileSync(draft, bytes) });
}
