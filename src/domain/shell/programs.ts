/** What one command does: by the catalogue's bindings, by the tables of programs, or by guess. */
import { ACTION, type Act } from "../tools/intent.js";
import { isKnown, pathOf, UNKNOWN } from "../tools/paths.js";
import { protectFromCode } from "../tools/protection.js";
import { BUILTINS } from "./builtins.js";
import { type Commands, programName } from "./commands.js";
import { FILE_PROGRAMS } from "./files.js";
import { git, gitWords } from "./git.js";
import { grantbook, isGrantbookScript } from "./grantbook.js";
import { byName, type Context, Invocation, type Shell } from "./invocation.js";
import {
  INTERPRETERS,
  isDryRun,
  knownCommands,
  OWN_SUBCOMMANDS,
  SETS_UP_SHELL,
  UNFOLLOWED,
} from "./known-commands.js";
import { NETWORK_PROGRAMS } from "./network.js";
import { Options } from "./options.js";
import { SEARCH_PROGRAMS } from "./search.js";
import { followRunner, WRAPPER_PROGRAMS } from "./wrappers.js";

const PROGRAMS = byName({
  ...BUILTINS,
  ...FILE_PROGRAMS,
  ...SEARCH_PROGRAMS,
  ...NETWORK_PROGRAMS,
  ...WRAPPER_PROGRAMS,
  git,
  grantbook,
});

/** Ordinary words, which would make any sentence look like a command. */
const NEVER_GUESSED = /^(?:\.|source|install|link|patch|set|read|hash|cd|export|alias)$/;
const SYSTEM_PROGRAM = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\/[^/]+$/;
const INLINE_CODE = /^(?:-[a-z]*[cep]|--eval|--print|eval)$/;
const SOURCE_FILE = /^(?!-)[^\s=]+\.(?:py|[cm]?[jt]s|rb|pl|php|lua)$/;
const PRELOADS = /^(?:-r|--require|--import|--(?:experimental-)?loader)$/;
/** A shell is sure to split it. `[a, b]`, or a no-break space, would give the same word for ever. */
const SEVERAL_WORDS = /^[\w./~=;&|-]*[ \t\n]/;
/** A bare `|` is not enough: `start|shutdown` is far more often a pattern. */
const LOOKS_LIKE_SCRIPT = /[\s;`]|&&|\$\(|^\w+[<>]+[~./]/;
/** What a script can be joined to: `--run=`, `hooks.after=`, `-c`, and an editor's `!`. */
const LABEL = /^(?:[\w.=-]*=|-[a-z])?!?/i;
const LABELS_A_COMMAND = /^[\w.-]*(?:exec|cmd|command)(?:=|$)/i;
const OUTPUT_OPTION = /^(?:-o|--out(?:put)?(?:-?(?:dir|file))?)$/i;

/** The program's name, and that of the file which a link to it leads to. */
function namesOf(run: Invocation, word: string): string[] {
  const path = run.path(word);
  if (!isKnown(word) || !(word.includes("/") || word.endsWith(".cjs"))) return [programName(word)];
  const real = isKnown(path) ? run.shell.world.disk.real(path) : path;
  if (isGrantbookScript(run, real)) return ["grantbook"];
  const target = programName(real);
  const isOther = PROGRAMS.has(target) && !/^(?:busybox|corepack)$/.test(target);
  return [...new Set([programName(word), ...(isOther ? [target] : [])])];
}

/** Even a program that takes its other words as text runs the value of `--exec` or `CMD=`. */
function guessLabelled(run: Invocation): void {
  for (const [at, word] of run.args.entries()) {
    const [label = ""] = LABELS_A_COMMAND.exec(word) ?? [];
    if (label.endsWith("=")) run.script(word.slice(label.length), { isGuess: true });
    else if (label.startsWith("-")) run.script(run.args[at + 1] ?? "", { isGuess: true });
  }
}

/** Any of its words may start a command that it runs, or be a script that it hands to a shell. */
function guessCommands(run: Invocation, bindings: Commands): void {
  const isProgram = (word: string) =>
    !NEVER_GUESSED.test(word) &&
    namesOf(run, word).some(
      (name) => PROGRAMS.has(name) || bindings.has(name) || knownCommands(name).has(name),
    );
  // After the file that an interpreter runs, `-c` is that file's option.
  let takesCode = INTERPRETERS.has(run.name);
  for (const [at, word] of run.args.entries()) {
    const option = run.args[at - 1] ?? "";
    if (takesCode && INLINE_CODE.test(option)) continue;
    takesCode &&= PRELOADS.test(option) || !SOURCE_FILE.test(word);
    const texts = new Set([word.replace(/^--?[\w-]+=/, ""), word.replace(LABEL, "")]);
    const scripts = [...texts].filter((text) => LOOKS_LIKE_SCRIPT.test(text));
    for (const text of scripts) run.script(text, { isGuess: true });
    if (!/\s/.test(word) && isProgram(word)) run.command(run.args.slice(at), { isGuess: true });
  }
}

function mentionPaths(run: Invocation): void {
  const { world } = run.shell;
  const editsInPlace =
    /^(?:perl|ruby)$/.test(run.name) && run.args.some((word) => /^-[a-z\d]*i/.test(word));
  for (const [at, word] of run.args.entries()) {
    const [, attached, value = ""] = /^(?:(-[\w-]+)=)?(.*)$/s.exec(word) ?? [];
    const option = attached ?? run.args[at - 1] ?? "";
    if (/^-|\n/.test(value) || value === "") continue;
    const path = pathOf(world, run.cwd, value);
    // A program that loads its settings from a file does not show them.
    if (option === "--env-file") run.touch("name", path);
    else if (editsInPlace && run.kindOf(path) === "file") run.touch("edit", path);
    else if (OUTPUT_OPTION.test(option) && /^[~/]|^\.\./.test(value))
      run.touch("edit", path, { counts: "unless_allowed" });
    else run.touch("mention", path);
  }
}

function otherProgram(run: Invocation, bindings: Commands): void {
  const { name, args, shell } = run;
  if (followRunner(run)) return;
  if (SETS_UP_SHELL.test([name, ...args].join(" "))) run.output = ":";
  const matches = isDryRun(name, args) ? [] : knownCommands(name).match(name, args);
  for (const { action, fit } of matches) {
    if (fit === "possible") run.mayAct(action);
    else run.act(action, name);
  }
  const isRecognised = matches.some(({ fit }) => fit === "sure");
  if (!isRecognised && !run.context.isGuess) run.act(ACTION.run, run.resource);
  const isUnfollowed = UNFOLLOWED.has(name) && !/^--(?:version|help)$/.test(args.join(" "));
  if (isUnfollowed && !run.context.isGuess) run.act(ACTION.opaque);
  if (INTERPRETERS.has(name)) protectFromCode(shell.world, [...args, run.context.input].join("\n"));
  mentionPaths(run);
  const runs = name === "cargo" ? /^(?:exec|run|watch)$/ : /^(?:exec|run|explore)$/;
  const runsNothing =
    OWN_SUBCOMMANDS.has(name) && !new Options(args).operands.some((word) => runs.test(word));
  guessLabelled(run);
  if (!isRecognised && !runsNothing) guessCommands(run, bindings);
}

function invokeAs(run: Invocation, bindings: Commands): void {
  const { name, args, shell, context } = run;
  const matches = bindings.match(name, name === "git" ? gitWords(args) : args);
  run.isBound = matches.some(({ fit }) => fit === "sure");
  const first = shell.intents.length;
  const program = PROGRAMS.get(name);
  if (program === undefined) otherProgram(run, bindings);
  else program(run);

  // A bound action has the resources that are known of the command, such as what it pushes to.
  const known = shell.intents
    .slice(first, first + 1000)
    .filter((each): each is Act => "action" in each && each.via === name);
  const located = known
    .filter(({ resource }) => resource !== undefined)
    .map(({ resource }) => resource);
  for (const { action, fit } of matches) {
    if (fit === "possible") run.mayAct(action);
    else {
      const counts = context.isGuess ? "unless_allowed" : undefined;
      for (const resource of located.length > 0 ? new Set(located) : [run.resource])
        shell.intents.push({ action, resource, counts });
    }
  }
  if (run.resource !== undefined) {
    shell.intents.push({ action: ACTION.run, resource: run.resource, counts: "if_singled_out" });
  }
}

/** Gives what the command prints. */
export function invoke(
  shell: Shell,
  bindings: Commands,
  words: readonly string[],
  cwd: string,
  context: Context,
): string {
  const [word = "", ...args] = words;
  const unnamed = new Invocation(shell, "", args, cwd, context);
  if (word.includes("/")) unnamed.touch("name", word);
  // `bundle exec` and the like hand a lone word to a shell.
  if ((context.isGuess ? SEVERAL_WORDS : /\s/).test(word)) unnamed.script(word, { isGuess: true });
  let output = UNKNOWN;
  for (const name of namesOf(unnamed, word)) {
    const run = new Invocation(shell, name, args, cwd, context);
    if (!isKnown(name) && !context.isGuess) run.act(ACTION.opaque);
    invokeAs(run, bindings);
    // `./scripts/test` only shares its name with a known program.
    const isNamesake = PROGRAMS.has(name) && word.includes("/") && !SYSTEM_PROGRAM.test(word);
    if (isNamesake && name !== "grantbook" && !context.isGuess) {
      run.act(ACTION.run, run.resource);
      if (!/bin\/[^/]+$/.test(word)) guessCommands(run, bindings);
    }
    output = run.output;
  }
  return output;
}
