import type { Condition } from "../policy/policy.js";
import { fold, globMatcher, type Matcher } from "./pattern.js";

/** Whether a rule applies. The order makes `Math.min` "and", and `Math.max` "or". */
export const NO = 0;
export const UNKNOWN = 1;
export const YES = 2;
export type Fit = typeof NO | typeof UNKNOWN | typeof YES;

export type Args = Readonly<Record<string, unknown>>;

export const argumentOf = (args: Args, name: string): unknown =>
  Object.hasOwn(args, name) ? (args[name] ?? undefined) : undefined;

const loosened = (value: unknown) => (typeof value === "string" ? fold(value).trim() : value);

/** One argument's condition, chained to the rule's next. Loose tests serve `ask` and `never`. */
export class ArgumentTest {
  private readonly min: number | undefined;
  private readonly max: number | undefined;
  private readonly choices: ReadonlySet<unknown> | undefined;
  private readonly choiceTypes: readonly string[];
  private readonly like: Matcher | undefined;

  constructor(
    readonly name: string,
    condition: Condition,
    private readonly loose: boolean,
    readonly next: ArgumentTest | undefined,
  ) {
    const form = loose ? loosened : (value: unknown) => value;
    const { equals } = condition;
    const among = condition.in?.map(form);
    const only = equals === undefined ? undefined : [form(equals)];
    const choices = only?.filter((value) => among?.includes(value) ?? true) ?? among;
    this.min = condition.min;
    this.max = condition.max;
    this.choices = choices && new Set(choices);
    this.choiceTypes = [...new Set((only ?? among ?? []).map((choice) => typeof choice))];
    this.like = condition.like && globMatcher(condition.like, loose);
  }

  holdsFor(value: unknown): boolean {
    return this.fit(value) === YES;
  }

  fit(value: unknown): Fit {
    if (value === undefined) return UNKNOWN;
    if (!Array.isArray(value)) return this.fitOne(value);
    if (this.loose) return value.reduce((best, each) => Math.max(best, this.fitOne(each)), NO);
    return value.length > 0 && value.every((each) => this.holdsForOne(each)) ? YES : NO;
  }

  /** An undeclared argument can be of any type, and `"500"` must not slip past a limit on 500. */
  private fitOne(value: unknown): Fit {
    if (this.holdsForOne(value)) return YES;
    return this.loose && !this.canCompare(value) ? UNKNOWN : NO;
  }

  private canCompare(value: unknown): boolean {
    if (this.min !== undefined || this.max !== undefined) return Number.isFinite(value);
    if (this.like !== undefined) return typeof value === "string";
    return this.choiceTypes.includes(typeof value) && !Number.isNaN(value);
  }

  private holdsForOne(given: unknown): boolean {
    const value = this.loose ? loosened(given) : given;
    const { min, max, choices, like } = this;
    if (min !== undefined && !(typeof value === "number" && value >= min)) return false;
    if (max !== undefined && !(typeof value === "number" && value <= max)) return false;
    if (choices !== undefined && !choices.has(value)) return false;
    if (like === undefined) return true;
    if (typeof value !== "string") return false;
    if (like.matches(value)) return true;
    // The pattern may itself ask for the space that trimming took away.
    const spelt = given as string;
    return this.loose && (like.matches(fold(spelt)) || like.asSpelt?.matches(spelt) === true);
  }
}

export function compileConditions(
  when: Readonly<Record<string, Condition>>,
  loose: boolean,
): ArgumentTest | undefined {
  let first: ArgumentTest | undefined;
  for (const [name, condition] of Object.entries(when)) {
    first = new ArgumentTest(name, condition, loose, first);
  }
  return first;
}

export function conditionsFit(first: ArgumentTest | undefined, args: Args): Fit {
  let fit: Fit = YES;
  for (let test = first; test !== undefined; test = test.next) {
    const each = test.fit(argumentOf(args, test.name));
    if (each === NO) return NO;
    if (each === UNKNOWN) fit = UNKNOWN;
  }
  return fit;
}
