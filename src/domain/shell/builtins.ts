/** Commands that change the shell itself, or only print. */
import { ACTION } from "../tools/intent.js";
import { BELOW, baseName, isKnown, normal, parentOf, SOME, UNKNOWN } from "../tools/paths.js";
import { refuseHome, SECRET_VARIABLES } from "../tools/protection.js";
import type { Invocation, Program } from "./invocation.js";
import { Options } from "./options.js";
import { assigned, either } from "./state.js";

function assign({ shell }: Invocation, name: string, values: readonly string[]): void {
  shell.state = assigned(shell.state, name.replace(/\[.*/s, ""), values);
}

function moveTo(run: Invocation, word: string): void {
  const { shell } = run;
  const isSearched = shell.state.variables.has("CDPATH") && !/^[./]/.test(word);
  const isPlain = !isSearched && !word.includes(BELOW);
  const folder = isPlain ? normal(run.path(word)) : UNKNOWN;
  run.touch("name", word);
  assign(run, "OLDPWD", [run.cwd]);
  const ifFailed = run.kindOf(folder) === "folder" ? [] : [run.cwd];
  shell.state = { ...shell.state, folders: [folder], ifFailed };
}

const variable = ({ shell }: Invocation, name: string) => shell.state.variables.get(name);

function cd(run: Invocation): void {
  const options = new Options(run.args);
  const [word = variable(run, "HOME")?.[0] ?? UNKNOWN] = options.operands;
  if (word === "-") moveTo(run, variable(run, "OLDPWD")?.[0] ?? UNKNOWN);
  else
    moveTo(
      run,
      options.has("-P") && isKnown(word) ? run.shell.world.disk.real(run.path(word)) : word,
    );
}

function declare(run: Invocation): void {
  const options = new Options(run.args);
  // A reference lets one variable change another.
  if (options.has("-n") && run.name !== "export") run.act(ACTION.opaque);
  for (const word of options.operands) {
    const [, name, adds, value] = /^([^=+]+)(\+?)=(.*)$/s.exec(word) ?? [];
    if (name === undefined) continue;
    assign(run, name, [adds || options.has("-l -u -i") ? UNKNOWN : (value ?? "")]);
  }
}

function read(run: Invocation): void {
  const options = new Options(run.args, "-a -d -n -N -p -t -u");
  const names = [...options.operands, ...options.values("-a")];
  const line = run.context.input.trim();
  const isWhole = names.length === 1 && !options.has("-a -n -N -u");
  for (const name of names) assign(run, name, [isWhole && !/[\n\\]/.test(line) ? line : UNKNOWN]);
}

function printf(run: Invocation): void {
  const options = new Options(run.args, "-v", true);
  const [format = "", ...values] = options.operands;
  const text = format.replaceAll("\\n", "\n");
  if (!/[%\\]/.test(text)) run.output = text;
  else if (/^%s\s?$/.test(text)) run.output = values.map((each) => each + text.slice(2)).join("");
  for (const name of options.values("-v")) assign(run, name, [run.output]);
}

const printing =
  (print: (operands: readonly string[], run: Invocation) => string): Program =>
  (run) => {
    run.output = print(new Options(run.args).operands, run);
  };

const forgetting: Program = (run) => {
  for (const name of new Options(run.args).operands)
    assign(run, name.split(/[^\w]/, 1)[0] as string, [UNKNOWN]);
};

export const BUILTINS: Readonly<Record<string, Program>> = {
  cd,
  pushd(run) {
    assign(run, "DIRSTACK", [run.cwd, ...(variable(run, "DIRSTACK") ?? []).slice(0, 16)]);
    const [word = UNKNOWN] = run.args;
    moveTo(run, /^[+-]/.test(word) ? UNKNOWN : word);
  },
  popd(run) {
    const [folder = UNKNOWN, ...rest] = variable(run, "DIRSTACK") ?? [];
    assign(run, "DIRSTACK", rest);
    moveTo(run, run.args.length > 0 ? UNKNOWN : folder);
  },
  "export declare typeset local readonly": declare,
  read,
  "mapfile readarray"(run) {
    const options = new Options(run.args, "-C -c -d -n -O -s -u");
    for (const callback of options.values("-C"))
      run.shell.script(`${callback} ${UNKNOWN}`, run.context);
    for (const name of options.operands) assign(run, name, [UNKNOWN]);
  },
  "unset let getopts": forgetting,
  shift: (run) =>
    assign(run, "@", run.args.length > 0 ? [UNKNOWN] : (variable(run, "@")?.slice(1) ?? [UNKNOWN])),
  set(run) {
    const { operands } = new Options(
      run.args.filter((word) => word[0] !== "+"),
      "-o",
      true,
    );
    if (operands.length > 0 || run.args.includes("--")) assign(run, "@", operands);
  },
  "shopt setopt"(run) {
    if (run.args.some((word) => /dot/i.test(word))) assign(run, "GLOBIGNORE", [UNKNOWN]);
  },
  eval(run) {
    run.output = run.shell.script(
      run.args.filter((word, at) => at > 0 || word !== "--").join(" "),
      run.context,
    );
  },
  trap(run) {
    const [script = "-", ...signals] = new Options(run.args, "", true).operands;
    if (script === "-" || signals.length === 0) return;
    const { shell } = run;
    const before = shell.state;
    shell.script(script, run.context);
    shell.state = either(before, shell.state);
  },
  alias(run) {
    for (const word of run.args) {
      const [, name, text] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
      if (name !== undefined) run.shell.define(name, `${text} "$@"`);
    }
  },
  hash(run) {
    if (new Options(run.args).has("-p")) run.act(ACTION.opaque);
  },
  echo(run) {
    const first = run.args.findIndex((word) => !/^-[neE]+$/.test(word));
    const text = first < 0 ? "" : run.args.slice(first).join(" ");
    run.output = text.includes("\\") ? UNKNOWN : `${text}\n`;
  },
  printf,
  printenv: printing(([name = ""], run) =>
    SECRET_VARIABLES.includes(name) ? refuseHome() : (variable(run, name)?.[0] ?? UNKNOWN),
  ),
  pwd: printing((_, run) => run.cwd),
  "which type": printing(([name = ""]) => (name.includes("/") ? name : `/usr/bin/${name}`)),
  "realpath readlink": printing(([word = UNKNOWN, ...more], run) =>
    more.length > 0 ? UNKNOWN : run.path(word),
  ),
  dirname: printing(([word = UNKNOWN]) => {
    if (word.includes(BELOW)) return `${word.slice(0, word.indexOf(BELOW) + 1)}*`;
    return word.includes(UNKNOWN)
      ? UNKNOWN
      : word.includes("/")
        ? parentOf(word.replace(/\/$/, ""))
        : ".";
  }),
  basename: printing(([word = UNKNOWN, suffix = ""]) => {
    const name = baseName(word);
    if (!isKnown(name)) return name.includes(UNKNOWN) ? UNKNOWN : SOME;
    return suffix !== "" && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
  }),
  date: printing(
    (operands) =>
      operands
        .find((word) => word[0] === "+")
        ?.slice(1)
        .replace(/%./g, SOME) ?? SOME,
  ),
  "seq nproc whoami id uname hostname uuidgen": printing((_, run) =>
    run.name === "seq" && run.args.some((word) => /^-[a-z-]/.test(word)) ? UNKNOWN : SOME,
  ),
  [`: true false test [ sleep wait exit return break continue jobs umask ulimit unalias dirs tr yes
    expr clear tput man help whereis`]: () => undefined,
};
