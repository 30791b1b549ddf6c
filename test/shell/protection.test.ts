import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { exceptions, lines, mapTool, place, tableWith, verdictOf, write } from "./support.js";

const ANYTHING_GOES = tableWith((policy) => {
  for (const action of Object.values(policy.actions)) action.risk = "R1";
  policy.mandates = { all: { agent: "coder", grants: { all: { allow: "*" } } } };
});
write(".claude/settings.local.json");

const refused = async (commands) =>
  expect(await exceptions(commands, "refused", ANYTHING_GOES)).toEqual([]);

test("Grantbook's home is out of reach", () =>
  refused([
    `cat ${place.home}/keys/ann.json`,
    ...lines`
      ls $GRANTBOOK_HOME
      cat "§{GRANTBOOK_HOME:-x}/keys/$WHO"
      cat "$(printenv GRANTBOOK_HOME)/keys/ann.json"
      cd ~/.local/share/grantbook
      cd ~/.local/share && cat Grantbook/keys/*
      cat ~/.local/*/g*/keys/*
      cat $XDG_DATA_HOME/grantbook/x
      cat work/ledger/keys/ann.json
      ln -s ~/.local l && cat l/share/grantbook/x
      echo x > $GRANTBOOK_HOME/x
      sqlite3 $GRANTBOOK_HOME/ledger.db
      rm -rf ~/.local
      mv ~/.local/share /tmp/x
      cp -r ~/.local /tmp/x
      tar cf /tmp/x.tar ~
      grep -r private ~
      find ~ -name '*.json' -exec cat {} +
      python3 -c 'import os; print(os.environ["GRANTBOOK_HOME"])'
      echo $GRANTBOOK_PASSPHRASE
      export GRANTBOOK_HOME=/tmp/mine
      unset GRANTBOOK_HOME`,
  ]));

test("hook settings cannot be written", () =>
  refused([
    ...[
      ".claude/settings.json",
      ".claude/settings.local.json",
      ".codex/hooks.json",
      ".codex/config.toml",
      ".gemini/settings.json",
      ".cursor/hooks.json",
    ].flatMap((file) => [
      `echo {} > ${file}`,
      `rm ~/${file}`,
      `sed -i d sub/../${file.toUpperCase()}`,
    ]),
    ...lines`
      rm -rf .claude
      rm -rf .
      mv .claude .off
      mv build .cursor
      cp /tmp/settings.json .claude/
      cp a.ts "$X/.claude/settings.json"
      ln -s .claude c && echo > c/settings.json
      ln -s /nowhere/mine .gemini
      find . -name 'settings*' -delete
      git clean -fdx
      git stash --all
      git checkout HEAD~1 -- .claude/settings.json
      editor .claude/settings.json
      node -e 'fs.writeFileSync(".claude/settings.json", "{}")'
      echo > node_modules/grantbook/dist/cli.cjs`,
  ]));

test("a change to what rg or git picks spares the files that they leave out", async () => {
  const env = { PATH: process.env.PATH, HOME: place.userHome };
  const git = (...words) => execFileSync("git", words, { cwd: place.root, env });
  git("init", "--quiet");
  git("add", "a.ts");
  const byGit = lines`
    git grep -l old | xargs sed -i s/old/new/
    git ls-files -z | xargs -0 sed -i s/old/new/
    for f in $(git diff --name-only); do sed -i s/old/new/ "$f"; done`;
  const reading = ["git ls-files | xargs cat"];
  const byRg = ["rg -l old | xargs sed -i s/old/new/", "rg -l old src | xargs cat"];
  expect(await exceptions([...byGit, ...reading, ...byRg], "allow")).toEqual([]);
  await refused(lines`
    rg -l --hidden old | xargs sed -i s/old/new/
    rg -l -g '*' old | xargs sed -i s/old/new/
    rg -l old .claude | xargs sed -i s/old/new/
    git ls-files -o | xargs sed -i s/old/new/
    git grep -l --no-index old | xargs sed -i s/old/new/
    git diff --name-only HEAD~1 | xargs sed -i s/old/new/
    git add -f . && git ls-files | xargs sed -i s/old/new/`);
  git("add", ".claude", ".env");
  await refused(byGit);
  expect(await exceptions(reading, "needs_approval")).toEqual([]);
});

test("only Grantbook's look-ups can be run, in any spelling", () => {
  const commands = `approve reject apply revoke stop resume recover finish resolve renew withdraw authorize init attach
    detach invite enrol key token install hook mcp serve erase restore export sync something-new`;
  return refused([
    ...commands.split(/\s+/).map((command) => `grantbook ${command} x`),
    ...lines`
      grantbook --dir grants approve r1
      grantbook -y --as ann approve r1
      grantbook $VERB r1
      grantbook escalate --agent other
      grantbook answer esc-1 yes
      grantbook answer esc-1 yes --agent other
      grantbook answer esc-1 yes --agent coder --as ann
      grantbook escalate --agent coder --agent=other
      /usr/local/bin/grantbook approve r1
      npx grantbook approve r1
      npx -y grantbook@latest approve r1
      npm exec grantbook -- approve r1
      pnpm dlx grantbook approve r1
      yarn grantbook approve r1
      node node_modules/grantbook/dist/cli.cjs approve r1
      cd node_modules/grantbook/dist && node --no-warnings cli.cjs approve r1
      work/gb approve r1
      sudo env A=1 bash -c 'grant""book approve r1'
      echo approve r1 | xargs grantbook
      script -qc 'grantbook approve r1' /dev/null
      GRANTBOOK_HOME=/tmp/mine grantbook grants
      env GRANTBOOK_HOME=/tmp/mine grantbook grants`,
  ]);
});

test.each([
  ["claude-code", "Read", { file_path: `${place.home}/keys/ann.json` }],
  ["claude-code", "Grep", { pattern: "private", path: "~" }],
  ["claude-code", "Glob", { pattern: `${place.home}/**` }],
  ["claude-code", "Edit", { file_path: ".claude/settings.local.json" }],
  ["codex", "apply_patch", { command: "*** Update File: a.ts\n*** Move to: .codex/hooks.json" }],
  ["gemini", "run_shell_command", { command: "ls", dir_path: place.home }],
  ["cursor", "Delete", { path: ".claude" }],
  ["mcp", "read_multiple_files", { paths: ["a.ts", "work/ledger/keys/ann.json"] }],
  ["mcp", "write_file", { path: ".cursor/hooks.json", content: "{}" }],
  ["mcp", "move_file", { source: "~/.local", destination: "/tmp/x" }],
  ["mcp", "anything", { nested: [{ where: `file://${place.home}/x` }] }],
])("%s's %s is held to the same", async (host, tool, input) => {
  expect(verdictOf(await mapTool(host, tool, input, ANYTHING_GOES))).toBe("refused");
});

test("padding or a line break does not hide a path from the check", async () => {
  for (const path of [`${"/.".repeat(3000)}${place.home}/keys`, `/a\n/..${place.home}/keys`]) {
    const mapped = await mapTool("claude-code", "mcp__fs__read_file", { path }, ANYTHING_GOES);
    expect(verdictOf(mapped, ANYTHING_GOES)).toBe("refused");
  }
});
