/** Reads the user's own expected verdicts. Every fault names its line and column. */
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import * as E from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { readMoment } from "../../domain/calendar.js";
import {
  type Codec,
  dictionary,
  list,
  pathOf,
  scalar,
  string,
  struct,
  wrongKeyOf,
} from "../../domain/codec.js";
import { type Operation, readCall } from "../../domain/gate/call.js";
import { parametersOf } from "../../domain/policy/catalogue.js";
import type { Problem } from "../../domain/policy/check.js";
import { isBlank, some } from "../../domain/policy/forms.js";
import {
  ArgumentName,
  type ArgumentType,
  type Policy,
  timezoneOf,
} from "../../domain/policy/policy.js";
import { Flag, Id, Quantity, Text } from "../../domain/policy/values.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import { counted, quoted, suggestion, visible } from "../../domain/text.js";
import { Reason, Verdict } from "../../domain/verdict.js";
import { positioned } from "../policy/policy-file.js";
import { type Fault, MAX_POLICY_BYTES, TOO_LARGE, Unreadable } from "../policy/policy-outline.js";
import { parseYaml } from "../policy/policy-yaml.js";
import type { Expected } from "./reading.js";

export interface Case extends Expected {
  readonly name: string;
  readonly operation: Operation;
  /** Absent for now. */
  readonly at: number | undefined;
}

const MAX_FAULTS = 100;
const NO_CASES = 'There are no cases here. Write a list of "- { agent: …, action: …, expect: … }".';

const Anything = scalar<unknown>("a value", () => true, {});

const WrittenCase = struct(
  { agent: Id, action: Id, expect: Verdict },
  {
    name: Text,
    resource: string,
    args: dictionary(ArgumentName, Anything),
    run: Text,
    reason: Reason,
    at: Text,
  },
);
type WrittenCase = t.TypeOf<typeof WrittenCase>;

/** YAML leaves every value as text, so each takes the type that its action declares. */
function codecFor(type: ArgumentType, value: unknown): Codec<unknown> {
  const strings = Array.isArray(value) ? list(string) : some(string);
  const codecs = { number: Quantity, boolean: Flag, "string[]": strings, string, text: string };
  return (type === "json" || type === "secret" ? Anything : codecs[type]) as Codec<unknown>;
}

class CaseReader {
  readonly problems: Problem[] = [];

  constructor(private readonly policy: Policy) {}

  read(given: unknown, index: number): Case[] {
    const report = (path: readonly string[], message: string, onKey = false) =>
      void this.problems.push({ path: [`${index}`, ...path], message, ...(onKey && { onKey }) });
    const decoded = WrittenCase.decode(given);
    if (E.isLeft(decoded)) {
      for (const error of decoded.left) {
        const [path, onKey] = [pathOf(error), wrongKeyOf(error) !== undefined];
        const field = onKey || path.length === 0 ? "" : `${visible(path.join("."))}: `;
        report(path, `${field}${error.message}`, onKey);
      }
      return [];
    }
    const { name = `case ${index + 1}`, expect, reason, at, ...written } = decoded.right;
    for (const field of ["agent", "action"] as const) {
      const known = this.policy[`${field}s`];
      // A misspelt name is always blocked, and would pass for the block that was expected.
      if (known.has(written[field]) || reason === `unknown_${field}`) continue;
      const hint =
        suggestion(written[field], known.keys()) ||
        ` If that is the point, add "reason: unknown_${field}".`;
      report([field], `The policy has no ${field} ${quoted(written[field])}.${hint}`);
    }
    const operation = { ...written, args: this.typedArguments(decoded.right, report) };
    const call = readCall(operation);
    if (E.isLeft(call)) report([], call.left.message);
    const time = at === undefined ? undefined : readMoment(at, timezoneOf(this.policy), "start");
    if (time && E.isLeft(time)) report(["at"], time.left);
    const when = time && E.isRight(time) ? time.right : undefined;
    return [{ name, operation, verdict: expect, reasons: reason ? [reason] : [], at: when }];
  }

  /** A case that expects `insufficient_data` may give bad arguments on purpose. */
  private typedArguments(
    { action, args, expect }: WrittenCase,
    report: (path: readonly string[], message: string, onKey?: boolean) => void,
  ): Operation["args"] {
    const definition = this.policy.actions.get(action);
    const parameters = definition && parametersOf(definition);
    if (args === undefined || parameters === undefined) return args;
    const complain = expect === "insufficient_data" ? () => {} : report;
    const typed = Object.entries(args).map(([name, value]) => {
      const type = parameters.find((each) => each.name === name)?.type;
      const decoded = type ? codecFor(type, value).decode(value) : E.right(value);
      if (type === undefined) {
        const hint = suggestion(name, Object.keys(definition?.args ?? {}));
        complain(["args", name], `${action} declares no argument ${quoted(name)}.${hint}`, true);
      }
      if (E.isRight(decoded)) return [name, decoded.right];
      complain(["args", name], `${visible(name)}: ${decoded.left[0]?.message}`);
      return [name, value];
    });
    return Object.fromEntries(typed);
  }
}

function refusal(file: string, text: string, faults: readonly Fault[]): Decided<never> {
  const errors = positioned(file, text, faults, MAX_FAULTS);
  const lines = errors.map(
    (each) => `${visible(file)}:${each.line}:${each.column}: ${each.message}`,
  );
  if (faults.length > errors.length) {
    lines.push(`… and at least ${counted(faults.length - errors.length, "more error")}.`);
  }
  return refuse("bad_input", lines.join("\n"), errors);
}

/** The parser's advice speaks of policies. */
const reworded = (message: string): string =>
  message.startsWith("The policy is empty")
    ? NO_CASES
    : message.replace(/\b(a) policy/i, "$1 file of cases").replace(/, for instance.*/, ".");

function parseCases(file: string, text: string, policy: Policy): Decided<readonly Case[]> {
  try {
    const { value, duplicates, locate } = parseYaml(text);
    if (isBlank(value)) return refusal(file, text, [{ offset: 0, message: NO_CASES }]);
    const reader = new CaseReader(policy);
    const cases = [value]
      .flat()
      .flatMap((given, index) =>
        reader.problems.length > MAX_FAULTS ? [] : reader.read(given, index),
      );
    const faults = [...duplicates, ...reader.problems.map(locate)];
    return faults.length === 0 ? E.right(cases) : refusal(file, text, faults);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return refusal(file, text, [{ offset: error.offset, message: reworded(error.message) }]);
  }
}

export function readCases(file: string, policy: Policy): Decided<readonly Case[]> {
  const unread = (message: string) => refusal(file, "", [{ offset: 0, message }]);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return unread("There is no such file. Check the path.");
  if (stats.size > MAX_POLICY_BYTES) return unread(reworded(TOO_LARGE));
  const bytes = readFileSync(file);
  const text = new TextDecoder().decode(bytes);
  if (isUtf8(bytes)) return parseCases(file, text, policy);
  const message =
    "The file is not UTF-8: it may be UTF-16 or a Windows code page. Save it as UTF-8.";
  return refusal(file, text, [{ offset: text.indexOf("\ufffd"), message }]);
}
