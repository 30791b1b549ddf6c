/** What can be told about a pattern without any resource to match. */

import { fold, globMatcher, type Matcher, pathMatcher } from "../../gate/pattern.js";
import { looksLikeUrl, normalPattern } from "../../gate/resource.js";
import { entryOf } from "../../memo.js";
import { splitTemplate } from "../catalogue.js";
import { headOf } from "./selection.js";

type Trap = readonly [sign: RegExp, message: string];

export const trapIn = (text: string, traps: readonly Trap[]): string | undefined =>
  traps.find(([sign]) => sign.test(text))?.[1];

export const CURLY_QUOTES: Trap = [
  /^[“”„‘’].*[“”‘’]$/,
  'Curly quotes count as part of the text. Use straight ones: "…".',
];

export const LIKE_TRAPS: readonly Trap[] = [
  CURLY_QUOTES,
  [/\{[^{},]*,[^{}]*\}/, "Braces do not expand in a pattern. List each alternative: [a, b]."],
  [/^!/, 'A leading ! does not negate a pattern. Put exceptions under "never".'],
];

const RESOURCE_TRAPS: readonly Trap[] = [
  ...LIKE_TRAPS,
  [/\{[^\s{}]+\}/, "Arguments are not filled into a pattern. Write * in place of the braces."],
  [
    /(^|[\\/])\.\.($|[\\/])/,
    'Resources are matched with ".." resolved. Write the path without it.',
  ],
  [
    // biome-ignore lint/suspicious/noControlCharactersInRegex: no resource can hold one
    /^\s|\s$|[\0-\x1f\x7f]/,
    "The pattern has a line break, a control character or a space at one end. Remove it.",
  ],
];

const URL_TRAPS: readonly Trap[] = [
  [/:\/\/[^/]*@/, "A URL is matched without its credentials. Remove them from the pattern."],
  [
    /[?#]/,
    'A URL is matched without its query or fragment. Remove it, or limit an argument with "when".',
  ],
];

export function resourceTrap(pattern: string): string | undefined {
  const isUrl = looksLikeUrl(pattern) || pattern.includes("://");
  const trap = trapIn(pattern, RESOURCE_TRAPS) ?? (isUrl ? trapIn(pattern, URL_TRAPS) : undefined);
  if (trap !== undefined || !pattern.endsWith("/") || normalPattern(pattern).endsWith("/")) {
    return trap;
  }
  return "A final / does not cover what is inside. End with /** for that, or drop the /.";
}

const tailOf = (pattern: string) => pattern.slice(pattern.lastIndexOf("*") + 1).replace(/\/$/, "");

/** False only where the fixed text at the start or the end of the two plainly disagrees. */
export function canProduce(template: string, pattern: string, loose: boolean): boolean {
  const form = (text: string) => (loose ? fold(normalPattern(text)) : normalPattern(text));
  const parts = splitTemplate(template).map((part, index) => (index % 2 === 1 ? "*" : part));
  const [shape, wanted] = [form(parts.join("")), form(pattern)];
  if (!shape.includes("*")) return pathMatcher([wanted], loose).matches(shape);
  if (!wanted.includes("*")) return globMatcher([shape.replace(/\*\/$/, "*")]).matches(wanted);
  const [head, wantedHead] = [headOf(shape), headOf(wanted)];
  const [tail, wantedTail] = [tailOf(shape), tailOf(wanted)];
  return (
    (head.startsWith(wantedHead) || wantedHead.startsWith(head)) &&
    (tail.endsWith(wantedTail) || wantedTail.endsWith(tail))
  );
}

/** The resources on which one action is prohibited outright, indexed by their fixed starts. */
export class Ban {
  private readonly byHead = new Map<string, Map<string, Matcher>>();
  private readonly headLengths = new Set<number>();

  add(patterns: readonly string[] = ["**"]): void {
    for (const pattern of patterns.map((each) => fold(normalPattern(each)))) {
      const head = headOf(pattern);
      this.headLengths.add(head.length);
      entryOf(this.byHead, head, () => new Map()).set(pattern, pathMatcher([pattern], true));
    }
  }

  /** True only where every resource that the pattern matches is certainly prohibited. */
  covers(pattern: string): boolean {
    const granted = fold(normalPattern(pattern));
    for (const length of this.headLengths) {
      const head = granted.slice(0, length);
      for (const [banned, matcher] of this.byHead.get(head) ?? []) {
        if (banned === granted || banned === `${head}**`) return true;
        // Only a wildcard matches a *, and it would match whatever that * stands for.
        if (!granted.includes("**") && matcher.matches(granted)) return true;
      }
    }
    return false;
  }
}
