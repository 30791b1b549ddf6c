/** Readbacks. Their text stays in the ledger for good, and agents choose what is filled in. */

import { listed, quoted } from "../../text.js";
import { parametersOf, placeholdersOf } from "../catalogue.js";
import type { Action, Readback } from "../policy.js";
import {
  CREDENTIAL_NAME,
  holdsCredentials,
  httpFault,
  isLiteral,
  PERMANENT,
  variableFault,
} from "./credentials.js";
import type { Path } from "./damage.js";
import type { Review } from "./review.js";

type Fault = readonly [at: Path, message: string, onKey?: true];

const SOURCES = ["file", "http", "command", "tool"] as const;
/** Programs that run a word as code, and the option that comes before it. */
const INTERPRETERS: readonly (readonly [program: RegExp, option: RegExp])[] = [
  [/(^|\/)((ba|da|k|z)?sh|python[\d.]*)$/, /^-\w*c$/],
  [/(^|\/)(node|deno|bun|ruby|perl|php)$/, /^(-\w*[eEpr]|--eval|--print|eval)$/],
];

export function undeclared(review: Review, action: Action, name: string): string {
  const known = new Map(Object.entries(action.args ?? {}));
  const hint = review.hint(name, [known], 'Add it to "args".');
  return `This action declares no argument ${quoted(name)}.${hint}`;
}

function urlFault(url: string): string | undefined {
  if (holdsCredentials(url)) {
    return `${PERMANENT} Send them in a header: headers: { authorization: { env: NAME } }.`;
  }
  const origin = /^[^/?#]*(\/\/[^/?#]*)?/.exec(url)?.[0] ?? "";
  if (/[{}]/.test(origin)) {
    return "A placeholder in the scheme, host or port would let the agent choose who is asked. Write those out, and end them with a /.";
  }
  return httpFault(origin);
}

function* headerFaults({ headers, http }: Readback, hasSource: boolean): Generator<Fault> {
  if (headers && http === undefined && hasSource) {
    yield [["headers"], 'Only an "http" readback sends headers. Remove them.', true];
  }
  for (const [name, value] of Object.entries(headers ?? {})) {
    const at = ["headers", name];
    if (!/^[a-z\d][\w.-]*$/i.test(name)) {
      yield [at, `${quoted(name)} is not a header name. Use letters, digits and -.`, true];
    } else if (typeof value !== "string") {
      const fault = variableFault(value.env);
      if (fault !== undefined) yield [[...at, "env"], fault];
    } else if (CREDENTIAL_NAME.test(name) || /^(bearer|basic) /i.test(value)) {
      yield [at, `${PERMANENT} Write { env: NAME }, and set that variable.`];
    } else if (placeholdersOf(value).length > 0) {
      yield [
        at,
        "Placeholders are not filled into headers. Write a fixed value, or { env: NAME }.",
      ];
    } else if (/[\r\n\0]/.test(value)) {
      yield [at, "A header cannot hold a line break. Write it on one line."];
    }
  }
}

function* commandFaults(
  { command = [], anywhere }: Readback,
  hasSource: boolean,
): Generator<Fault> {
  if (anywhere !== undefined && command.length === 0 && hasSource) {
    yield [["anywhere"], 'Only a "command" readback takes "anywhere". Remove it.', true];
  }
  const [program = ""] = command;
  if (placeholdersOf(program).length > 0 && !/\s/.test(program)) {
    yield [
      ["command", "0"],
      "A placeholder here would let the agent choose the program. Write its name out.",
    ];
  } else if (
    /\s/.test(program) &&
    (placeholdersOf(program).length > 0 || !/^([a-z]:|[./])/i.test(program))
  ) {
    yield [
      ["command", "0"],
      "No shell splits this into words. Write a list: [program, argument, …].",
    ];
  }
  for (const [index, word] of command.entries()) {
    const at = ["command", `${index}`];
    const isScript = INTERPRETERS.some(
      ([name, option]) =>
        option.test(command[index - 1] ?? "") &&
        command.slice(0, index).some((each) => name.test(each)),
    );
    if (isScript && placeholdersOf(word).length > 0) {
      yield [
        at,
        'A placeholder in a script would run as code. Pass it after the script, and read it there as an argument, such as "$1".',
      ];
    } else if (
      /^authorization: *[^$]+$/i.test(word) ||
      (/^https?:/i.test(word) && holdsCredentials(word))
    ) {
      yield [at, `${PERMANENT} Let the program read them from its environment.`];
    }
  }
}

function* toolFaults({ tool, args }: Readback, hasSource: boolean): Generator<Fault> {
  if (args && tool === undefined && hasSource) {
    yield [["args"], 'Only a "tool" readback takes arguments. Remove them.', true];
  }
  if (tool !== undefined && /[{}*]/.test(tool)) {
    yield [["tool"], "The agent must not choose the tool. Write its name out."];
  } else if (tool?.startsWith("mcp__")) {
    yield [["tool"], "It is called on the server that did the operation. Write only its own name."];
  }
  for (const [name, value] of Object.entries(args ?? {})) {
    // To a tool, a key is what it looks up.
    if (name !== "key" && CREDENTIAL_NAME.test(name) && isLiteral(String(value))) {
      yield [["args", name], `${PERMANENT} Let the server read them from its environment.`];
    }
  }
}

function* pointerFaults({ expect }: Readback): Generator<Fault> {
  for (const pointer of typeof expect === "object" ? Object.keys(expect) : []) {
    if (/^(\/|$)/.test(pointer) && !/~(?![01])/.test(pointer)) continue;
    const steps = pointer.replace(/^\$?[./]?/, "").replace(/~(?![01])/g, "~0");
    const likely = quoted(`/${pointer.startsWith("/") ? steps : steps.replaceAll(".", "/")}`);
    yield [
      ["expect", pointer],
      `${quoted(pointer)} is not a JSON pointer. Did you mean ${likely}?`,
      true,
    ];
  }
}

/** Every text in which placeholders are filled, with its place. */
function templatesOf({ file, http, command = [], args = {}, expect = {} }: Readback) {
  const within = (key: string, values: object) =>
    Object.entries(values).map(([name, text]) => ({ at: [key, name], text }));
  return [
    { at: ["file"], text: file },
    { at: ["http"], text: http },
    ...within("command", command),
    ...within("args", args),
    ...(typeof expect === "string" ? [{ at: ["expect"], text: expect }] : within("expect", expect)),
  ].filter(({ text }) => typeof text === "string");
}

function* placeholderFaults(review: Review, action: Action, readback: Readback): Generator<Fault> {
  const types = new Map(parametersOf(action)?.map(({ name, type }) => [name, type]));
  for (const { at, text } of templatesOf(readback)) {
    for (const name of new Set(placeholdersOf(text))) {
      if (/^result\../.test(name)) {
        if (at[0] !== "expect") continue;
        yield [
          at,
          "A result may locate what to read, but cannot vouch for itself. Expect an argument or a fixed value.",
        ];
      } else if (!types.has(name)) {
        yield [at, undeclared(review, action, name)];
      } else if (types.get(name) === "secret") {
        yield [
          at,
          `${quoted(name)} is a secret, which is never kept, so a readback cannot use it. Use another argument.`,
        ];
      }
    }
  }
}

export function checkReadback(review: Review, id: string, action: Action): void {
  const { readback } = action;
  if (readback === undefined) return;
  const path = ["actions", id, "readback"];
  const sources = SOURCES.filter((source) => readback[source] !== undefined);
  if (sources.length !== 1) {
    const found = sources.length === 0 ? "none" : listed(sources.map(quoted), "and");
    const message = `A readback reads from one place, and this has ${found}. Give exactly one of "file", "http", "command" and "tool".`;
    review.report(path, message, true);
  }
  const badUrl = readback.http === undefined ? undefined : urlFault(readback.http);
  if (badUrl !== undefined) review.report([...path, "http"], badUrl);
  const faults = [
    ...headerFaults(readback, sources.length > 0),
    ...commandFaults(readback, sources.length > 0),
    ...toolFaults(readback, sources.length > 0),
    ...pointerFaults(readback),
    ...(review.isSound("actions", id, "args") ? placeholderFaults(review, action, readback) : []),
  ];
  for (const [at, message, onKey] of faults) review.report([...path, ...at], message, onKey);
}
