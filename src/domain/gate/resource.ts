import { fold, type Matcher } from "./pattern.js";

export const MAX_RESOURCE_LENGTH = 4096;

/** A resource with its dot segments resolved. */
export interface Resource {
  /** What rules match and the chain records: a URL has lost its credentials, query and fragment. */
  readonly name: string;
  /** What the digest covers, so that an approval is bound to the query too. */
  readonly whole: string;
  /** It climbs above its root, so no pattern can say where it ends up. */
  readonly escapes: boolean;
  /** Where a template's arguments would add or drop segments: with each as one segment. */
  readonly asArguments?: string;
}

const ALREADY_NORMAL = /^[\w-][\w.@+-]*(?:\/[\w-][\w.@+-]*)*$/;
// URL parsers read `https:host` and `https:\\host` as `https://host`.
const URL_START = /^\s*(?:[a-z][a-z\d+.-]+:\/\/|(?:https?|wss?|ftp|file):)/i;
/** `..` between any separators that some system honours: slashes, backslashes, or their escapes. */
const PARENT_SEGMENT = /(?:^|[\\/]|%2f|%5c)(?:\.|%2e){2}(?:$|[\\/;]|%2f|%5c)/i;
/** A home folder or a drive. What lies above it is not the root of relative paths. */
const ROOT_SEGMENT = /^(?:~[\w.-]*|[a-z]:)$/i;

export const looksLikeUrl = (text: string): boolean => URL_START.test(text);

function resolveSegments(path: string): string {
  const isAbsolute = path.startsWith("/");
  const kept: string[] = [];
  for (const segment of path.split("/")) {
    if (segment === "" || segment === ".") continue;
    const last = kept.at(-1);
    if (segment !== "..") kept.push(segment);
    else if (last === undefined && isAbsolute) continue;
    else if (last === undefined || PARENT_SEGMENT.test(last)) kept.push(segment);
    else if (kept.length === 1 && !isAbsolute && ROOT_SEGMENT.test(last)) kept.push(segment);
    else kept.pop();
  }
  return isAbsolute ? `/${kept.join("/")}` : kept.join("/") || ".";
}

/** A server reads `%61dmin` as `admin`. Escapes that would change the URL's structure stay. */
const decodeEscapes = (path: string): string =>
  path.replace(/(?:%(?!2f|5c|3f|23|25|2a|[01][\da-f]|7f)[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });

function readUrl(text: string): Resource | undefined {
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  const path = resolveSegments(`/${decodeEscapes(url.pathname)}`);
  const name = `${url.protocol}//${url.host.replace(/\.(?=:|$)/, "")}${path}`;
  return { name, whole: url.href, escapes: PARENT_SEGMENT.test(path) };
}

/** Nothing, if the text cannot be a resource: too long, control characters, or a broken URL. */
export function readResource(text: string): Resource | undefined {
  if (text.length > MAX_RESOURCE_LENGTH) return undefined;
  if (ALREADY_NORMAL.test(text)) return { name: text, whole: text, escapes: false };
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being refused
  if (text === "" || /[\0-\x1f\x7f]/.test(text)) return undefined;
  if (looksLikeUrl(text)) return readUrl(text);
  const name = resolveSegments(text);
  return { name, whole: name, escapes: PARENT_SEGMENT.test(name) };
}

/** Some systems take these for a slash. */
const OTHER_SEPARATORS = /\\|%2f|%5c/gi;
/** Folding turns these into a slash, though to a file system they are part of a name. */
const FOLDED_TO_SLASH = /[\uff0f\u2100\u2101\u2105\u2106]/g;
const HAS_TWO_READINGS = /[\\%\uff0f\u2100-\u2106]/;

/** Whether the pattern of an `ask` or `never` takes in this name, however its segments are read. */
export function coversLoosely(matcher: Matcher, name: string): boolean {
  if (matcher.matches(fold(name)) || matcher.asSpelt?.matches(name)) return true;
  if (!HAS_TWO_READINGS.test(name)) return false;
  const other = name.replace(FOLDED_TO_SLASH, "\ufffd").replace(OTHER_SEPARATORS, "/");
  return matcher.matches(fold(readResource(other)?.name ?? other));
}

/** An id of `rare-1/x` must not slip from under `books/rare-*`. */
export const restricts = (matcher: Matcher, { name, asArguments }: Resource): boolean =>
  coversLoosely(matcher, name) || (asArguments !== undefined && matcher.matches(fold(asArguments)));

/** `filePath` and `file-path` as `file_path`. */
export const snakeCase = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();

export const isPathName = (argument: string): boolean =>
  /(?:^|_)(?:(?:file)?path|file|file_?name|dir|directory|folder)s?$/.test(snakeCase(argument));

/** A pattern in the form of the resources that it will meet. */
export function normalPattern(pattern: string): string {
  // `https://**` means every URL, though it parses as one host and its root path.
  if (/^[a-z\d+.*-]+:\/\/[^/]*\*\*$/i.test(pattern)) return pattern;
  const name = looksLikeUrl(pattern) ? readUrl(pattern)?.name : undefined;
  return name ?? (pattern.includes("://") ? pattern : resolveSegments(pattern));
}
