/**
 * The operations that a rule's resource and conditions take in, and how two such sets relate.
 * `covers` and `isApart` answer true only with proof, so a caller errs on the side of saying more.
 */

import { ArgumentTest } from "../../domain/gate/conditions.js";
import { fold, globMatcher, type Matcher, pathMatcher } from "../../domain/gate/pattern.js";
import { normalPattern } from "../../domain/gate/resource.js";
import { entryOf } from "../../domain/memo.js";
import { type CatalogueEntry, typeOf } from "../../domain/policy/catalogue.js";
import type { Condition, Scope } from "../../domain/policy/policy.js";
import { compareText, sortedByKey } from "../../domain/text.js";

/** A scope in one spelling, whatever the order in which it was written. */
export interface Reach {
  /** Absent for any resource, or none. */
  readonly patterns: readonly string[] | undefined;
  readonly when: ReadonlyMap<string, Condition>;
  /** As `ask` and `never` match: in any case or Unicode form, and on one element of a list. */
  readonly loose: boolean;
  readonly whenKey: string;
  readonly key: string;
}

/** How many rules one rule is compared with, so that the work stays linear. */
export const MAX_COMPARED = 32;

type Value = string | number | boolean;

const inOrder = <V extends Value>(values: readonly V[]): V[] =>
  [...new Set(values)].sort((a, b) =>
    typeof a === "number" && typeof b === "number"
      ? a - b
      : compareText(`${typeof a} ${a}`, `${typeof b} ${b}`),
  );

const normalCondition = ({ equals, in: among, like, min, max }: Condition): Condition => ({
  equals,
  in: among && inOrder(among),
  like: like && inOrder(like),
  min,
  max,
});

function patternsOf({ resource }: Scope, loose: boolean): string[] | undefined {
  if (resource === undefined || (loose && resource.includes("**"))) return undefined;
  const patterns = resource.map(normalPattern);
  // A loose `dir/**` also takes in `dir` itself.
  const folders = loose ? patterns.filter((pattern) => /.\/\*\*$/.test(pattern)) : [];
  return inOrder([...patterns, ...folders.map((pattern) => pattern.slice(0, -3))]);
}

export function reachOf(scope: Scope, loose: boolean): Reach {
  const patterns = patternsOf(scope, loose);
  const when = sortedByKey(Object.entries(scope.when ?? {})).map(
    ([name, condition]) => [name, normalCondition(condition)] as const,
  );
  const whenKey = JSON.stringify([loose, when]);
  const key = `${JSON.stringify(patterns ?? null)}${whenKey}`;
  return { patterns, when: new Map(when), loose, whenKey, key };
}

export const isEverything = ({ patterns, when }: Reach): boolean =>
  patterns === undefined && when.size === 0;

export const isNothing = ({ patterns, when }: Reach): boolean =>
  patterns?.length === 0 ||
  [...when.values()].some(({ in: among, like }) => among?.length === 0 || like?.length === 0);

/** Whether the argument is declared as a list, or is undeclared and so could be one. */
export function listKindOf(action: CatalogueEntry, name: string): "never" | "always" | "maybe" {
  const type = typeOf(action, name);
  if (type === "string[]") return "always";
  return type === undefined || type === "json" || type === "secret" ? "maybe" : "never";
}

const choicesOf = ({ equals, in: among }: Condition) => (equals === undefined ? among : [equals]);

export const comparesText = (condition: Condition): boolean =>
  condition.like !== undefined ||
  [condition.equals, ...(condition.in ?? [])].some((value) => typeof value === "string");

const tests = new WeakMap<Condition, ArgumentTest>();

const holds = (condition: Condition, loose: boolean, value: Value): boolean =>
  entryOf(tests, condition, () => new ArgumentTest("", condition, loose, undefined)).holdsFor(
    value,
  );

/** Stands in for a star: only a star of the other pattern can match it. */
const ANY_TEXT = "\0";

function takesIn(outer: string, matcher: Matcher, loose: boolean, inner: string): boolean {
  const sample = inner.replaceAll("*", ANY_TEXT);
  return !outer.includes(ANY_TEXT) && matcher.matches(loose ? fold(sample) : sample);
}

/** A letter that folds to a slash has two readings, so nothing is proved of it. */
const slashesIn = (pattern: string) => pattern.split("/").length;

function patternCovers(outer: string, inner: string, loose: boolean): boolean {
  if (outer === inner) return true;
  if (loose && slashesIn(fold(inner)) !== slashesIn(inner)) return false;
  const matches = (part: string) => takesIn(outer, pathMatcher([outer], loose), loose, part);
  if (!inner.includes("**")) return matches(inner);
  // The star keeps a loose `dir/**`, which matches `dir`, from being taken to cover `dir**`.
  if (outer.endsWith("**") && matches(`${inner.slice(0, inner.indexOf("**"))}*`)) return true;
  const tail = /(?:^|\/)\*\*\/((?:(?!\*\*).)*)$/.exec(inner)?.[1];
  return outer.startsWith("**/") && tail !== undefined && matches(tail);
}

function conditionCovers(outer: Condition, loose: boolean, inner: Condition): boolean {
  const choices = choicesOf(inner);
  if (choices !== undefined) return choices.every((value) => holds(outer, loose, value));
  const { min, max, like } = outer;
  if (choicesOf(outer) !== undefined) return false;
  if (min !== undefined && !(inner.min !== undefined && inner.min >= min)) return false;
  if (max !== undefined && !(inner.max !== undefined && inner.max <= max)) return false;
  if (like === undefined) return true;
  const matcher = globMatcher(like, loose);
  return inner.like?.every((pattern) => takesIn(like.join(""), matcher, loose, pattern)) ?? false;
}

function conditionsCover(outer: Reach, inner: Reach): boolean {
  const isStricter = inner.loose && !outer.loose;
  if (!isStricter && outer.whenKey === inner.whenKey) return true;
  for (const [name, condition] of outer.when) {
    const given = inner.when.get(name);
    if (given === undefined || (isStricter && comparesText(given))) return false;
    if (!conditionCovers(condition, outer.loose, given)) return false;
  }
  return true;
}

/** One resource pattern of a reach, with the reach's conditions. */
interface Piece {
  readonly pattern: string | undefined;
  readonly reach: Reach;
}

const piecesOf = (reach: Reach): Piece[] =>
  (reach.patterns ?? [undefined]).map((pattern) => ({ pattern, reach }));

function pieceCovers(outer: Piece, inner: Piece): boolean {
  if (!conditionsCover(outer.reach, inner.reach)) return false;
  if (outer.pattern === undefined) return true;
  if (inner.pattern === undefined || (inner.reach.loose && !outer.reach.loose)) return false;
  return patternCovers(outer.pattern, inner.pattern, outer.reach.loose);
}

const prefixOf = (pattern = ""): string => fold(pattern.split("*", 1)[0] as string);

/** Rules filed by how their patterns begin, so that one is compared with few of the others. */
export class ReachSet<Item extends { readonly reach: Reach }> {
  private readonly twins = new Map<string, [Piece, Item][]>();
  private readonly byPrefix = new Map<string, [Piece, Item][]>();
  private readonly prefixLengths = new Set<number>();

  constructor(readonly items: readonly Item[]) {
    for (const item of items) {
      for (const piece of piecesOf(item.reach)) {
        const prefix = prefixOf(piece.pattern);
        this.prefixLengths.add(prefix.length);
        for (const bucket of [
          entryOf(this.twins, `${piece.pattern}${item.reach.whenKey}`, () => []),
          entryOf(this.byPrefix, prefix, () => []),
        ]) {
          if (bucket.length < MAX_COMPARED) bucket.push([piece, item]);
        }
      }
    }
  }

  /** Whether the accepted items, between them, take in all of the reach. */
  covers(reach: Reach, accepts: (item: Item) => boolean = () => true): boolean {
    if (this.items.length === 0) return false;
    return piecesOf(reach).every((inner) => {
      const isIn = (bucket: [Piece, Item][] | undefined) =>
        bucket?.some(([outer, item]) => pieceCovers(outer, inner) && accepts(item));
      if (isIn(this.twins.get(`${inner.pattern}${reach.whenKey}`))) return true;
      const prefix = prefixOf(inner.pattern);
      for (const length of this.prefixLengths) {
        if (length <= prefix.length && isIn(this.byPrefix.get(prefix.slice(0, length))))
          return true;
      }
      return false;
    });
  }
}

/** The same operations, in as few of these reaches as can be proved enough. */
export function withoutCovered(reaches: readonly Reach[]): readonly Reach[] {
  if (reaches.length < 2) return reaches;
  const items = reaches.toSorted((a, b) => compareText(a.key, b.key)).map((reach) => ({ reach }));
  const [all, kept] = [new ReachSet(items), new Set(items)];
  for (const item of items) {
    if (all.covers(item.reach, (other) => other !== item && kept.has(other))) kept.delete(item);
  }
  return [...kept].map(({ reach }) => reach);
}

/**
 * The text between a pattern's stars. Left out are accents, which folding reorders, spaces, which a
 * restriction trims, and the slash of a `**` that may stand for no folder at all.
 */
const partsOf = (pattern: string): string[] =>
  fold(pattern)
    .replace(/[\p{M}\s]/gu, "")
    .split(/\*{2,}\/|\*/);

/** Whether no text fits both patterns, in any case or form, going by how they begin and end. */
function patternsApart(first: string, second: string): boolean {
  // A restriction may read a backslash or an escape as a slash.
  if (/[\\%]/.test(first + second)) return false;
  const [a, b] = [partsOf(first), partsOf(second)];
  const fits = (at: 0 | -1, test: "startsWith" | "endsWith") => {
    const [x, y] = [a.at(at) as string, b.at(at) as string];
    return x === y || (b.length > 1 && x[test](y)) || (a.length > 1 && y[test](x));
  };
  return !fits(0, "startsWith") || !fits(-1, "endsWith");
}

const listsApart = (a: readonly string[] | undefined, b: readonly string[] | undefined): boolean =>
  a !== undefined &&
  b !== undefined &&
  Math.min(a.length, b.length) <= MAX_COMPARED &&
  a.every((first) => b.every((second) => patternsApart(first, second)));

function conditionsApart(given: Condition, restricted: Condition): boolean {
  const choices = choicesOf(given);
  if (choices !== undefined) return !choices.some((value) => holds(restricted, true, value));
  const { min = -Infinity, max = Infinity, like } = given;
  if (min > (restricted.max ?? Infinity) || max < (restricted.min ?? -Infinity)) return true;
  const isOutside = (value: Value) => typeof value === "number" && (value < min || value > max);
  if (choicesOf(restricted)?.every(isOutside)) return true;
  return listsApart(like, restricted.like);
}

/** Whether a restriction touches no operation of this reach. */
export function isApart(action: CatalogueEntry, reach: Reach, restriction: Reach): boolean {
  if (listsApart(reach.patterns, restriction.patterns)) return true;
  for (const [name, condition] of reach.when) {
    const restricted = restriction.when.get(name);
    // One list can hold an element for each of two loose conditions.
    if (restricted === undefined || (reach.loose && listKindOf(action, name) !== "never")) continue;
    if (conditionsApart(condition, restricted)) return true;
  }
  return false;
}
