/** Programs that read and change files. */
import { ACTION, type Touch } from "../tools/intent.js";
import { type Change, codexChanges, diffChanges } from "../tools/patches.js";
import { BELOW, baseName, isKnown, joined, normal, parentOf, UNKNOWN } from "../tools/paths.js";
import type { Invocation, Program } from "./invocation.js";
import { Options } from "./options.js";

interface Usage {
  /** Options that take a value. */
  readonly valued?: string;
  /** Options whose value is a file that is written. */
  readonly writes?: string;
  /** Options that take it into folders. */
  readonly recursive?: string;
  /** Leading operands that are not files. */
  readonly skip?: number;
}

const simple =
  (kind: Touch["kind"], { valued = "", writes = "", recursive, skip = 0 }: Usage = {}): Program =>
  (run) => {
    const options = new Options(run.args, `${valued} ${writes}`);
    const depth = options.has(recursive) ? "all" : undefined;
    // `chmod -x file` has its mode among the options.
    const files = options.operands.slice(Math.min(skip, options.operands.length - 1));
    for (const word of files) run.touch(kind, word, { depth });
    for (const word of options.values(writes)) run.touch("edit", word);
  };

/** It prints some of the lines that it is given, so a list of files stays one. */
const filter =
  (usage: Usage): Program =>
  (run) => {
    simple("read", usage)(run);
    const { operands } = new Options(run.args, usage.valued);
    const { input } = run.context;
    if (operands.length === 0 && input.includes(BELOW)) run.output = input;
  };

const isRemote = (word: string) => /^[^/]+:/.test(word);

/** Where each source ends up. `dir/.` stands for what is in the folder, as `dir/` does for rsync. */
function placements(run: Invocation, options: Options): [source: string, target: string][] {
  const [folder] = run.name === "rsync" ? [] : options.values("-t --target-directory");
  const { operands } = options;
  const isAlone = run.name === "ln" && operands.length === 1;
  const target = folder ?? (isAlone ? "." : operands.at(-1)) ?? "";
  const sources = folder !== undefined || isAlone ? operands : operands.slice(0, -1);
  const isFolder = sources.length > 1 || target.endsWith("/") || run.kindOf(target) === "folder";
  return sources.flatMap((source): [string, string][] => {
    const isContent = /(?:^|\/)\.$/.test(source) || (run.name === "rsync" && source.endsWith("/"));
    const entries = isContent ? run.shell.world.disk.list(run.path(source)) : [];
    if (entries.length > 0)
      return entries.map(({ name }) => [joined(source, name), joined(target, name)]);
    const goesInside =
      (folder !== undefined || isFolder) && !options.has("-T --no-target-directory");
    return [[source, goesInside ? joined(target, baseName(source)) : target]];
  });
}

export const transfer =
  (valued: string, moves = false): Program =>
  (run) => {
    const options = new Options(run.args, valued);
    const reachesOut = run.name === "rsync" || run.name === "scp";
    for (const [source, target] of placements(run, options)) {
      const [isFetched, isSent] = [source, target].map((word) => reachesOut && isRemote(word));
      const depth = run.kindOf(source) === "file" ? undefined : "all";
      if (isFetched || isSent) run.act(ACTION.send);
      // A secret within a copied folder keeps its name, and is still one.
      if (!isFetched) run.touch(isSent ? "read" : "search", source, { depth });
      if (moves || options.has("--remove-source-files")) run.touch("delete", source, { depth });
      if (!isSent) run.touch("edit", target, { depth });
      if (depth && !isSent) run.shell.made.folders.add(normal(run.path(target)));
    }
    const target = options.operands.at(-1) ?? "";
    const prunes = reachesOut && run.args.some((word) => word.startsWith("--del"));
    if (prunes && !isRemote(target)) run.touch("delete", target, { depth: "all" });
  };

function link(run: Invocation): void {
  const options = new Options(run.args, "-t --target-directory -S");
  const isSymbolic = options.has("-s --symbolic");
  for (const [source, target] of placements(run, options)) {
    const path = normal(run.path(target));
    const isFromLink = isSymbolic && !options.has("-r --relative");
    const origin = isFromLink ? joined(parentOf(path), source) : run.path(source);
    run.touch("edit", target, { depth: run.kindOf(origin) === "file" ? undefined : "all" });
    // A hard link is the file itself, under a name that no rule knows.
    for (const kind of isSymbolic ? (["name"] as const) : (["read", "edit"] as const))
      run.touch(kind, origin);
    run.shell.made.links.set(path, origin);
  }
}

function tar(run: Invocation): void {
  const args = run.args.map((word, at) => (at === 0 && /^[a-z]+$/i.test(word) ? `-${word}` : word));
  const options = new Options(args, "-f --file -C --directory --exclude -I --strip-components");
  const packs = options.has("-c -r -u --create --append --update");
  for (const archive of options.values("-f --file")) run.touch(packs ? "edit" : "read", archive);
  for (const text of options.values("-I --to-command --use-compress-program")) run.script(text);
  const folder = options.values("-C --directory").at(-1) ?? ".";
  if (options.has("-x --extract --get")) {
    for (const word of [".", ...options.operands]) run.touch("edit", joined(folder, word));
  }
  for (const word of packs ? options.operands : []) {
    run.touch("read", joined(folder, word), { depth: "all" });
    if (options.has("--remove-files")) run.touch("delete", joined(folder, word), { depth: "all" });
  }
}

function applyChanges(run: Invocation, changes: readonly Change[]): void {
  for (const { kind, path } of changes) run.touch(kind, path);
  if (changes.length === 0) run.touch("edit", ".");
}

/** Applies the diffs in these files, or the one on standard input. */
export function applyDiffs(run: Invocation, files: readonly string[], strip: number): void {
  for (const file of files) run.touch("read", file);
  const texts = files.map((file) => run.shell.world.disk.read(run.path(file)) ?? "");
  const diff = files.length > 0 ? texts.join("\n") : run.context.input;
  applyChanges(run, diffChanges(diff, strip));
}

export const remove = simple("delete", { recursive: "-r -R --recursive" });
export const move = transfer("-t --target-directory -S --suffix", true);

export const FILE_PROGRAMS: Readonly<Record<string, Program>> = {
  "ls dir tree exa eza du df"(run) {
    const options = new Options(run.args, "-I -L -P --ignore --exclude");
    const folders = options.operands.length > 0 ? options.operands : ["."];
    for (const word of folders) run.touch("list", word);
    if (run.name !== "ls" || options.has("-l")) return;
    const names = folders.flatMap((word) =>
      run.kindOf(word) !== "folder" || options.has("-d")
        ? word
        : run.shell.world.disk
            .list(run.path(word))
            .map(({ name }) => name)
            .filter((name) => options.has("-a -A") || !name.startsWith(".")),
    );
    if (!options.has("-R")) run.output = names.join("\n");
  },
  "wc stat file cksum md5sum sha1sum sha256sum sha512sum shasum": simple("list", {
    valued: "--format --printf",
  }),
  cat(run) {
    simple("read")(run);
    if (run.args.length === 0) run.output = run.context.input;
  },
  "head tail": filter({ valued: "-n -c --lines --bytes" }),
  sort: filter({ valued: "-k -t -S -T", writes: "-o --output" }),
  "uniq xxd"(run) {
    const [source, target] = new Options(run.args, "-f -s -w -l -g").operands;
    if (source !== undefined) run.touch("read", source);
    if (target !== undefined) run.touch("edit", target);
    if (run.name === "uniq" && run.args.length === 0) filter({})(run);
  },
  "cut paste column": simple("read", { valued: "-d -f -c -b" }),
  "tac nl less more bat od hexdump strings rev fold fmt comm join cmp zcat": simple("read"),
  "base64 base32 iconv": simple("read", { valued: "-w -f -t", writes: "-o --output" }),
  diff: simple("read", { valued: "-U -C -x -I --exclude --label", recursive: "-r --recursive" }),
  "rm unlink": remove,
  "rmdir shred": simple("delete", { valued: "-n -s" }),
  "rimraf trash trash-put del-cli"(run) {
    for (const word of new Options(run.args).operands) run.touch("delete", word, { depth: "all" });
  },
  "touch truncate": simple("edit", { valued: "-d -t -r -s --date --size --reference" }),
  "tee sponge": simple("edit"),
  "chmod chown chgrp chattr": simple("edit", { skip: 1, recursive: "-R --recursive" }),
  mkdir(run) {
    for (const word of new Options(run.args, "-m --mode").operands) {
      if (run.kindOf(word) !== "folder") run.touch("edit", word);
      run.shell.made.folders.add(normal(run.path(word)));
    }
  },
  mktemp(run) {
    const options = new Options(run.args, "-p --suffix");
    const [template] = options.operands;
    const [given] = options.values("-p --tmpdir");
    const temporary = run.shell.state.variables.get("TMPDIR")?.[0] ?? UNKNOWN;
    const folder =
      given ?? (template === undefined || options.has("-t --tmpdir") ? temporary : ".");
    run.output = run.path(joined(folder, template ?? "tmp.XXXXXXXXXX"));
    run.touch("edit", run.output);
    if (options.has("-d --directory")) run.shell.made.folders.add(normal(run.output));
  },
  cp: transfer("-t --target-directory -S --suffix"),
  install: transfer("-t --target-directory -m -o -g --mode"),
  rsync: transfer("-e --rsh --exclude --include --filter -f"),
  scp: transfer("-i -P -o -F -J"),
  mv: move,
  ln: link,
  dd(run) {
    for (const word of run.args) {
      if (/^[io]f=/.test(word))
        run.touch(
          word[0] === "i" ? "read" : "edit",
          word.slice(3).replace(/^~/, run.shell.world.userHome),
        );
    }
  },
  "gzip gunzip bzip2 bunzip2 xz unxz"(run) {
    const options = new Options(run.args);
    simple("read", { recursive: "-r" })(run);
    if (!options.has("-c -l -t --stdout")) simple("edit", { recursive: "-r" })(run);
  },
  tar,
  zip(run) {
    const excluded = run.args.indexOf("-x");
    const [archive = "", ...files] = new Options(
      excluded < 0 ? run.args : run.args.slice(0, excluded),
    ).operands;
    run.touch("edit", archive);
    for (const word of files) run.touch("read", word, { depth: "all" });
  },
  unzip(run) {
    const options = new Options(run.args, "-d");
    run.touch("read", options.operands[0] ?? "");
    if (!options.has("-l -p -t")) run.touch("edit", options.values("-d")[0] ?? ".");
  },
  patch(run) {
    const options = new Options(run.args, "-p --strip -i --input -d --directory -o --output");
    run.cwd = run.path(options.values("-d --directory")[0] ?? ".");
    const [file = "", ...diffs] = options.operands;
    for (const word of [file, ...options.values("-o --output")]) run.touch("edit", word);
    applyDiffs(
      run,
      [...diffs, ...options.values("-i --input")],
      Number(options.values("-p --strip")[0] ?? 0),
    );
  },
  "apply_patch applypatch"(run) {
    const patch = run.args[0] ?? run.context.input;
    if (!isKnown(patch)) run.touch("edit", UNKNOWN);
    applyChanges(run, codexChanges(patch));
  },
};
