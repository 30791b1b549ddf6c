/** Finds the files that agents read as instructions. */
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, relative, sep } from "node:path";
import { globSync } from "tinyglobby";
import { entryOf } from "../../domain/memo.js";
import type { Agent } from "../../domain/policy/policy.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import { quoted } from "../../domain/text.js";
import type { Finding } from "../../projections/drift/finding.js";
import { readInstructions } from "../files/instruction-files.js";
import { absolutePath } from "../files/markdown-file.js";

const MAX_MATCHES = 10_000;
const MAX_FOLDERS = 50_000;
const NEVER_SCANNED = /(?:^|[\\/])(?:node_modules|\.git)(?:[\\/]|$)/;
const PROSE = /(?:\.(?:md|mdc|mdx|markdown|txt|rst|prompt)|(?:^|[\\/])\.?[^.\\/]+)$/i;

export const isProse = (path: string): boolean => PROSE.test(path);

/** One name for a file, however it is reached. */
export const realPath = (path: string): string =>
  existsSync(path) ? realpathSync.native(path) : path;

export function within(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return inner.split(sep)[0] === ".." || isAbsolute(inner) ? undefined : inner.replaceAll(sep, "/");
}

export function shownPath(root: string, path: string): string {
  const inHome = within(homedir(), path);
  return within(root, path) ?? (inHome === undefined ? path : `~/${inHome}`);
}

/** A folder, or a pattern that ends in a star, means the prose in it and not its scripts or images. */
export function matching(root: string, pattern: string): string[] {
  const isInHome = /^~[/\\]/.test(pattern);
  let folders = 0;
  let fault: unknown;
  const list = (path: string) => {
    if (++folders > MAX_FOLDERS || NEVER_SCANNED.test(relative(root, path))) return [];
    try {
      return readdirSync(path, { withFileTypes: true });
    } catch (error) {
      // The library would pass over a folder that it may not open.
      if (!/^(?:ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) fault = error;
      return [];
    }
  };
  const found = globSync(isInHome ? pattern.slice(2) : pattern, {
    cwd: isInHome ? homedir() : root,
    absolute: true,
    dot: true,
    fs: { readdirSync: list as unknown as typeof readdirSync },
  }).filter((path) => isProse(path) || /\.[\w{},]+$/.test(pattern));
  if (fault !== undefined) throw fault;
  if (found.length <= MAX_MATCHES && folders <= MAX_FOLDERS) return found.sort();
  throw new GrantbookError(
    "bad_input",
    `${quoted(pattern)} matches over ${MAX_MATCHES} files, or ${MAX_FOLDERS} folders. Narrow it.`,
  );
}

export interface Instructions {
  readonly path: string;
  /** As findings name it. */
  readonly file: string;
  readonly readers: Set<string>;
}

/** By real path. `unmatched` are the patterns that found nothing. */
export function instructionsOf(root: string, agents: Iterable<readonly [string, Agent]>) {
  const files = new Map<string, Instructions>();
  const matches = new Map<string, string[]>();
  for (const [id, { files: own = [], scan = [] }] of agents) {
    const found = (pattern: string) => entryOf(matches, pattern, () => matching(root, pattern));
    const excluded = new Set(
      scan.filter((each) => each.startsWith("!")).flatMap((each) => found(each.slice(1))),
    );
    const scanned = scan.filter((each) => !each.startsWith("!")).flatMap(found);
    for (const path of [
      ...own.map((file) => absolutePath(root, file)),
      ...scanned.filter((each) => !excluded.has(each)),
    ]) {
      const make = () => ({ path, file: shownPath(root, path), readers: new Set<string>() });
      entryOf(files, realPath(path), make).readers.add(id);
    }
  }
  return {
    files,
    unmatched: [...matches].flatMap(([pattern, paths]) => (paths.length > 0 ? [] : pattern)),
  };
}

/** A file that cannot be read may hide a contradiction, so it is a finding and stops no other. */
export function checking(
  { path, file }: Pick<Instructions, "path" | "file">,
  check: (source: string) => Finding[],
): Finding[] {
  let source: string;
  try {
    source = readInstructions(path);
  } catch (error) {
    return [unreadable(file, messageOf(error).replace(`${path}: `, ""))];
  }
  return check(source);
}

export function unreadable(file: string, message: string): Finding {
  const line = Number(/^Line (\d+)/.exec(message)?.[1] ?? 1);
  return {
    kind: "unreadable",
    severity: "error",
    file,
    line,
    text: "",
    action: null,
    message,
    mend: {},
  };
}
