import { fold, globMatcher, type Matcher } from "./pattern.js";
import type { Condition } from "./policy.js";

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
    this.like = condition.like && globMatcher(condition.like, loose);
  }

  holdsFor(value: unknown): boolean {
    if (!Array.isArray(value)) return this.holdsForOne(value);
    const holds = (element: unknown) => this.holdsForOne(element);
    return this.loose ? value.some(holds) : value.length > 0 && value.every(holds);
  }

  private holdsForOne(given: unknown): boolean {
    const value = this.loose ? loosened(given) : given;
    const { min, max, choices, like } = this;
    if (min !== undefined && !(typeof value === "number" && value >= min)) return false;
    if (max !== undefined && !(typeof value === "number" && value <= max)) return false;
    if (choices !== undefined && !choices.has(value)) return false;
    return like === undefined || (typeof value === "string" && like.matches(value));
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
    const value = argumentOf(args, test.name);
    if (value === undefined) fit = UNKNOWN;
    else if (!test.holdsFor(value)) return NO;
  }
  return fit;
}
