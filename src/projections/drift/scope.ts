/** Reads the limits that a sentence sets, as far as they can be compared with a rule's. */
import { pathMatcher } from "../../domain/gate/pattern.js";
import type { Scope } from "../../domain/policy/policy.js";
import { distinct, present } from "../collections.js";
import { CURRENCY_SIGN, currenciesIn } from "./currency.js";

export interface Bound {
  readonly side: "above" | "below";
  readonly value: number;
  /** Of a limit over time, such as "500 a day". */
  readonly per: string | undefined;
  /** `other` is a count or a share, such as "3 payments". Absent for a bare number. */
  readonly unit: "money" | "other" | undefined;
  /** The word after the number. */
  readonly noun: string | undefined;
}

const NUMBER = String.raw`(?:(?:US|CA?|AU?)?${CURRENCY_SIGN} ?)?(\d{1,3}(?:[, ]\d{3})+(?:\.\d\d?)?|\d+(?:\.\d\d?)?)(k\b)?(?![\d]|[.,]\d| ?(?:business |working )?(?:minute|hour|day|week|month|year)s?\b)`;
const BOUND = new RegExp(
  String.raw`(?:\b(up to|at most|no more than|under|below|less than|(?:a )?max(?:imum)?(?: of)?)|(<=?|≤)|\b(?:over|above|beyond|exceed(?:s|ing)?|(?:more|greater|larger|higher) than|at least)|>=?|≥) ?${NUMBER}|${NUMBER}(?: \w{1,7})? (?:or|and) (?:(less|under|below)|more|over|above)\b`,
  "giu",
);
const PERIOD =
  /^[^,;.]{0,30}?(?:(?:\b(?:per|a|an|each|every|one|single) |\/ ?)(hour|day|week|month|run)|\b(hourly|daily|weekly|monthly|(?<=in )total)(?! (?:\w+ )?(?:limit|budget|cap)))\b/i;
const PERIODIC =
  /\b(hourly|daily|weekly|monthly) (?:\w+ )?(?:limit|budget|cap)(?::| is\b)[^,;\d]*$/i;
const COUNTED =
  /^ ?(?:%|per ?cent\b|(?!(?:need|require|goe|get|take|mean|alway|unles|plu|ha|wa)s\b)[a-z]{2,}s\b)/;

const periodOf = (word: string | undefined) =>
  word?.toLowerCase().replace("daily", "day").replace(/ly$/, "");

/** "1.000" and "1,5" can be read in two ways, and so give no bound. */
export const boundsIn = (text: string): Bound[] =>
  [...text.matchAll(BOUND)].map((found) => {
    const [whole, words, sign, first, firstScale, second, secondScale, orLess] = found;
    const rest = text.slice(found.index + whole.length);
    const [, period, adverb] = PERIOD.exec(rest) ?? [];
    const isMoney = currenciesIn(whole + rest.split(" ", 2).join(" ")).length > 0;
    const scale = (firstScale ?? secondScale) ? 1000 : 1;
    return {
      side: (words ?? sign ?? orLess) ? "below" : "above",
      value: Number((first ?? second ?? "").replace(/[, ]/g, "")) * scale,
      per: periodOf(period ?? adverb ?? PERIODIC.exec(text.slice(0, found.index))?.[1]),
      unit: isMoney ? "money" : COUNTED.test(rest) ? "other" : undefined,
      noun: stemsIn(rest.slice(0, 30))[0],
    };
  });

/** Whether the number can be of this argument or, with none, a count of operations. */
export const measures = ({ unit }: Bound, argument: string | undefined): boolean =>
  argument === undefined
    ? unit !== "money"
    : unit !== "other" || !/amount|price|cost|fee/i.test(argument);

/** The words that follow are what the sentence leaves out. */
export const hasException = (text: string): boolean =>
  /\b(?:except|other than|outside|but not|apart from|unless|only|besides|non-)/i.test(text);

/** Paths, and the branches that everyone knows by name. */
export const namesIn = (text: string): string[] =>
  distinct(
    [
      ...text.matchAll(
        /`([^`\s]+)`|(?<![^\s(])(\.env[\w.*]*|[\w.*~-]+\/(?:\*+|[\w/*-]*\.[a-z]+)?)(?![\w/])|\b(main|master)\b/g,
      ),
    ].map(([, code, path, branch]) =>
      (code ?? path ?? branch ?? "").replace(/^\.\/|(?<=\w)\.$/g, ""),
    ),
  );

/** Something that the name stands for: `src/` and `src/*` are both tried as `src/file`. */
export const sampleOf = (name: string): string => name.replace(/\/$/, "/*").replace(/\*+/g, "file");

export function covers(patterns: readonly string[], name: string): boolean {
  const [matcher, sample] = [pathMatcher(patterns, false), sampleOf(name)];
  const ends = (pattern: string) =>
    pathMatcher([pattern.replace(/^[^/]*\/(?!\*+$)/, "")], false).matches(sample);
  return matcher.matches(sample) || matcher.matches(`${sample}/file`) || patterns.some(ends);
}

/** The path that is all of a scope, as in "under `docs/`". Otherwise empty. */
export const bareName = (scope: string): string =>
  /^(?:(?:in|under|inside|within|to|on) )?`?(?:\.\/)?([^\s`]+?)`?\.?$/.exec(scope.trim())?.[1] ??
  "";

/** The name is all that the pattern takes in: `docs/` of `docs/**`. */
export const isWholeOf = (pattern: string, name: string): boolean =>
  sampleOf(pattern) === sampleOf(name);

/**
 * The path branches off from every pattern, as `blog/summer/` does from `blog/winter/*`. Only a
 * first folder in common shows that the text and the rules count from the same place.
 */
export function liesOutside(patterns: readonly string[], name: string): boolean {
  const fixedPart = (path: string) => path.toLowerCase().replace(/[*?[{<$].*/, "");
  const [path, starts] = [fixedPart(name), patterns.map(fixedPart)];
  const root = /^\/?[^/]+\//.exec(path)?.[0];
  return (
    root !== undefined &&
    !path.includes("..") &&
    starts.some((start) => start.startsWith(root)) &&
    starts.every((start) => !start.startsWith(path) && !path.startsWith(start))
  );
}

export const stemsIn = (text: string): string[] =>
  (text.toLowerCase().match(/\p{L}{3,}/gu) ?? []).map((word) => word.replace(/(?<=...)s$/, ""));

/** Whether the text speaks of what a rule singles out: "board members" of `contacts/board-*`. */
export function speaksOf(
  text: string,
  { resource = [], when = {} }: Scope,
  action: string,
): boolean {
  const values = Object.values(when).flatMap(({ equals, in: among = [], like = [] }) =>
    [equals, ...among, ...like].filter((value) => typeof value === "string"),
  );
  const general = new Set(stemsIn(action));
  const keywords = [...resource, ...values].map((pattern) =>
    present(pattern.split("/").map((part) => stemsIn(part).find((stem) => !general.has(stem)))).at(
      -1,
    ),
  );
  const said = new Set(stemsIn(text));
  return (
    present(keywords).some((keyword) => said.has(keyword)) ||
    (resource.length > 0 && namesIn(text).some((name) => covers(resource, name)))
  );
}
