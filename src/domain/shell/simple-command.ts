/** One simple command: its words, its assignments and its redirections. */
import type { Assignment, Command, HereDoc, HereString, Redirect, Redirection } from "unbash";
import { ACTION } from "../tools/intent.js";
import { UNKNOWN } from "../tools/paths.js";
import { expand, textOf, textOfParts } from "./expansion.js";
import { type Context, Invocation, type Shell } from "./invocation.js";
import { assigned } from "./state.js";

/** Variables whose value some program runs. */
const NAMES_A_COMMAND = /(?:COMMAND|PAGER|EDITOR|VISUAL|ASKPASS|EXTERNAL_DIFF)$/;
/** Bash runs a substitution in a subscript, even a quoted one, wherever it takes a variable's name. */
const HIDDEN_SUBSTITUTION = /\w\[[^\]]{0,200}(?:\$\(|`)/;
const TAKES_NAMES = /^(?:let|test|\[|printf|read|unset|declare|typeset|local|export|readonly)$/;

export function watchSubscripts(shell: Shell, texts: readonly string[]): void {
  if (texts.some((text) => HIDDEN_SUBSTITUTION.test(text)))
    shell.intents.push({ action: ACTION.opaque });
}

function assign(shell: Shell, { name, value, append, index }: Assignment, context: Context): void {
  if (index !== undefined) shell.inspect(index);
  const isArray = value.type === "ArrayValue";
  const given = isArray
    ? value.elements.flatMap((each) => expand(shell, each))
    : [textOf(shell, value)];
  const earlier = shell.state.variables.get(name) ?? [UNKNOWN];
  const values = !append ? given : isArray ? [...earlier, ...given] : [`${earlier[0]}${given[0]}`];
  shell.spend(values.length + shell.state.variables.size / 32);
  if (NAMES_A_COMMAND.test(name)) {
    const text = values.join(" ");
    // A program's name may never be used, but nobody writes a script there for nothing.
    const isGuess = context.isGuess || !/[|;&$`<]/.test(text);
    new Invocation(shell, "sh", [], shell.state.folders[0] as string, context).script(text, {
      isGuess,
    });
  }
  shell.state = assigned(shell.state, name, index === undefined ? values : [UNKNOWN]);
}

function hereText(shell: Shell, here: HereDoc | HereString): string {
  if (here.type === "HereString") return `${here.target ? textOf(shell, here.target) : ""}\n`;
  const { parts, text } = here.body;
  if (parts !== undefined) return textOfParts(shell, parts);
  return here.delimiter?.quoted ? text : text.replace(/\\([$`\\])|\\\n/g, "$1");
}

/** Gives what the program would read from it. */
function open(
  shell: Shell,
  { operator, target }: Redirect,
  context: Context,
  program: string,
): string {
  const reads = operator.startsWith("<");
  let text = UNKNOWN;
  for (const word of target ? expand(shell, target) : []) {
    if (operator.endsWith("&") && /^\d*-?$/.test(word)) continue;
    for (const cwd of shell.state.folders) {
      const run = new Invocation(shell, "sh", [], cwd, context);
      if (/^\/dev\/(?:tcp|udp)\//.test(word)) run.act(ACTION.send);
      else if (reads) run.touch(program === "wc" ? "list" : "read", word);
      if (!reads || operator === "<>") run.touch("edit", word);
      // A diff is read for the files that it changes.
      else if (/^(?:patch|git)$/.test(program))
        text = shell.world.disk.read(run.path(word)) ?? UNKNOWN;
    }
  }
  return text;
}

/** Gives what arrives on standard input. */
export function redirect(
  shell: Shell,
  redirections: readonly Redirection[],
  context: Context,
  program = "",
): string {
  let { input } = context;
  for (const each of redirections) {
    const { descriptor, operator } = each;
    const text =
      each.type === "Redirect" ? open(shell, each, context, program) : hereText(shell, each);
    const isInput =
      descriptor === undefined
        ? operator.startsWith("<")
        : "value" in descriptor && descriptor.value === 0;
    if (isInput) input = text;
  }
  return input;
}

/** Gives what it prints. */
export function simpleCommand(
  shell: Shell,
  { name, prefix, args, redirects }: Command,
  context: Context,
): string {
  const arrays: Assignment[] = [];
  const words = [...(name ? [name] : []), ...args].flatMap((word) => {
    if (word.type === "Word") return expand(shell, word);
    if (word.value.type === "Word" && word.index === undefined) {
      return `${word.name}${word.append ? "+" : ""}=${textOf(shell, word.value)}`;
    }
    arrays.push(word);
    return [];
  });
  if (TAKES_NAMES.test(words[0] ?? ""))
    watchSubscripts(
      shell,
      words.filter((word) => !word.includes("\n")),
    );
  const input = redirect(shell, redirects, context, words[0]);
  const { variables } = shell.state;
  const assignments = prefix.filter((each) => each.type === "Assignment");
  for (const each of [...assignments, ...arrays]) assign(shell, each, context);
  const output = shell.command(words, { ...context, input });
  if (words.length > 0 && assignments.length > 0) {
    const restored = new Map(shell.state.variables);
    for (const { name: each } of assignments) {
      const value = variables.get(each);
      if (value === undefined) restored.delete(each);
      else restored.set(each, value);
    }
    shell.state = { ...shell.state, variables: restored };
  }
  return output;
}
