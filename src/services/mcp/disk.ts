/** Where a path that is handed to a server leads. */
import { lstatSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { quoted } from "../../domain/text.js";
import { Refused } from "../../domain/tools/intent.js";
import { followLinks, joined, MAX_ENTRIES } from "../../domain/tools/paths.js";

/** What cannot be looked at is not there. */
function quietly<A>(look: () => A): A | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const isFolder = (path: string): boolean =>
  quietly(() => statSync(path).isDirectory()) === true;

/** The filesystem server takes a name for an entry that differs from it only in Unicode form. */
function entryIn(folder: string, name: string): string {
  const path = join(folder, name);
  if (quietly(() => lstatSync(path))) return path;
  const twin = quietly(() => readdirSync(folder))?.find(
    (each) => each.normalize() === name.normalize(),
  );
  return join(folder, twin ?? name);
}

const linkAt = (path: string) => quietly(() => readlinkSync(path)) ?? "";
const followed = (path: string) => followLinks(path, linkAt, entryIn);

export function realPath(folder: string, path: string): string {
  const real = followed(resolve(folder, path));
  // Some servers drop `link/..` unseen, and others go through the link.
  if (!path.includes("..") || real === followed(joined(folder, path))) return real;
  throw new Refused(`${quoted(path)} could mean either of two files. Write it without "..".`);
}

/** Everything below a folder, relative to it. */
export function entriesBelow(root: string): string[] {
  const entries: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    const found = quietly(() => readdirSync(join(root, folder), { withFileTypes: true }));
    for (const entry of found ?? []) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      if (entries.push(path) > MAX_ENTRIES)
        throw new Refused("This call touches too many files to be judged. Split it up.");
    }
  }
  return entries;
}
