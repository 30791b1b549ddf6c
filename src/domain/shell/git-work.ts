/** What git's subcommands do to files, branches and remotes, beyond the action that each is. */
import { ACTION } from "../tools/intent.js";
import { isKnown, UNKNOWN } from "../tools/paths.js";
import { holdsSettings, refuseSettings } from "../tools/protection.js";
import { applyDiffs, move, remove } from "./files.js";
import { byName, type Invocation } from "./invocation.js";
import type { Options } from "./options.js";
import { repositoryAt } from "./repository.js";

export const repositoryOf = (run: Invocation) => repositoryAt(run.shell.world, run.cwd);
export const branchOf = (run: Invocation) => run.shell.made.branch ?? repositoryOf(run).branch;

/** Any other word could switch it off again, take it as a value, or name a program to run. */
const isDryPush = ({ args }: Invocation): boolean =>
  args.some((word) => word === "--dry-run" || word === "-n") &&
  args.every(
    (word) =>
      isKnown(word) &&
      /^(?:[^-]|-[nfuvq]$|--(?:dry-run|force|force-with-lease|set-upstream|tags|all|verbose|porcelain)$)/.test(
        word,
      ),
  );

export function push(run: Invocation, options: Options, settings: readonly string[]): void {
  if (isDryPush(run)) {
    run.act(ACTION.pull);
    return;
  }
  const { setting } = repositoryOf(run);
  const branch = branchOf(run);
  const usual =
    setting(`branch.${branch}.pushRemote`) ??
    setting("remote.pushDefault") ??
    setting(`branch.${branch}.remote`);
  const [remote = options.values("--repo")[0] ?? usual ?? "origin", ...given] = options.operands;
  const upstream = setting(`branch.${branch}.merge`);
  const isSteered =
    options.has("--all --branches --mirror") ||
    settings.some((each) => /^(?:push|remote|branch)\./i.test(each));
  const implied = options.has("--tags")
    ? ["refs/tags"]
    : [setting(`remote.${remote}.push`) ?? branch, ...(upstream ? [upstream] : [])];
  const forcesAll = options.has("-f -d --force --force-with-lease --delete --mirror --prune");
  for (const refspec of given.length > 0 ? given : isSteered ? [UNKNOWN] : implied) {
    const target = (refspec.split(":").at(-1) as string).replace(/^\+?(?:(?:refs\/)?heads\/)?/, "");
    const name = /^(?:HEAD|@)$/.test(target) ? branch : /^$|\*/.test(target) ? UNKNOWN : target;
    const resource = `${remote}/${name}`;
    run.act(ACTION.push, resource);
    if (forcesAll || /^[+:]./.test(refspec)) run.act(ACTION.forcePush, resource);
  }
  if (options.operands.some((word) => word.startsWith(UNKNOWN))) run.mayAct(ACTION.forcePush);
}

function discard(run: Invocation, paths: readonly string[]): void {
  run.act(ACTION.destroy);
  for (const word of paths) run.touch("edit", word);
}

function checkout(run: Invocation, options: Options, subcommand: string): void {
  const { operands, separated } = options;
  const [created] = options.values("-b -B -c -C --orphan");
  const [first = ""] = operands;
  const isPath =
    first === "." ||
    /^:|\*/.test(first) ||
    (run.kindOf(first) !== undefined && !repositoryOf(run).hasBranch(first));
  const paths = separated.length > 0 ? separated : operands.slice(isPath && first !== "" ? 0 : 1);
  if (subcommand === "switch" || created !== undefined || paths.length === 0) {
    run.shell.made.branch =
      created ?? (/^-?$/.test(first) || options.has("-t --track") ? UNKNOWN : first);
  } else if (options.has("--ours --theirs")) for (const word of paths) run.touch("edit", word);
  else discard(run, paths);
}

/** A setting can name a program that git will run later. */
export function configure(run: Invocation, key: string, value: string): void {
  const isAlias = /^alias\./i.test(key) && !value.startsWith("!");
  if (isAlias || /^alias\.|pager|editor|command|fsmonitor|external|helper|textconv/i.test(key)) {
    run.script(isAlias ? `git ${value}` : value.replace(/^!/, ""), { isGuess: true });
  }
}

/** Moving a remote or the hooks is held to the same rule as editing the file. */
const editConfig = (run: Invocation) => run.touch("edit", `${repositoryOf(run).top}/.git/config`);

function removeUntracked(run: Invocation, paths: readonly string[], takesIgnored: boolean): void {
  const { world } = run.shell;
  for (const word of paths) run.touch("delete", word, { depth: "all" });
  // Installed hook settings are ignored files.
  if (takesIgnored && paths.length === 0 && holdsSettings(world, world.disk.real(run.cwd)))
    refuseSettings();
}

export const PARTICULARS = byName<(run: Invocation, options: Options, subcommand: string) => void>({
  "checkout switch": checkout,
  restore(run, options) {
    if (!options.has("-S --staged") || options.has("-W --worktree")) discard(run, options.operands);
  },
  clean(run, options) {
    if (options.has("-n --dry-run") && !options.has("--no-dry-run")) return;
    run.act(ACTION.destroy);
    removeUntracked(
      run,
      options.operands.filter((word) => word !== "."),
      options.has("-x -X"),
    );
  },
  stash: (run, options) => removeUntracked(run, [], options.has("-a --all")),
  "prune filter-branch filter-repo": (run) => run.act(ACTION.destroy),
  branch(run, options) {
    if (options.has("-d --delete") && options.has("-f --force")) run.act(ACTION.destroy);
    if (options.has("-m -M --move")) run.shell.made.branch = UNKNOWN;
  },
  worktree(run, options) {
    const [verb, folder = ""] = options.operands;
    if (verb === "remove" && options.has("-f --force")) run.act(ACTION.destroy);
    if (verb === "add") run.touch("edit", folder);
  },
  rm(run, options) {
    if (!options.has("--cached")) remove(run);
  },
  mv: (run) => move(run),
  "apply am"(run, options) {
    if (options.has("--check --stat --abort --continue") && !options.has("--apply")) return;
    applyDiffs(run, options.operands, Number(options.values("-p")[0] ?? 1));
  },
  clone: (run, { operands }) => run.touch("edit", operands[1] ?? ""),
  init: (run, { operands }) => run.touch("edit", operands[0] ?? ""),
  config(run, options) {
    const [key = "", value = ""] = options.operands.slice(options.operands[0] === "set" ? 1 : 0);
    if (options.has("--global --system"))
      run.touch("edit", `${run.shell.world.userHome}/.gitconfig`);
    for (const file of options.values("-f --file")) run.touch("edit", file);
    if (/^(?:push|remote|branch)\./i.test(key)) run.shell.made.branch = UNKNOWN;
    if (/^core\.hookspath$|^(?:remote|url)\..*(?:url|insteadof)$/i.test(key)) editConfig(run);
    configure(run, key, value);
  },
  remote(run, { operands }) {
    if (operands[0] === "set-url") editConfig(run);
  },
  rebase(run, options) {
    for (const text of options.values("-x --exec")) run.script(text);
  },
  bisect(run) {
    if (run.args[0] === "run") run.command(run.args.slice(1));
  },
  submodule(run) {
    const words = run.args.filter((word) => !/^--(?:quiet|recursive)$/.test(word));
    if (words[0] === "foreach") run.script(words.slice(1).join(" "));
  },
  "subtree lfs"(run, { operands }) {
    if (operands.includes("push")) run.act(ACTION.push);
  },
});
