/** Reads the user's own expected verdicts. Every fault names its line and column. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import type * as t from "io-ts";
import { readMoment } from "../../domain/calendar.js";
import {
  type Codec,
  dictionary,
  list,
  MAX_ERRORS,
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
import type { Decided } from "../../domain/refusal.js";
import { quoted, suggestion, visible } from "../../domain/text.js";
import { Reason, Verdict } from "../../domain/verdict.js";
import { readYamlFile } from "../policy/yaml-file.js";
import type { Expected } from "./reading.js";

export interface Case extends Expected {
  readonly name: string;
  readonly operation: Operation;
  /** Absent for now. */
  readonly at: number | undefined;
}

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

function casesIn(value: unknown, policy: Policy): E.Either<Problem[], Case[]> {
  if (value === undefined || isBlank(value)) return E.left([{ path: [], message: NO_CASES }]);
  const reader = new CaseReader(policy);
  const cases = [value]
    .flat()
    .flatMap((given, index) =>
      reader.problems.length > MAX_ERRORS ? [] : reader.read(given, index),
    );
  return reader.problems.length > 0 ? E.left(reader.problems) : E.right(cases);
}

export const readCases = (file: string, policy: Policy): Decided<readonly Case[]> =>
  pipe(
    readYamlFile(file, (value) => casesIn(value, policy)),
    E.map(({ value }) => value),
  );
