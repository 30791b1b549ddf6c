/** git: reading history, local work, pushing, and the commands that lose work. */
import { ACTION } from "../tools/intent.js";
import { BELOW, isKnown, isWithin, joined, ONLY, SOME, UNKNOWN } from "../tools/paths.js";
import { branchOf, configure, PARTICULARS, push, repositoryOf } from "./git-work.js";
import { byName, Invocation } from "./invocation.js";
import { Options } from "./options.js";

const SUBCOMMANDS = byName<string>({
  [`status log diff show blame annotate grep shortlog describe reflog rev-parse rev-list ls-files ls-tree
    cat-file merge-base name-rev show-ref show-branch for-each-ref symbolic-ref check-ignore check-attr
    diff-tree diff-files diff-index range-diff cherry whatchanged count-objects fsck verify-commit
    verify-tag hash-object archive format-patch var version help`]: ACTION.history,
  [`add stage commit rm mv stash merge rebase cherry-pick revert apply am reset restore clean notes init
    config gc prune repack update-index read-tree write-tree commit-tree checkout-index filter-branch
    filter-repo rerere sparse-checkout bundle`]: ACTION.commit,
  "branch checkout switch tag worktree bisect update-ref remote": ACTION.branch,
  "fetch pull clone ls-remote submodule lfs subtree": ACTION.pull,
  "push send-pack": ACTION.push,
  credential: ACTION.secrets,
});

/** The options, or the first operands, with which a subcommand loses work. */
const DESTROYS = byName({
  reset: "--hard --merge",
  "checkout switch": "-f --force --discard-changes",
  "checkout-index": "-f --force",
  "read-tree": "--reset",
  branch: "-D",
  stash: "drop clear",
  reflog: "expire delete",
  "update-ref": "-d",
  gc: "--prune",
});

/** The options and first operands with which a subcommand only shows something. */
const ONLY_SHOWS = byName({
  branch: "-a -r -l -v --all --list --show-current --remotes --contains --merged",
  tag: "-l --list",
  "stash worktree remote": "list show get-url -v",
  config: "get list -l --get --get-all --get-regexp --list",
});

const VALUED = `-m -F -S -G -L -e -n --message --file --author --grep --format --pretty --date --since --until --output
  --exec --source --push-option --repo --onto`;
const OWN_VALUED = byName({
  "checkout switch": "-b -B -c -C --orphan",
  "push send-pack": "-o --push-option --repo --receive-pack --exec",
  clone: "-b -o -c --branch --depth --origin --filter",
  clean: "-e --exclude",
  "add branch stash tag rm": "-m --message",
  commit: "-m -F -C -c --message --file --author --date",
  rebase: "-x --exec --onto",
  restore: "-s --source",
  "apply am": "-p",
  "archive format-patch": "-o --output --format",
  worktree: "-b -B",
  config: "-f --file",
});

/** Commands that show or stage the content of the files that they name. */
function readsNamedFiles(run: Invocation, subcommand: string, options: Options): void {
  if (
    !/^(?:add|stage|show|diff|log|blame|annotate|grep|cat-file|archive|hash-object)$/.test(
      subcommand,
    )
  )
    return;
  const onlyLists =
    options.has("--stat --name-only --name-status") ||
    (subcommand === "log" && !options.has("-p --patch"));
  const isPatternFirst = subcommand === "grep" && !options.has("-e");
  for (const word of options.operands.slice(isPatternFirst ? 1 : 0)) {
    const path = word.slice(word.indexOf(":") + 1);
    if (!isKnown(path) && !options.has("--no-index")) continue;
    run.touch(onlyLists ? "list" : "read", path, { counts: "if_prohibited" });
  }
}

/** Other options, a revision or another repository could bring in files that are not tracked. */
const picksTracked = (run: Invocation, subcommand: string, { operands, separated }: Options) =>
  !run.shell.made.index &&
  repositoryOf(run).top === run.shell.world.root &&
  run.args.every(
    (word) => isKnown(word) && /^(?:[^-]|-[lzwEFIP]+$|--(?:name-only)?$)/.test(word),
  ) &&
  (subcommand === "ls-files" ||
    operands.length - separated.length === { diff: 0, grep: 1 }[subcommand]);

function printed(run: Invocation, subcommand: string, options: Options): string {
  if (subcommand === "rev-parse" && options.has("--show-toplevel")) return repositoryOf(run).top;
  if (options.has("--show-current") || run.args.join(" ") === "--abbrev-ref HEAD")
    return branchOf(run);
  if (
    subcommand === "ls-files" ||
    options.has("--name-only") ||
    (subcommand === "grep" && options.has("-l"))
  ) {
    const below = BELOW + (picksTracked(run, subcommand, options) ? ONLY.tracked : "");
    const globs = options.operands.filter((word) => /^\*[^/]*$/.test(word));
    const folders =
      subcommand === "ls-files"
        ? options.operands.filter((word) => run.kindOf(word) === "folder")
        : [];
    const picked = [
      ...globs.map((glob) => `./${below}${glob}`),
      ...folders.map((each) => joined(each, `${below}*`)),
    ];
    return picked.length > 0 && picked.length >= options.operands.length
      ? picked.join("\n")
      : `./${below}*`;
  }
  return /^(?:merge-base|rev-list|describe|rev-parse)$/.test(subcommand) &&
    !run.args.some((word) => /^-.*(?:dir|path)|^--hard/.test(word))
    ? SOME
    : UNKNOWN;
}

function follow(run: Invocation, subcommand: string, settings: readonly string[]): void {
  const options = new Options(run.args, OWN_VALUED.get(subcommand) ?? VALUED);
  const [first = ""] = options.operands;
  const isAmong = (list = "") =>
    options.has(list) || (first !== "" && list.split(" ").includes(first));
  const isBare = run.args.length === 0 && /^(?:branch|tag|remote)$/.test(subcommand);
  const isLookUp =
    subcommand === "config" && options.operands.length === 1 && !options.has("--unset");
  const destroys = isAmong(DESTROYS.get(subcommand));
  const shows =
    !destroys &&
    !options.has("-d -m -M --delete") &&
    (isBare || isLookUp || isAmong(ONLY_SHOWS.get(subcommand)));
  const action = shows ? ACTION.history : (SUBCOMMANDS.get(subcommand) as string);
  if (action === ACTION.push) push(run, options, settings);
  else run.act(action);
  if (destroys) run.act(ACTION.destroy);
  else if (/^(?:reset|checkout)$/.test(subcommand) && first.startsWith(UNKNOWN))
    run.mayAct(ACTION.destroy);
  if (!shows) PARTICULARS.get(subcommand)?.(run, options, subcommand);
  readsNamedFiles(run, subcommand, options);
  for (const file of options.values(action === ACTION.history ? "-o --output" : ""))
    run.touch("edit", file);
  const { world } = run.shell;
  const isElsewhere = !isKnown(run.cwd) || !isWithin(world.disk.real(run.cwd), world.root);
  const changesFiles = action !== ACTION.history && action !== ACTION.push;
  if (changesFiles) run.shell.made.index = true;
  if (isElsewhere)
    run.touch(changesFiles ? "edit" : "list", subcommand === "clone" ? "./clone" : ".");
  run.output = printed(run, subcommand, options);
}

const globalOptions = (args: readonly string[]) =>
  new Options(args, "-C -c --git-dir --work-tree --namespace --config-env", true);

/** Without the options that come before the subcommand. */
export const gitWords = (args: readonly string[]): string[] => globalOptions(args).operands;

export function git(outer: Invocation): void {
  const options = globalOptions(outer.args);
  const [subcommand = "help", ...args] = options.operands;
  const cwd = options.values("-C --work-tree").reduce(joined, outer.cwd);
  const run = new Invocation(outer.shell, "git", args, cwd, outer.context);
  run.isBound = outer.isBound;
  for (const folder of [".", ...options.values("--git-dir")]) run.touch("name", folder);
  const settings = options.values("-c");
  const pairs = settings.map((each) => /^([^=]*)=?(.*)$/s.exec(each)?.slice(1) ?? []);
  for (const [key = "", value = ""] of pairs) configure(run, key, value);
  if (SUBCOMMANDS.has(subcommand)) {
    follow(run, args[0] === "--help" ? "help" : subcommand, settings);
    outer.output = run.output;
    return;
  }
  const key = `alias.${subcommand}`;
  const alias = pairs.findLast(([name]) => name === key)?.[1] ?? repositoryOf(run).setting(key);
  if (alias === undefined && !run.context.isGuess) run.act(ACTION.opaque);
  if (alias !== undefined)
    run.script(`${alias.startsWith("!") ? alias.slice(1) : `git ${alias}`} "$@"`, { args });
}
