/** Programs that run other programs. */
import { ACTION } from "../tools/intent.js";
import { BELOW, UNKNOWN } from "../tools/paths.js";
import { refuseHome } from "../tools/protection.js";
import { byName, type Invocation, type Program } from "./invocation.js";
import { Options } from "./options.js";
import { assigned } from "./state.js";

interface Wrapper {
  /** Options that take a value. */
  readonly valued?: string;
  /** Operands that come before the command. */
  readonly skip?: number;
  /** Options whose value is the folder to run in, a script to run, or a file that is written. */
  readonly folder?: string;
  readonly script?: string;
  readonly writes?: string;
  /** It hands its operands to a shell, joined by spaces. */
  readonly joins?: boolean;
  /** What the wrapper itself amounts to. */
  readonly action?: string;
}

const RUNNER: Wrapper = {
  valued: "-p -w --package --workspace --filter --from --with --python --group --extra --env-file",
  folder: "-C --dir --cwd --prefix --directory",
  script: "-c --call",
};

const WRAPPERS: Readonly<Record<string, Wrapper>> = {
  "nohup setsid noglob busybox unbuffer chronic caffeinate cross-env shx corepack": {},
  exec: { valued: "-a" },
  "nice ionice": { valued: "-n -c --adjustment" },
  stdbuf: { valued: "-i -o -e" },
  time: { valued: "-f --format", writes: "-o --output" },
  "timeout gtimeout": { valued: "-s -k --signal --kill-after", skip: 1 },
  "taskset chrt": { skip: 1 },
  flock: { valued: "-w -E --timeout", skip: 1 },
  env: { valued: "-u --unset", folder: "-C --chdir", script: "-S --split-string" },
  watch: { valued: "-n --interval", joins: true },
  "sudo doas pkexec": {
    valued: "-u -g -h -p -C -U --user --group",
    folder: "-D --chdir",
    action: ACTION.system,
  },
  "npx pnpx bunx uvx": RUNNER,
};

/** Subcommands that run a program of the project's environment. */
const RUNNING = byName({
  npm: "exec x",
  "pnpm yarn": "exec dlx",
  bun: "x",
  "uv poetry pipenv pdm hatch pipx": "run",
  bundle: "exec",
});

function unwrap(run: Invocation, wrapper: Wrapper, args = run.args): void {
  const { valued = "", folder = "", script = "", writes = "", skip = 0, joins, action } = wrapper;
  const options = new Options(args, `${valued} ${folder} ${script} ${writes}`, true);
  if (action !== undefined) run.act(action, run.name);
  if (options.values("-u --unset").some((name) => name.startsWith("GRANTBOOK_"))) refuseHome();
  for (const file of options.values(writes)) run.touch("edit", file);
  const { shell } = run;
  const before = shell.state;
  const rest = options.operands.slice(skip);
  let first = 0;
  const scripts = options.values(script);
  // Where a script is given, `a=…` may be the start of a whole command line.
  const takesVariables = !joins && scripts.length === 0;
  for (; takesVariables && /^(?:\w+=|--?$)/.test(rest[first] ?? ""); first++) {
    const [name = "", ...value] = (rest[first] as string).split("=");
    shell.state = assigned(shell.state, name, [value.join("=")]);
  }
  const words = rest.slice(first);
  const cwd = options.values(folder).at(-1);
  for (const text of scripts) run.script(`${text} "$@"`, { cwd, args: words });
  if (joins || words[0] === "-c") run.script(words.slice(joins ? 0 : 1).join(" "), { cwd });
  else if (scripts.length === 0) run.output = run.command(words, { cwd });
  shell.state = before;
}

/** Follows `npm exec`, `uv run`, `python -m` and the like. False if this is none of them. */
export function followRunner(run: Invocation): boolean {
  if (run.name === "python") {
    const at = run.args.findIndex((word) => !/^-[a-ln-zA-Z]$/.test(word) || word === "-c");
    if (run.args[at] === "-m") run.command(run.args.slice(at + 1));
    return run.args[at] === "-m";
  }
  const subcommands = RUNNING.get(run.name)?.split(" ");
  if (subcommands === undefined) return false;
  const { operands } = new Options(run.args, `${RUNNER.valued} ${RUNNER.folder}`, true);
  if (!subcommands.includes(operands[0] ?? "")) return false;
  unwrap(run, RUNNER, [...run.args.slice(0, -operands.length), ...operands.slice(1)]);
  return true;
}

function xargs(run: Invocation): void {
  const args = run.args.map((word) => (word === "-i" || word === "--replace" ? "-I{}" : word));
  const options = new Options(
    args,
    "-I -J -n -P -L -s -d -E -a --max-args --max-procs --delimiter --arg-file",
    true,
  );
  const files = options.values("-a --arg-file");
  for (const file of files) run.touch("read", file);
  const { input } = run.context;
  const isPlain =
    files.length === 0 &&
    !/["'\\]/.test(input) &&
    (input.includes(BELOW) || !options.has("-d --delimiter"));
  const [mark] = options.values("-I -J --replace");
  const items = isPlain ? input.split(mark ? "\n" : /\s+/).filter(Boolean) : [UNKNOWN];
  const words = options.operands.length > 0 ? options.operands : ["echo"];
  const nested = { input: UNKNOWN };
  if (!mark) run.command([...words, ...items], nested);
  else
    for (const item of items)
      run.command(
        words.map((word) => word.replaceAll(mark, () => item.trim())),
        nested,
      );
}

const FROM_INPUT = /^(?:-|\/dev\/stdin|\/dev\/fd\/0)$/;

function runFile(run: Invocation, [file = "-", ...args]: readonly string[]): void {
  const { input, isGuess } = run.context;
  if (FROM_INPUT.test(file)) {
    if (!isGuess || input !== UNKNOWN) run.script(input, { input: UNKNOWN, args });
  } else if (file.startsWith("/dev/fd/")) run.act(ACTION.opaque);
  else {
    run.touch("read", file, { counts: "if_prohibited" });
    run.command([file.includes("/") ? file : `./${file}`, ...args]);
  }
}

function shell(run: Invocation): void {
  const args = run.args.map((word) => word.replace(/^\+(?=[a-z]+$)/i, "-"));
  const options = new Options(args, "-o -O --rcfile --init-file", true);
  const [script = "", , ...rest] = options.operands;
  if (options.has("--version --help") || (options.has("-n") && run.args.includes("-n")))
    run.act(ACTION.run, run.name);
  else if (options.has("-c --command")) run.output = run.script(script, { args: rest });
  else runFile(run, options.has("-s") ? ["-", ...options.operands] : options.operands);
}

export const WRAPPER_PROGRAMS: Readonly<Record<string, Program>> = {
  ...Object.fromEntries(
    Object.entries(WRAPPERS).map(([names, wrapper]) => [
      names,
      (run: Invocation) => unwrap(run, wrapper),
    ]),
  ),
  "command builtin"(run) {
    const options = new Options(run.args, "", true);
    // These run in the shell itself, so a `cd` behind them lasts.
    run.output = run.shell.command(
      options.has("-v -V") ? ["which", ...options.operands] : options.operands,
      run.context,
    );
  },
  su(run) {
    run.act(ACTION.system, run.name);
    for (const text of new Options(run.args, "-c --command").values("-c --command"))
      run.script(text);
  },
  xargs,
  "sh bash zsh dash ksh ash fish": shell,
  "source ."(run) {
    if (run.args.length > 0) runFile(run, run.args);
  },
};
