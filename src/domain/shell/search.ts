/** Programs that take a pattern or a small script, and then files. */
import { ACTION, type Touch } from "../tools/intent.js";
import { BELOW, baseName, joined, ONLY, UNKNOWN } from "../tools/paths.js";
import { findsSecrets } from "../tools/secret-paths.js";
import type { Invocation, Program } from "./invocation.js";
import { Options } from "./options.js";

/** A word that names no file may be a pattern, which must stay out of the chain. */
function touchOperand(
  run: Invocation,
  kind: Touch["kind"],
  word: string,
  details: Partial<Touch> = {},
) {
  const isThere = run.kindOf(word.split(BELOW, 1)[0] as string) !== undefined;
  run.touch(kind, word, isThere ? details : { ...details, counts: "unless_allowed" });
}

function scriptAndFiles(run: Invocation, options: Options, inline: string, fromFile: string) {
  for (const file of options.values(fromFile)) run.touch("read", file);
  const isGiven = options.has(`${inline} ${fromFile}`);
  const scripts = isGiven ? options.values(inline) : options.operands.slice(0, 1);
  return { scripts, files: options.operands.slice(isGiven ? 0 : 1) };
}

const below = (folder: string, names = "*") => joined(folder, BELOW + names);

function grep(run: Invocation): void {
  const isGrep = run.name.endsWith("grep");
  const options = new Options(
    run.args,
    `-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count --context
    ${isGrep ? "" : "-g -t -T -r -j -M --glob --iglob --type --type-not --replace --pre --sort --max-depth"}`,
  );
  const listsAll = run.args.includes("--files") && !isGrep;
  const { scripts, files } = listsAll
    ? { scripts: [], files: options.operands }
    : scriptAndFiles(run, options, "-e --regexp", "-f --file");
  const { input } = run.context;
  const recurses = isGrep
    ? options.has("-r -R -d --recursive --dereference-recursive")
    : !input.includes(BELOW);
  const listsFiles = listsAll || options.has("-l --files-with-matches");
  const onlyCounts = listsFiles || options.has("-c -q --count --quiet");
  const globs = options.values("--include -g --glob --iglob").filter((glob) => glob[0] !== "!");
  const filters =
    globs.length === 0 || globs.some((glob) => glob.includes("{"))
      ? [undefined]
      : globs.map(baseName);
  const depth = isGrep || options.has("-u -. --hidden --no-ignore") ? "all" : "visible";
  const isHunt = depth === "all" && (scripts.some(findsSecrets) || options.has("-v"));
  const kind = onlyCounts ? "list" : isHunt ? "read" : "search";
  const places = files.length === 0 && recurses ? ["."] : files;
  // A glob or a type can let a hidden file back in.
  const skipsHidden =
    run.name === "rg" &&
    depth === "visible" &&
    globs.length === 0 &&
    !options.has("-t --type --unrestricted");
  const printed = places.flatMap((word) => {
    const isFolder = recurses && run.kindOf(word) === "folder";
    if (!isFolder) touchOperand(run, kind, word);
    else for (const names of filters) run.touch(kind, word, { depth, names });
    return isFolder
      ? filters.map((names) => below(word, skipsHidden ? `${ONLY.visible}*` : names))
      : word;
  });
  for (const program of options.values("--pre")) run.command([program, ...printed]);
  if (listsFiles) run.output = printed.join("\n");
  else if (places.length === 0 && input.includes(BELOW) && !options.has("-o -c"))
    run.output = input;
}

function sed(run: Invocation): void {
  // BSD's `-i ''` has its suffix apart.
  const args = run.args
    .filter((word) => word !== "")
    .map((word) => word.replace(/^(-[nErsuz]*[iI])[^-].*/s, "$1"));
  const options = new Options(args, "-e -f -l --expression --file");
  const { scripts, files } = scriptAndFiles(run, options, "-e --expression", "-f --file");
  const edits = options.has("-i -I --in-place");
  for (const word of files) touchOperand(run, edits ? "edit" : "read", word);
  for (const script of scripts) {
    for (const [, letter, rest = ""] of script.matchAll(
      /(?:^|[;{}\n/\d$])[gp]{0,2} ?([wWre]) +([^\n]+)/g,
    )) {
      const isGuess = { counts: "unless_allowed" } as const;
      if (letter === "e") run.script(rest, { isGuess: true });
      else run.touch(letter === "r" ? "read" : "edit", rest, isGuess);
    }
  }
}

function awk(run: Invocation): void {
  const options = new Options(run.args, "-F -v -f -i -e --file --source");
  const { scripts, files } = scriptAndFiles(run, options, "-e --source", "-f --file");
  const kind = options.values("-i").includes("inplace") ? "edit" : "read";
  for (const word of files) if (!/^\w+=/.test(word)) touchOperand(run, kind, word);
  for (const script of scripts) {
    if (/\bsystem *\(|[^|]\| *(?:getline|"(?:ba|z)?sh)/.test(script)) run.act(ACTION.opaque);
    for (const [, arrow, file = ""] of script.matchAll(/([<>]) *"([^"\n]+)"/g)) {
      run.touch(arrow === "<" ? "read" : "edit", file, { counts: "unless_allowed" });
    }
  }
}

function jq(run: Invocation): void {
  const isValue = (at: number) =>
    [1, 2].some((back) => /^--arg(?:json)?$/.test(run.args[at - back] ?? ""));
  const options = new Options(
    run.args.filter((_, at) => !isValue(at)),
    "-f --from-file --indent -o",
  );
  const { files } = scriptAndFiles(run, options, "", "-f --from-file");
  const edits = run.name === "yq" && options.has("-i --inplace");
  for (const word of files) touchOperand(run, edits ? "edit" : "read", word);
}

const RUNS = /^-(?:exec|execdir|ok|okdir)$/;
const ACTS = /^-(?:exec|execdir|ok|okdir|delete|print0?)$/;

/** The names that a `find` expression picks: all, unless each of its alternatives tests the name. */
function namesPicked(expression: readonly string[]): string[] {
  const alternatives: string[][] = [[]];
  for (const word of expression) {
    if (word === "-o" || word === "-or" || word === ",") alternatives.push([]);
    else alternatives.at(-1)?.push(word);
  }
  const negates = (word = "") => word === "!" || word === "-not";
  if (expression.some((word, at) => negates(word) && expression[at + 1] === "(")) return ["*"];
  const names = alternatives.flatMap((words) => {
    const acts = words.findIndex((word) => ACTS.test(word));
    if (acts < 0 && words.at(-1) === "-prune" && alternatives.length > 1) return [];
    const tests = acts < 0 ? words : words.slice(0, acts);
    const at = tests.findIndex(
      (word, index) => /^-i?name$/.test(word) && !negates(tests[index - 1]),
    );
    return at < 0 ? "*" : (tests[at + 1] ?? "*");
  });
  return names.includes("*") || names.length === 0 ? ["*"] : names;
}

function runOnEach(run: Invocation, words: readonly string[], found: readonly string[]): void {
  for (const path of found) run.command(words.map((word) => word.replaceAll("{}", () => path)));
}

function find(run: Invocation): void {
  const args = run.args.filter((word) => !/^-[HLPEx]$/.test(word) || run.args.indexOf(word) > 1);
  const start = args.findIndex((word) => /^[-(!]/.test(word));
  const [given, expression] = start < 0 ? [args, []] : [args.slice(0, start), args.slice(start)];
  const roots = given.length > 0 ? given : ["."];
  const names = namesPicked(expression);
  run.shell.spend(roots.length * names.length);
  const found = roots.flatMap((root) =>
    run.kindOf(root) === "file" ? root : names.map((name) => below(root, name)),
  );
  for (const root of roots) run.touch("list", root);
  for (let at = 0; at < expression.length; at++) {
    const word = expression[at] as string;
    if (word === "-delete") for (const path of found) run.touch("delete", path);
    else if (/^-f(?:print[0f]?|ls)$/.test(word)) run.touch("edit", expression[++at] ?? "");
    else if (RUNS.test(word)) {
      const first = at + 1;
      const ends = () =>
        expression[at] === ";" || (expression[at] === "+" && expression[at - 1] === "{}");
      while (at < expression.length && !ends()) at++;
      const words = expression.slice(first, at);
      if (!word.endsWith("dir")) runOnEach(run, words, found);
      else
        for (const path of found)
          run.command(
            words.map((each) => each.replaceAll("{}", () => run.path(path))),
            { cwd: UNKNOWN },
          );
    }
  }
  if (!expression.some((word) => RUNS.test(word) || word === "-printf"))
    run.output = found.join("\n");
}

function fd(run: Invocation): void {
  const runs = run.args.findIndex((word) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(word));
  const options = new Options(
    runs < 0 ? run.args : run.args.slice(0, runs),
    "-e -t -d -E --extension --type --exclude",
  );
  const roots = options.operands.length > 1 ? options.operands.slice(1) : ["."];
  const names = options.values("-e --extension").map((extension) => `*.${extension}`);
  const found = roots.flatMap((root) =>
    (names.length > 0 ? names : ["*"]).map((name) => below(root, name)),
  );
  for (const root of roots) run.touch("list", root);
  if (runs < 0) run.output = found.join("\n");
  else {
    const words = run.args.slice(runs + 1);
    runOnEach(run, words.some((word) => word.includes("{}")) ? words : [...words, "{}"], found);
  }
}

export const SEARCH_PROGRAMS: Readonly<Record<string, Program>> = {
  "grep egrep fgrep zgrep rg ag ack": grep,
  "sed gsed": sed,
  "awk gawk mawk": awk,
  "jq yq": jq,
  find,
  "fd fdfind": fd,
};
