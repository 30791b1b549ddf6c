/** Finds a file of the user's and replaces it whole. Each function throws the cause of a failure. */
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { quoted } from "../../domain/text.js";
import { randomId } from "../../ledger/crypto.js";
import { clearIfLeft } from "./leftovers.js";
import { CAUSES, codeOf } from "./text-file.js";

const MAX_LINKS = 40;

export const absolutePath = (root: string, file: string): string =>
  /^~[/\\]/.test(file) ? join(homedir(), file.slice(2)) : resolve(root, file);

export const isLink = (path: string): boolean =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;

/** Like `realpath`, but the end need not exist: a dangling link leads to a file to be created. */
function follow(path: string, links = 0): string {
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

const ENDINGS = { Markdown: /\.(?:md|mdc|mdx|markdown)$/i, YAML: /\.ya?ml$/i };

/** Where the bytes are. Whoever can plant a link must not get a script or a key overwritten. */
export function targetOf(path: string, kind: keyof typeof ENDINGS = "Markdown"): string {
  const target = follow(path);
  if (isLink(path) && !ENDINGS[kind].test(target)) {
    throw new Error(`It is a link to ${quoted(target)}, which is not a ${kind} file.`);
  }
  return target;
}

/** With the number that the library adds while it writes. */
const DRAFT = /^\.grantbook-draft-(\d+)-[\da-f]{8}(?:\.\d+)?$/;

/** The library would name its draft `AGENTS.md.20270102`, as a person might name a copy. */
export function replaceFile(path: string, bytes: Uint8Array | string): void {
  const target = follow(path);
  const old = statSync(target, { throwIfNoEntry: false });
  const draft = join(dirname(target), `.grantbook-draft-${process.pid}-${randomId(4)}`);
  mkdirSync(dirname(target), { recursive: true });
  writeFileAtomic.sync(draft, "", {
    mode: old?.mode,
    chown: old && { uid: old.uid, gid: old.gid },
    // The library ignores a short write, and on a full disk would put half a file in place.
    tmpfileCreated: (file) => writeFileSync(file, bytes),
  });
  try {
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Removes the drafts that killed writers left beside a file. It never throws. */
export function clearDrafts(path: string): void {
  try {
    const folder = dirname(follow(path));
    for (const name of readdirSync(folder)) {
      const pid = DRAFT.exec(name)?.[1];
      if (pid !== undefined) clearIfLeft(join(folder, name), Number(pid));
    }
  } catch {
    // A folder that is missing or read-only is reported if a file has to be written there.
  }
}
