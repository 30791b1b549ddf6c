/** Concrete operations that a rule's patterns and conditions take in, and their near misses. */
import type { Operation } from "../../domain/gate/call.js";
import { ArgumentTest } from "../../domain/gate/conditions.js";
import type { Effect } from "../../domain/gate/facts.js";
import { normalPattern } from "../../domain/gate/resource.js";
import type { CatalogueEntry, Parameter } from "../../domain/policy/catalogue.js";
import type { Condition, Scope } from "../../domain/policy/policy.js";

/** What stands in for a star, in each of the examples made of one rule. */
const WORDS = ["trial", "7", "sample.txt"];
const MAX_CHANGED_ARGUMENTS = 8;

type Args = Record<string, unknown>;

const instanceOf = (pattern: string, word: string) => pattern.replace(/\*+/g, word);

/** A small amount comes first, to fit budgets; the greatest comes last, to be exceeded. */
function numbersFor({ min = 0, max }: Condition): number[] {
  return [Math.min(Math.max(min, 1), max ?? Infinity), min, max ?? min + 1];
}

function valueFor({ name, type }: Parameter, condition: Condition, turn: number): unknown {
  const word = WORDS[turn] as string;
  if (type === "json") return { note: word };
  if (type === "secret") return `made-up-secret-${turn}`;
  const free = { number: numbersFor(condition), boolean: [true, false] }[type as string] ??
    condition.like?.map((pattern) => instanceOf(pattern, word)) ?? [word];
  const test = new ArgumentTest(name, condition, false, undefined);
  const choices = condition.equals === undefined ? (condition.in ?? free) : [condition.equals];
  const fitting = choices.filter((choice) => test.holdsFor(choice));
  const value = fitting[turn % fitting.length] ?? choices[0];
  return type === "string[]" ? [value] : value;
}

/** An instance of the pattern that keeps, where it has only stars, what the template would give. */
function locatedIn(pattern: string, template: readonly string[], args: Args, word: string): string {
  const usual = template.map((part, index) => (index % 2 === 0 ? part : args[part])).join("");
  const own = usual.split("/");
  const segments = pattern.split("/").map((segment, index, all) => {
    if (segment === "*") return own[index] || word;
    if (segment !== "**") return instanceOf(segment, word);
    return own.slice(index, own.length - (all.length - 1 - index)).join("/") || word;
  });
  return segments.join("/");
}

/** The arguments with which the template gives this resource, or none if it cannot. */
function argumentsNaming(resource: string, { template = [], parameters }: CatalogueEntry): Args {
  const [head = "", tail = ""] = [template[0], template.at(-1)];
  if (!resource.startsWith(head) || !resource.endsWith(tail)) return {};
  let rest = resource.slice(head.length, resource.length - tail.length);
  const args: Args = {};
  for (let index = 1; index < template.length; index += 2) {
    const [name, next] = [template[index] as string, template[index + 1] as string];
    const end = index + 2 === template.length ? rest.length : rest.indexOf(next, 1);
    if (end < 0) return {};
    const text = rest.slice(0, end);
    const type = parameters?.find((each) => each.name === name)?.type;
    args[name] = type === "number" ? Number(text) : type === "boolean" ? text === "true" : text;
    rest = rest.slice(end + next.length);
  }
  return args;
}

/** They give every argument. Whether the rule does take them in is for the reader to say. */
export function examplesOf(action: CatalogueEntry, { resource, when = {} }: Scope): Effect[] {
  const { id, template, parameters = [{ name: "content", type: "text", optional: true }] } = action;
  return WORDS.map((word, turn) => {
    const args = Object.fromEntries(
      parameters.map((parameter) => {
        const condition = Object.hasOwn(when, parameter.name) ? when[parameter.name] : undefined;
        return [parameter.name, valueFor(parameter, condition ?? {}, turn)];
      }),
    );
    const pattern = normalPattern(resource?.[turn % resource.length] ?? "**");
    if (template === undefined) return { action: id, resource: instanceOf(pattern, word), args };
    const naming = resource && argumentsNaming(locatedIn(pattern, template, args, word), action);
    return { action: id, args: { ...args, ...naming } };
  });
}

function othersThan(value: unknown): unknown[] {
  if (typeof value === "string") return [`${value}2`, `other-${value}`];
  if (typeof value === "number") return [value + 1, value / 2];
  if (typeof value === "boolean") return [!value];
  if (!Array.isArray(value)) return [{ note: "changed" }];
  return othersThan(value[0]).map((other) => [other]);
}

export interface Change {
  /** `the resource`, or an argument's name in quotes. */
  readonly part: string;
  readonly operation: Operation;
}

/** The operation with one part changed, in a few ways for each part. */
export function changesOf(operation: Operation): Change[] {
  const { resource, args = {} } = operation;
  const moved = (resource === undefined ? [] : othersThan(resource)).map((other) => ({
    part: "the resource",
    operation: { ...operation, resource: other as string },
  }));
  const edited = Object.entries(args)
    .slice(0, MAX_CHANGED_ARGUMENTS)
    .flatMap(([name, value]) =>
      othersThan(value).map((other) => ({
        part: `"${name}"`,
        operation: { ...operation, args: { ...args, [name]: other } },
      })),
    );
  return [...moved, ...edited];
}
