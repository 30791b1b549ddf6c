import { readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { judge } from "../../src/domain/gate/gate.js";
import { tableOf } from "../../src/domain/gate/table.js";
import { orThrow } from "../../src/domain/refusal.js";
import { authorityOf } from "../../src/domain/state/authority.js";
import { importClaudeSettings } from "../../src/services/drift/import-settings.js";
import { parsePolicy } from "../../src/services/policy/policy-file.js";
import { unwrap } from "../../src/services/result.js";
import { toolEffects } from "../../src/services/tool-effects.js";
import { folderWith } from "./support.js";

const folderFor = (permissions) => folderWith({ ".claude/settings.json": { permissions } });

async function imported(permissions) {
  const { dir, home } = folderFor(permissions);
  const result = await unwrap(importClaudeSettings({ dir, owner: "ana" }));
  const table = tableOf(authorityOf(orThrow(parsePolicy(result.policy, "grantbook.yaml"))));
  const place = {
    table,
    agent: "coder",
    root: dir,
    cwd: dir,
    home,
    userHome: join(home, "../user"),
  };
  const call = async (tool, input) => {
    const { effects } = await toolEffects({ ...place, host: "claude-code", tool, input });
    const verdicts = effects.map(
      (each) => judge(table, { agent: "coder" }, each, { now: Date.now }).verdict,
    );
    return (
      ["block", "needs_approval"].find((each) => verdicts.includes(each)) ?? verdicts[0] ?? "allow"
    );
  };
  return { ...result, call, run: (command) => call("Bash", { command }) };
}

test("the gate answers as the rules did", async () => {
  const { call, run } = await imported({
    allow: [
      "Bash(npm run lint:*)",
      "Bash(npm test:*)",
      "Bash(git commit:*)",
      "Bash(npx eslint:*)",
      "Bash(git push origin feature/*)",
      "Edit(src/**)",
      "WebFetch(domain:docs.example)",
      "mcp__docs",
    ],
    ask: ["Edit(src/auth/**)", "mcp__docs__publish"],
    deny: [
      "Read(.env)",
      "Bash(terraform:*)",
      "Bash(git push --force:*)",
      "WebFetch(domain:bad.example)",
      "WebSearch",
    ],
  });
  const commands = {
    allow: [
      "npm run lint",
      "npm test",
      "git commit -m a",
      "npx eslint .",
      "git push origin feature/a",
      "git log",
    ],
    needs_approval: [
      "npm run build",
      "pytest",
      "git merge a",
      "git push origin main",
      "rm src/a.ts",
      "curl https://docs.example/",
    ],
    block: ["cat app/.env", "terraform plan", "git push -f origin feature/a"],
  };
  for (const [verdict, lines] of Object.entries(commands))
    for (const line of lines) expect([line, await run(line)]).toEqual([line, verdict]);
  for (const [tool, input, verdict] of [
    ["Edit", { file_path: "src/a.ts" }, "allow"],
    ["Edit", { file_path: "src/auth/a.ts" }, "needs_approval"],
    ["Write", { file_path: "a.ts" }, "needs_approval"],
    ["Read", { file_path: "/etc/hosts" }, "needs_approval"],
    ["WebFetch", { url: "https://docs.example/a" }, "allow"],
    ["WebFetch", { url: "https://other.example/" }, "needs_approval"],
    ["WebFetch", { url: "http://bad.example:81/a" }, "block"],
    ["WebSearch", { query: "a" }, "block"],
    ["mcp__docs__search", {}, "allow"],
    ["mcp__docs__publish", {}, "needs_approval"],
    ["mcp__other__search", {}, "needs_approval"],
  ])
    expect([tool, input, await call(tool, input)]).toEqual([tool, input, verdict]);
});

test("what is lost, wider or stricter is said, in the file too", async () => {
  const { notCarried, wider, stricter, policy } = await imported({
    allow: ["Bash(make)", "Bash(npm publish:*)"],
    deny: ["Bash(git * main)", "Write(dist/**)", "Agent(a\nnever: [])"],
  });
  expect(notCarried.join()).toMatch(/git \* main.*Agent\(a.*Write\(dist/s);
  expect(wider.join()).toMatch(
    /Nothing stands in for Bash\(git \* main\).*Bash\(make\) allowed one exact/s,
  );
  expect(stricter.join()).toContain("`npm publish`");
  expect(policy).toContain("# Wider than the settings:");
});

test("any mix of rules gives a valid policy that refuses the commands that were denied", async () => {
  const commands = [
    "git push",
    "git",
    "npm install",
    "rm -rf",
    "curl",
    "docker",
    "make",
    "git commit",
  ];
  const rules = fc.subarray(
    [
      ...commands.map((each) => `Bash(${each}:*)`),
      ..."Bash Read Edit Write WebFetch Skill * mcp__a mcp__*__b Read(~/a/**) Edit(//tmp/) Edit(*.md) Read(a?) Read(./) WebFetch(domain:*.a.example)".split(
        " ",
      ),
    ],
    { maxLength: 6 },
  );
  const defaultMode = fc.constantFrom("default", "acceptEdits", "dontAsk", "bypassPermissions");
  await fc.assert(
    fc.asyncProperty(
      fc.record({ allow: rules, ask: rules, deny: rules, defaultMode }),
      async (permissions) => {
        const { run } = await imported(permissions);
        for (const command of commands.filter((each) =>
          permissions.deny.includes(`Bash(${each}:*)`),
        ))
          expect(await run(`${command} origin topic`)).toBe("block");
      },
    ),
    { seed: 7, numRuns: 25 },
  );
}, 60_000);

test("a dangling link to a policy is kept, and its file is made", async () => {
  const { cli, dir } = folderFor({ allow: ["Edit"] });
  symlinkSync("shared/policy.yml", join(dir, "grantbook.yaml"));
  expect((await cli("import", "claude-settings", "--owner", "ana", "--write")).exit).toBe(0);
  expect(readlinkSync(join(dir, "grantbook.yaml"))).toBe("shared/policy.yml");
  expect(readFileSync(join(dir, "shared/policy.yml"), "utf8")).toContain("mandates:");
});

test("a link to anything but YAML is not written through", async () => {
  const { cli, dir } = folderFor({ allow: ["Edit"] });
  writeFileSync(join(dir, "run.sh"), "ls\n");
  symlinkSync("run.sh", join(dir, "grantbook.yaml"));
  const { exit, stderr } = await cli("import", "claude-settings", "--owner", "ana", "--force");
  expect([exit, readFileSync(join(dir, "run.sh"), "utf8")]).toEqual([2, "ls\n"]);
  expect(stderr).toContain("not a YAML file");
});

test("it prints unless told to write, and replaces a policy only by force", async () => {
  const { cli, dir } = folderFor({ allow: ["Edit"] });
  const words = ["import", "claude-settings", "--owner", "ana"];
  const { stdout } = await cli(...words);
  expect((await cli(...words, "--write")).exit).toBe(0);
  expect(readFileSync(join(dir, "grantbook.yaml"), "utf8")).toBe(stdout);
  expect((await cli(...words, "--write")).exit).toBe(2);
  expect((await cli(...words, "--write", "--force")).exit).toBe(0);
  await cli("init", "--owner", "ana", "--no-passphrase");
  expect((await cli("apply", "--yes")).exit).toBe(0);
  expect((await cli("check", "coder", "files.edit", "a.ts")).exit).toBe(0);
  expect((await cli("drift")).exit).toBe(0);
});
