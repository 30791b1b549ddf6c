/** Fills a readback's templates, so that no value leads it to what no grant covers. */
import { existsSync, realpathSync } from "node:fs";
import { lstat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { isObject } from "../../domain/codec.js";
import { type Args, argumentOf } from "../../domain/gate/conditions.js";
import { placeholdersOf, splitTemplate } from "../../domain/policy/catalogue.js";

export interface Locator {
  /** The project's folder. */
  readonly root: string;
  /** The folder of the ledgers and keys. */
  readonly home: string;
  /** The authorised arguments. */
  readonly values: Args;
  /** What the agent reported. It may only locate. */
  readonly result: unknown;
  /** The result came with a token, so it is the agent's word and no tool's. */
  readonly isHearsay: boolean;
}

export const isResult = (name: string, { values }: Locator): boolean =>
  name.startsWith("result.") && !Object.hasOwn(values, name);

export function placeholderValue(name: string, locator: Locator): unknown {
  if (!isResult(name, locator)) return argumentOf(locator.values, name);
  const member = (inner: unknown, key: string) =>
    isObject(inner) ? argumentOf(inner, key) : undefined;
  return name.split(".").slice(1).reduce(member, locator.result);
}

/** No gate has judged it, so it gets to name one thing: no path, hidden file, option or query. */
const PLAIN_ID = /^[\p{L}\p{N}_][\p{L}\p{N}_.:@+=-]{0,255}$/u;

function locatorValue(name: string, locator: Locator): string {
  const value = placeholderValue(name, locator);
  if (value === undefined || typeof value === "object")
    throw new Error(`{${name}} has no single value.`);
  if (locator.isHearsay && isResult(name, locator) && !PLAIN_ID.test(String(value)))
    throw new Error(`{${name}} came with a token, so it must be a plain id.`);
  return String(value);
}

export const fill = (template: string, locator: Locator, encode = (value: string) => value) =>
  splitTemplate(template)
    .map((piece, index) => (index % 2 === 0 ? piece : encode(locatorValue(piece, locator))))
    .join("");

export function pathPart(value: string): string {
  if (value.split(/[\\/]/).includes(".."))
    throw new Error("A value with .. cannot stand in a path.");
  return value;
}

const leaves = (way: string) => way.split(sep)[0] === ".." || isAbsolute(way);

/**
 * Below the folder that the policy spells out in `fixed` no link is followed, or the readback
 * would read a file that no grant covers.
 */
async function confined(fixed: string, filled: string, { root, home }: Locator): Promise<string> {
  const folder = resolve(root, fixed.slice(0, fixed.lastIndexOf("/") + 1));
  const way = relative(folder, resolve(root, filled));
  // Some tools read `~` as the home folder, so a file of that name here would prove nothing.
  if (leaves(way) || way.split(sep)[0] === "~")
    throw new Error("The file lies outside the folder that the readback names.");
  const real = existsSync(folder) ? realpathSync.native(folder) : folder;
  let path = real;
  for (const name of way.split(sep).filter(Boolean)) {
    path = join(path, name);
    const stats = await lstat(path).catch(() => undefined);
    if (stats === undefined) break;
    if (stats.isSymbolicLink()) throw new Error("Its path leads through a symbolic link.");
  }
  // In lower case, since some disks ignore it.
  const [own, whole] = [realpathSync.native(home), join(real, way)];
  if (!leaves(relative(own.toLowerCase(), whole.toLowerCase())))
    throw new Error("The file is one of Grantbook's own.");
  return whole;
}

/** The very file that was authorised. */
export async function filePath(template: string, locator: Locator): Promise<string> {
  const [fixed = "", ...rest] = splitTemplate(template);
  if (rest.length === 0) return resolve(locator.root, fixed);
  const isWholePath = fixed === "" && rest.length === 2 && rest[1] === "";
  return confined(fixed, fill(template, locator, isWholePath ? undefined : pathPart), locator);
}

/** What programs take before the name of a file: an option, `name=`, `@` or a `file:` URL. */
const BEFORE_PATH = /^(?:[\w-]+=|-[a-z])?[@<]?(?:file:(?:\/\/[^/]*)?)?/i;

/** Any word may be read as a file. An id such as `/orders/7` starts in no folder of this disk. */
async function checkWord(template: string, word: string, locator: Locator): Promise<void> {
  if (/^(?:[\w-]+=)?file:.*%/is.test(word)) throw new Error("A file: URL cannot hold an escape.");
  const path = word.replace(BEFORE_PATH, "");
  const [fixed = ""] = splitTemplate(template.replace(BEFORE_PATH, ""));
  const top = /^\/+(?:\.\/+)*[^/]*/.exec(path)?.[0];
  if (top === undefined || existsSync(top)) await confined(fixed, path, locator);
}

export async function commandWords(
  templates: readonly string[],
  locator: Locator,
): Promise<string[]> {
  const words: string[] = [];
  for (const [index, template] of templates.entries()) {
    const word = fill(template, locator, pathPart);
    const becameOption = word.startsWith("-") && !template.startsWith("-");
    if (becameOption && !templates.slice(0, index).includes("--")) {
      throw new Error("A value that starts with - would be read as an option.");
    }
    if (placeholdersOf(template).length > 0) await checkWord(template, word, locator);
    words.push(word);
  }
  return words;
}
