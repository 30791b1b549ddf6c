/** Reads an operation against its action's declaration, keeping only what can be relied on. */

import { frozenJson, isPlainObject } from "../json.js";
import type { CatalogueEntry, Parameter } from "../policy/catalogue.js";
import type { ArgumentType } from "../policy/policy.js";
import { type Args, argumentOf } from "./conditions.js";
import { isPathName, MAX_RESOURCE_LENGTH, type Resource, readResource } from "./resource.js";

/** One thing that an agent wants to do. */
export interface Effect {
  readonly action: string;
  readonly resource?: string | undefined;
  readonly args?: Readonly<Record<string, unknown>> | undefined;
}

export type DefectReason =
  "missing_argument" | "invalid_argument" | "unexpected_argument" | "missing_resource";

/** What is wrong with the data. It names the argument and never quotes its value. */
export interface Defect {
  readonly reason: DefectReason;
  readonly name: string;
  /** Completes "it must be …". */
  readonly expected?: string;
}

export interface Facts {
  readonly resource: Resource | undefined;
  /** The arguments that are as declared. */
  readonly args: Args;
  readonly run: string | undefined;
  readonly defect: Defect | undefined;
}

export const MAX_STRING_LENGTH = 8192;
export const MAX_LIST_LENGTH = 1000;
const NO_ARGS: Args = Object.freeze({});

const isShortString = (value: unknown) =>
  typeof value === "string" && value.length <= MAX_STRING_LENGTH;

function hasType(value: unknown, type: ArgumentType): boolean {
  switch (type) {
    case "string":
      return isShortString(value);
    case "number":
      // Past this bound a whole number may already have been rounded.
      return typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    case "boolean":
      return typeof value === "boolean";
    case "string[]":
      return Array.isArray(value) && value.length <= MAX_LIST_LENGTH && value.every(isShortString);
    case "text":
      return typeof value === "string";
    case "json":
    case "secret":
      return frozenJson(value) !== undefined;
  }
}

const PLAIN_JSON = "plain JSON with exact numbers, within 64 levels and 8 MiB in all";
const EXPECTED: Record<ArgumentType, string> = {
  string: `a string of at most ${MAX_STRING_LENGTH} characters`,
  number: "a number, not text, that has lost no digits",
  boolean: "true or false",
  "string[]": `a list of at most ${MAX_LIST_LENGTH} strings`,
  text: "well-formed text, within 8 MiB in all",
  json: PLAIN_JSON,
  secret: PLAIN_JSON,
};

export const invalid = (name: string, expected: string): Defect => ({
  reason: "invalid_argument",
  name,
  expected,
});

export const missing = (name: string): Defect => ({ reason: "missing_argument", name });

/** The usual case, in one pass: the declared arguments, in their order, each of its type. */
function isAsDeclared(parameters: readonly Parameter[], args: Args): boolean {
  let index = 0;
  for (const name in args) {
    const parameter = parameters[index++];
    const value = args[name];
    if (parameter?.name !== name || value === null || !hasType(value, parameter.type)) return false;
  }
  return index === parameters.length && args.constructor === Object;
}

function declaredDefect(parameters: readonly Parameter[], args: Args): Defect | undefined {
  let absent: string | undefined;
  let present = 0;
  for (const { name, type, optional } of parameters) {
    const isPresent = Object.hasOwn(args, name);
    const value = isPresent ? args[name] : undefined;
    if (isPresent) present++;
    if (!isGiven(value, type)) {
      if (!optional) absent ??= name;
    } else if (!hasType(value, type)) return invalid(name, EXPECTED[type]);
  }
  for (const _ in args) present--;
  const name =
    present < 0
      ? Object.keys(args).find(
          (key) => args[key] !== undefined && !parameters.some((each) => each.name === key),
        )
      : undefined;
  if (name !== undefined) return { reason: "unexpected_argument", name };
  return absent === undefined ? undefined : missing(absent);
}

function undeclaredDefect(args: Args): Defect | undefined {
  for (const name in args) {
    const value = args[name];
    if (value !== undefined && !hasType(value, "json")) return invalid(name, PLAIN_JSON);
  }
  return undefined;
}

/** `null` for anything but JSON means that it is absent, so it cannot pass for another operation. */
const isGiven = (value: unknown, type: ArgumentType) =>
  value !== undefined && (value !== null || type === "json");

function soundArguments(parameters: readonly Parameter[], args: Args): Args {
  const sound: Record<string, unknown> = {};
  for (const { name, type } of parameters) {
    const value = Object.hasOwn(args, name) ? args[name] : undefined;
    if (isGiven(value, type) && hasType(value, type)) sound[name] = value;
  }
  return sound;
}

function fill(template: readonly string[], args: Args): string | undefined {
  let text = template[0] as string;
  for (let index = 1; index < template.length; index += 2) {
    const value = argumentOf(args, template[index] as string);
    if (value === undefined) return undefined;
    text += `${value}${template[index + 1]}`;
  }
  return text;
}

const RESHAPES = /[/?#]|^\.{0,2}$/;

/** Whether an argument that is only a part of the resource could add or drop a segment. */
function isReshaped(template: readonly string[], args: Args): boolean {
  if (template.length === 3 && template[0] === "" && template[2] === "") return false;
  for (let index = 1; index < template.length; index += 2)
    if (RESHAPES.test(String(args[template[index] as string]))) return true;
  return false;
}

/** The tool gets `board-1/../7` as an id, and would not read it as the `7` that the rules see. */
function dotSegmentIn(template: readonly string[], args: Args): Defect | undefined {
  const name = template.find(
    (each, index) => index % 2 === 1 && /(?:^|\/)\.\.(?:\/|$)/.test(String(args[each])),
  );
  return name === undefined ? undefined : invalid(name, "free of .. segments");
}

/** A path's slashes are meant as such. In any other argument they are only characters. */
const asArguments = (template: readonly string[], args: Args): string =>
  template
    .map((piece, index) => {
      if (index % 2 === 0) return piece;
      const value = String(args[piece]);
      return isPathName(piece) ? value : value.replaceAll("/", "\ufffd");
    })
    .join("");

const BAD_RESOURCE = invalid(
  "resource",
  `a path, name or valid URL of at most ${MAX_RESOURCE_LENGTH} characters, on one line`,
);
const OTHER_RESOURCE = invalid("resource", "left out, or the one that the arguments name");

export function readFacts(action: CatalogueEntry, effect: Effect, run: string | undefined): Facts {
  const { parameters, template } = action;
  let args = effect.args ?? NO_ARGS;
  let defect: Defect | undefined;
  if (parameters === undefined ? args !== NO_ARGS : !isAsDeclared(parameters, args)) {
    if (!isPlainObject(args)) [defect, args] = [invalid("args", "an object"), NO_ARGS];
    else if (parameters === undefined) defect = undeclaredDefect(args);
    else [defect, args] = [declaredDefect(parameters, args), soundArguments(parameters, args)];
  }

  const given = effect.resource === "" ? undefined : (effect.resource ?? undefined);
  const filled = template === undefined ? undefined : fill(template, args);
  const text = filled ?? given;
  let resource = typeof text === "string" ? readResource(text) : undefined;
  if (template !== undefined && filled !== undefined && isReshaped(template, args)) {
    defect ??= dotSegmentIn(template, args);
    resource &&= { ...resource, asArguments: asArguments(template, args) };
  }
  if (resource === undefined) {
    if (text !== undefined) defect ??= BAD_RESOURCE;
  } else if (template !== undefined && filled === undefined) {
    // The arguments name no resource, and the caller's word cannot stand in for them.
    defect ??= OTHER_RESOURCE;
  } else if (given !== undefined && given !== text) {
    if (typeof given !== "string" || readResource(given)?.whole !== resource.whole) {
      defect ??= OTHER_RESOURCE;
      resource = undefined;
    }
  }
  return { resource, args, run, defect };
}
