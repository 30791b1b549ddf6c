/** From a word as written to the words that a program gets, as far as they can be known. */
import type { ParameterExpansionPart, ParsedScript, SyntaxNode, Word, WordPart } from "unbash";
import type { World } from "../tools/intent.js";
import {
  BELOW,
  escaped,
  expandGlob,
  isKnown,
  MARKS,
  SOME,
  UNKNOWN,
  unescaped,
  wildcard,
} from "../tools/paths.js";
import { refuseHome, SECRET_VARIABLES } from "../tools/protection.js";
import { expandBraces } from "./braces.js";
import { assigned, type State } from "./state.js";

export interface Expander {
  readonly world: World;
  state: State;
  spend(steps: number): void;
  /** Follows a substitution, and gives what it prints. */
  substitute(script: ParsedScript | undefined): string;
  /** Follows every substitution within a node. */
  inspect(node: SyntaxNode): void;
}

/** Stands where one word ends and the next begins. No argument can hold it. */
const BREAK = "\0";
const MAX_TRIMMED = 256;

function lookUp({ state: { variables, folders } }: Expander, name: string): readonly string[] {
  if (SECRET_VARIABLES.includes(name)) refuseHome();
  if (/^[1-9]\d*$/.test(name)) {
    const all = variables.get("@") ?? [UNKNOWN];
    const isCountable = !all.slice(0, Number(name)).includes(UNKNOWN);
    return [isCountable ? (all[Number(name) - 1] ?? "") : UNKNOWN];
  }
  if (name === "PWD" && !variables.has(name) && folders.length === 1) return folders;
  return variables.get(name === "*" ? "@" : name) ?? [UNKNOWN];
}

/** `${name%glob}` and its three relatives. */
function trimmed(value: string, operator: string, glob: string): string {
  const fromEnd = operator.startsWith("%");
  // What `find` prints may lose its extension and stay in the same folder.
  if (value.includes(BELOW) && operator === "%" && /^\.[\w*]+$/.test(glob))
    return value.replace(/\.\w+$/, "");
  if (!isKnown(value + glob) || value.length + glob.length > MAX_TRIMMED) return UNKNOWN;
  const matches = wildcard(glob);
  for (let step = 0; step <= value.length; step++) {
    const size = operator.length === 1 ? step : value.length - step;
    const cut = fromEnd ? value.length - size : size;
    const [start, end] = [value.slice(0, cut), value.slice(cut)];
    if (matches(fromEnd ? end : start)) return fromEnd ? start : end;
  }
  return value;
}

function parameter(shell: Expander, part: ParameterExpansionPart): readonly string[] {
  const { parameter: name, prefix, index, operation } = part;
  const all = lookUp(shell, name);
  const isList = /^[@*]$/.test(index?.text ?? name);
  const [value = ""] = all;
  if (prefix === undefined && index === undefined && !isList && operation?.type === "Remove") {
    shell.spend(Math.min(value.length, MAX_TRIMMED) / 8);
    return [trimmed(value, operation.operator, globOf(shell, operation.operand, false))];
  }
  shell.inspect(part);
  if (prefix !== undefined) return [prefix === "#" ? SOME : UNKNOWN];
  if (index !== undefined && !isList) return [UNKNOWN];
  if (operation === undefined) return isList ? all : [value];
  if (operation.type !== "Default" || operation.operator.endsWith("+")) return [UNKNOWN];
  if (value !== "") return isList ? all : [value];
  if (operation.operator.endsWith("=")) shell.state = assigned(shell.state, name, [UNKNOWN]);
  const isPlain = operation.operator === ":-" && /^[\w./-]*$/.test(operation.operand.text);
  return [isPlain ? operation.operand.text : UNKNOWN];
}

/** Outside quotes, a value is split at blanks and its globs count. */
function valuesAsGlob(shell: Expander, values: readonly string[], splits: boolean): string {
  if (!splits) return values.map(escaped).join(BREAK);
  if (shell.state.variables.has("IFS")) return UNKNOWN;
  return values
    .join(" ")
    .replace(/[\\{},]/g, "\\$&")
    .replace(/[ \t\n]+/g, BREAK);
}

function partAsGlob(shell: Expander, part: WordPart, splits: boolean): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return escaped(part.value);
    case "AnsiCQuoted":
      return escaped(part.value.split("\0", 1)[0] as string).replace(MARKS, UNKNOWN);
    case "DoubleQuoted":
    case "LocaleString":
      return partsAsGlob(shell, part.parts, false);
    case "Glob":
      shell.inspect(part);
      return part.text;
    case "ExtendedGlob":
      shell.inspect(part);
      return part.pattern.startsWith(".") ? ".*" : "*";
    case "BraceExpansion": {
      const inner = part.parts?.map((each) =>
        each.type === "Literal" ? each.text : partAsGlob(shell, each, splits),
      );
      return inner === undefined ? part.text : `{${inner.join("")}}`;
    }
    case "SimpleExpansion": {
      const name = part.text.slice(1);
      const values = lookUp(shell, name);
      return valuesAsGlob(shell, /^[@*]$/.test(name) ? values : values.slice(0, 1), splits);
    }
    case "ParameterExpansion":
      return valuesAsGlob(shell, parameter(shell, part), splits);
    case "CommandExpansion":
      return valuesAsGlob(shell, [shell.substitute(part.script).trimEnd()], splits);
    case "ProcessSubstitution":
      shell.substitute(part.script);
      return "/dev/fd/63";
    case "ArithmeticExpansion":
      shell.inspect(part);
      return SOME;
  }
}

function partsAsGlob(shell: Expander, parts: readonly WordPart[], splits: boolean): string {
  let glob = "";
  for (const part of parts) {
    const piece = partAsGlob(shell, part, splits);
    shell.spend(1 + piece.length / 64);
    glob += piece;
  }
  return glob;
}

const globOf = (shell: Expander, { parts, value }: Word, splits: boolean): string =>
  parts === undefined ? escaped(value) : partsAsGlob(shell, parts, splits);

function withTilde(shell: Expander, glob: string): string {
  const { userHome } = shell.world;
  return glob.replace(/^~([\w.+-]*)(?=\/|$)/, (_, user: string) => {
    if (user === "" || user === "+") return escaped(lookUp(shell, user ? "PWD" : "HOME")[0] ?? "");
    return userHome.endsWith(`/${user}`) ? escaped(userHome) : UNKNOWN;
  });
}

export const textOfParts = (shell: Expander, parts: readonly WordPart[]): string =>
  unescaped(partsAsGlob(shell, parts, false)).replaceAll(BREAK, " ");

/** One value, as in an assignment. */
export function textOf(shell: Expander, word: Word): string {
  const glob = globOf(shell, word, false);
  return unescaped(word.text.startsWith("~") ? withTilde(shell, glob) : glob).replaceAll(
    BREAK,
    " ",
  );
}

export function expand(shell: Expander, word: Word): string[] {
  const { folders, variables } = shell.state;
  const spend = (steps: number) => shell.spend(steps);
  const keepsEmpty = /["']/.test(word.text) && !word.text.includes("@");
  const globbing = { disk: shell.world.disk, matchesHidden: variables.has("GLOBIGNORE"), spend };
  const words = expandBraces(globOf(shell, word, true), spend)
    .flatMap((glob) => (/^[~{]/.test(word.text) ? withTilde(shell, glob) : glob).split(BREAK))
    .filter((glob) => keepsEmpty || glob !== "")
    .flatMap((glob) => {
      // A date or a counter is no glob, though it is looked up like one if it names a file.
      if (glob.includes(SOME) && !/[*?[]/.test(glob)) return unescaped(glob);
      return [...new Set(folders.flatMap((cwd) => expandGlob(glob, { ...globbing, cwd })))];
    });
  spend(words.length);
  return words;
}
