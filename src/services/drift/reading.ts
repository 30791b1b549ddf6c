/** Finds the files that agents read as instructions. */
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { globSync } from "tinyglobby";
import { entryOf } from "../../domain/memo.js";
import type { Agent } from "../../domain/policy/policy.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import { quoted } from "../../domain/text.js";
import { unitsOf } from "../../projections/claims/units.js";
import type { Finding } from "../../projections/drift/finding.js";
import { readInstructions } from "../files/instruction-files.js";
import { absolutePath } from "../files/replace-file.js";

const MAX_MATCHES = 10_000;
const MAX_FOLDERS = 50_000;
const MAX_HOPS = 4;
const IMPORT = /(?<!\S)@(\S{1,250})/g;
const NEVER_SCANNED = /(?:^|[\\/])(?:node_modules|\.git)(?:[\\/]|$)/;
const PROSE = /(?:\.(?:md|mdc|mdx|markdown|txt|rst|prompt)|(?:^|[\\/])\.?[^.\\/]+)$/i;

const isProse = (path: string): boolean => PROSE.test(path);

/** One name for a file, however it is reached. */
export const realPath = (path: string): string =>
  existsSync(path) ? realpathSync.native(path) : path;

function within(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return inner.split(sep)[0] === ".." || isAbsolute(inner) ? undefined : inner.replaceAll(sep, "/");
}

export function shownPath(root: string, path: string): string {
  const inHome = within(homedir(), path);
  return within(root, path) ?? (inHome === undefined ? path : `~/${inHome}`);
}

/** A folder, or a pattern that ends in a star, means the prose in it and not its scripts or images. */
export function matching(
  root: string,
  pattern: string,
  skips = (_folder: string) => false,
): string[] {
  const isInHome = /^~[/\\]/.test(pattern);
  let folders = 0;
  let fault: unknown;
  const list = (path: string) => {
    if (++folders > MAX_FOLDERS || NEVER_SCANNED.test(relative(root, path))) return [];
    if (resolve(path) !== root && skips(path)) return [];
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

function importsOf(path: string): string[] {
  try {
    const source = readInstructions(path);
    return (source.search(IMPORT) < 0 ? [] : unitsOf(source))
      .filter(({ kind }) => kind !== "code")
      .flatMap(({ text }) => [...text.replace(/`[^`]*`/g, "").matchAll(IMPORT)])
      .map(([, name = ""]) => absolutePath(dirname(path), name.replace(/#.*|[.,;:)]+$/, "")))
      .filter((each) => isProse(each) && existsSync(each) && statSync(each).isFile());
  } catch {
    // The file is reported when it is checked.
    return [];
  }
}

/**
 * The files and what they import with `@path`, each once, with the file that it is loaded by.
 * Outside `top`, only `trusted` ones are read: a repository must not get private files quoted.
 */
export function withImports(top: string, paths: readonly string[], trusted: ReadonlySet<string>) {
  const queue = paths.map((path) => ({ path, origin: path, hops: 0 }));
  const files = new Map<string, { path: string; origin: string }>();
  const outside = new Set<string>();
  const imported = (each: (typeof queue)[0]) =>
    (each.hops < MAX_HOPS ? importsOf(each.path) : []).map((path) => ({
      ...each,
      path,
      hops: each.hops + 1,
    }));
  for (const each of queue) {
    const real = realPath(each.path);
    if (files.has(real)) continue;
    if (trusted.has(each.path) || within(top, real) !== undefined) {
      files.set(real, each);
      for (const next of imported(each)) queue.push(next);
    } else outside.add(shownPath(top, each.path));
  }
  const caveats = [...outside].map(
    (file) => `${file} lies outside the project, and was not read. Name it to have it checked.`,
  );
  return { files: [...files.values()], caveats };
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
