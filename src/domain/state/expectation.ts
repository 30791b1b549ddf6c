/** Compares what a system shows with what was authorised. */

import pointer from "jsonpointer";
import { type Args, argumentOf } from "../gate/conditions.js";
import { asJson, type Json } from "../json.js";
import { isSame } from "../objects.js";
import { isRecorded, parametersOf, placeholdersOf, splitTemplate } from "../policy/catalogue.js";
import type { Action, Readback } from "../policy/policy.js";
import { listed } from "../text.js";
import type { Outcome } from "../verdict.js";

export interface Difference {
  /** A JSON pointer, an argument's name, or `content`. */
  readonly at: string;
  readonly expected: Json;
  /** Absent where there was nothing. */
  readonly observed?: Json | undefined;
}

export interface Observation {
  readonly outcome: Outcome;
  readonly differences?: readonly Difference[] | undefined;
  /** Why the system could not be read, or what was missing from it. */
  readonly problem?: string | undefined;
}

export interface Expectation {
  readonly at: string;
  readonly expected: Json;
}

const WHOLE = "content";

const asText = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value);

/** A lone placeholder keeps its argument's type. Nothing, if an argument is absent. */
function expectedValue(template: Json, values: Args): Json | undefined {
  if (typeof template !== "string") return template;
  const pieces = splitTemplate(template);
  const filled = pieces.map((piece, index) =>
    index % 2 === 0 ? piece : argumentOf(values, piece),
  );
  if (filled.includes(undefined)) return undefined;
  const isLone = pieces.length === 3 && pieces[0] === "" && pieces[2] === "";
  return isLone ? (filled[1] as Json) : filled.map(asText).join("");
}

/** `values` are what was authorised. The agent's result is never among them. */
export function expectationsOf({ expect = {} }: Readback, values: Args): Expectation[] {
  const templates = typeof expect === "string" ? { [WHOLE]: expect } : expect;
  return Object.entries(templates).flatMap(([at, template]) => {
    const expected = expectedValue(template, values);
    return expected === undefined ? [] : [{ at, expected }];
  });
}

/** The template that says where a file, URL or command reads. */
export const placeOf = ({ file, http, command = [] }: Readback): string =>
  file ?? http ?? command.join(" ");

/** Whether a match shows that the object is this operation's, and not just any that looks right. */
export function isTiedToOperation({ readback = {}, resource = "" }: Action, values: Args): boolean {
  const { expect = {} } = readback;
  const compared = (typeof expect === "string" ? [expect] : Object.values(expect)).filter(
    (template) => expectedValue(template, values) !== undefined,
  );
  const used = [placeOf(readback), ...compared]
    .flatMap((template) => placeholdersOf(String(template)))
    .filter((name) => Object.hasOwn(values, name));
  return used.length > 0 && placeholdersOf(resource).every((name) => used.includes(name));
}

/** Systems give `5` as `"5.00"` and `true` as `"true"`; text itself must match exactly. */
function agrees(expected: Json, observed: unknown): boolean {
  if (observed === undefined) return false;
  if (typeof expected === "object" || typeof observed === "object") {
    return isSame(expected, observed);
  }
  if (typeof expected === "number" && typeof observed === "string") {
    return observed.replace(/^(-?\d+)(?:\.0*|(\.\d*[1-9])0*)$/, "$1$2") === String(expected);
  }
  return String(expected) === String(observed);
}

export function compare(
  expectations: readonly Expectation[],
  look: (at: string) => unknown,
): Observation {
  if (expectations.length === 0) return { outcome: "claimed" };
  const differences = expectations
    .map(({ at, expected }) => ({ at, expected, observed: look(at) as Json | undefined }))
    .filter(({ expected, observed }) => !agrees(expected, observed));
  return differences.length === 0
    ? { outcome: "verified" }
    : { outcome: "mismatched", differences };
}

export function compareContent(expectations: readonly Expectation[], content: string): Observation {
  if (expectations.every(({ at, expected }) => at === WHOLE && typeof expected !== "object")) {
    return compare(expectations, () => content);
  }
  try {
    const document = JSON.parse(content.replace(/^\uFEFF/, ""));
    const isTree = typeof document === "object" && document !== null;
    return compare(expectations, (at) =>
      at === WHOLE || at === "" ? document : isTree ? pointer.get(document, at) : undefined,
    );
  } catch {
    return { outcome: "unreadable", problem: "What was read is not JSON." };
  }
}

/**
 * Compares the members of an object with the arguments of the same names. Finding only the id
 * proves nothing, so every recorded argument must be there, but for those that name the resource.
 */
export function compareMembers(
  action: Action | undefined,
  args: Args,
  seen: Readonly<Record<string, unknown>>,
): Observation {
  const names = Object.keys(args).filter((name) => args[name] !== null);
  const observation = compare(
    names.filter((name) => name in seen).map((at) => ({ at, expected: args[at] as Json })),
    (at) => asJson(typeof seen[at] === "bigint" ? String(seen[at]) : seen[at]),
  );
  const locators = placeholdersOf(action?.resource ?? "");
  const unseen = ((action && parametersOf(action)) ?? [])
    .filter(
      ({ name, type }) =>
        isRecorded(type) && names.includes(name) && !(name in seen) && !locators.includes(name),
    )
    .map(({ name }) => name);
  if (observation.outcome === "mismatched" || unseen.length === 0) return observation;
  return {
    outcome: "claimed",
    problem: `The readback gave nothing to compare with ${listed(unseen, "or")}.`,
  };
}

const SEVERITY: readonly Outcome[] = ["mismatched", "unreadable", "claimed", "verified"];

/** Verified only if every part is. */
export function combine(parts: readonly Observation[]): Observation {
  const outcome = SEVERITY.find((each) => parts.some((part) => part.outcome === each)) ?? "claimed";
  const differences = parts.flatMap((part) => part.differences ?? []);
  const problem = parts.flatMap((part) => part.problem ?? []).join(" ");
  return {
    outcome,
    ...(differences.length > 0 && { differences }),
    ...(problem !== "" && { problem }),
  };
}

const EXCERPT_LENGTH = 200;
const CONTEXT = 40;

/** Long values are cut down to the place where they part. */
export function excerpted(difference: Difference): Difference {
  const expected = asText(difference.expected);
  const observed = difference.observed === undefined ? "" : asText(difference.observed);
  if (Math.max(expected.length, observed.length) <= EXCERPT_LENGTH) return difference;
  let parting = 0;
  while (parting < expected.length && expected[parting] === observed[parting]) parting++;
  const start = Math.max(0, parting - CONTEXT);
  const excerpt = (text: string) =>
    `${start > 0 ? "…" : ""}${text.slice(start, start + EXCERPT_LENGTH).toWellFormed()}${text.length > start + EXCERPT_LENGTH ? "…" : ""}`;
  return {
    at: difference.at,
    expected: excerpt(expected),
    observed: difference.observed === undefined ? undefined : excerpt(observed),
  };
}
