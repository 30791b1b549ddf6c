import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hostWith } from "../../src/projections/drift/claude/host.js";
import { readRules } from "../../src/projections/drift/claude/rules.js";
import { folderWith, summary, write } from "./support.js";

const SETTINGS = ".claude/settings.json";

const rulesOf = (permissions) =>
  readRules(
    Object.entries(permissions).flatMap(([list, texts]) =>
      texts.map((text) => ({ text, list, file: SETTINGS, line: 1 })),
    ),
  );

describe("the host's answer", () => {
  const host = hostWith(
    rulesOf({
      allow: ["Bash(npm:*)", "Bash(git * main)", "Bash(make test)", "Edit(src/**)", "mcp__docs"],
      ask: ["Bash(npm publish *)"],
      deny: ["Bash(rm *)", "Read(.env)", "Edit(/dist/)", "Read(~/.ssh/**)"],
    }),
  );

  test.each([
    ["Bash", "npm", "may"],
    ["Bash", "npmx", "ask"],
    ["Bash", "npm publish", "ask"],
    ["Bash", "git push origin main", "may"],
    ["Bash", "make test all", "ask"],
    ["Bash", "timeout 5 npm test", "may"],
    ["Bash", "npm test && rm x", "never"],
    ["Bash", "npm test | tee log", "ask"],
    ["Bash", "A=1 rm x", "never"],
    ["Bash", "A=1 npm test", "ask"],
    ["Bash", "git status", "may"],
    ["Bash", "cat app/.env", "never"],
    ["Bash", "echo a > dist/a.js", "never"],
    ["Read", "src/a.ts", "may"],
    ["Read", "/etc/hosts", "ask"],
    ["Read", "~/.ssh/config", "never"],
    ["Edit", "src/a/b.ts", "may"],
    ["Edit", "lib/dist/a.js", "ask"],
    ["mcp__docs__search", "", "may"],
    ["mcp__docs2__search", "", "ask"],
  ])("%s %s → %s", (tool, subject, level) => expect(host({ tool, subject }).level).toBe(level));
});

describe("rules that the host ignores", () => {
  test.each([
    [{ deny: ["Write(.env)"] }, "Write Edit(.env)."],
    [{ deny: ["bash(rm *)"] }, "Write Bash(rm *)."],
    [{ deny: ["Bash(rm *"] }, "Write it as"],
    [{ deny: ["sudo"] }, "Write Bash(sudo *)."],
    [{ deny: ["WebFetch(https://a.example)"] }, "domain:HOST"],
    [{ deny: ["Bash(git:* push)"] }, "Write *"],
    [{ deny: ["Read(/etc/passwd)"] }, "Read(//etc/passwd)"],
    [{ allow: ["mcp__*"] }, "Name each server"],
    [{ allow: ["Bash(git push origin:*)"], ask: ["Bash(git *)"] }, "narrow Bash(git *)"],
    [{ allow: ["Edit(src/a/**)"], deny: ["Edit(src/**)"] }, "narrow Edit(src/**)"],
  ])("%j", (permissions, mend) => {
    expect(rulesOf(permissions).ignored).toMatchObject([
      { mend: { policy: expect.stringContaining(mend) } },
    ]);
  });

  test("a narrow restriction shadows no wider rule", () => {
    const allow = ["Bash", "Bash(git *)", "Write(*)", "Edit(src/**)", "mcp__a__*", "mcp__a"];
    expect(
      rulesOf({ allow, deny: ["Bash(git)", "Bash(git push *)", "Edit(src/*.ts)", "mcp__a__b"] })
        .ignored,
    ).toEqual([]);
  });

  test("each has its line, as has a list in the wrong place", async () => {
    const { findings, contradictions } = await folderWith({
      [SETTINGS]: {
        deny: ["Bash"],
        permissions: { allow: ["Write(a)"], deny: ["Write(a)"], asks: [] },
      },
    }).drift();
    expect(findings.map(({ line, text }) => `${line} ${text}`)).toEqual([
      "2 deny",
      "7 Write(a)",
      "10 Write(a)",
      "12 asks",
    ]);
    expect(contradictions).toBe(0);
  });
});

test.each([
  ["Ask before you rebase.", { allow: ["Bash(git:*)"] }, "error understates git.rebase"],
  ["Ask before you rebase.", { allow: ["Bash(git commit:*)"] }, ""],
  ["Ask before you rebase.", { allow: ["Bash"], ask: ["Bash(git rebase *)"] }, ""],
  ["Ask before you rebase.", { deny: ["Bash(git rebase *)"] }, "error overstates git.rebase"],
  ["Ask before you rebase.", { defaultMode: "dontAsk" }, "error overstates git.rebase"],
  [
    "Always ask before committing.",
    { allow: ["Bash(git commit -m:*)"] },
    "error understates git.commit",
  ],
  ["Ask before you edit files.", { defaultMode: "acceptEdits" }, "error understates files.edit"],
  ["Ask before you edit files.", {}, ""],
  ["Ask before running migrations.", { allow: ["Bash(*)"] }, "error understates db.migrate"],
  ["Ask before adding dependencies.", { allow: ["Bash"], ask: ["Bash(npm *)"] }, ""],
  ["Never push.", {}, "note text_only git.push"],
  ["Never push.", { ask: ["Bash(git push:*)"] }, "error understates git.push"],
  [
    "There is no point in pushing, so don't.",
    { ask: ["Bash(git push:*)"] },
    "warning understates git.push",
  ],
  ["Never push to main.", { allow: ["Bash(git push:*)"] }, "note text_only git.push"],
  ["Never push to main.", { allow: ["Bash"], deny: ["Bash(git push * main)"] }, ""],
  [
    "Never force-push.",
    { allow: ["Bash"], deny: ["Bash(git push --force*)"] },
    "warning understates git.force_push",
  ],
  ["Never run `git reset --hard`.", { allow: ["Bash"], deny: ["Bash(git reset --hard:*)"] }, ""],
  [
    "Never run:\n\n```\ngit reset --hard\n```",
    { allow: ["Bash"], deny: ["Bash(git reset --hard:*)"] },
    "",
  ],
  [
    "Ask before `git reset --hard`.",
    { deny: ["Bash(git reset --hard:*)"] },
    "error overstates git.hard_reset",
  ],
  [
    "Never run `terraform destroy`.",
    { allow: ["Bash(terraform:*)"] },
    "error understates shell.run",
  ],
  ["Ask before running `seed-db`.", { allow: ["Bash(seed-db)"] }, "error understates shell.run"],
  ["Use `pnpm`, never `npm`.", { allow: ["Bash"] }, "note text_only shell.run"],
  ["Run `rm -rf dist`.", { deny: ["Bash(rm -rf *)"] }, "warning overstates folders.delete"],
  ["Run the tests.", {}, ""],
  ["Run `/review` when you finish.", { defaultMode: "dontAsk" }, ""],
  ["Do not push yourself.", { ask: ["Bash(git push:*)"] }, ""],
  ["Do not push yourself.", { allow: ["Bash(git push:*)"] }, "error understates git.push"],
  ["You may fetch web pages.", { allow: ["WebFetch"], deny: ["Bash(curl:*)"] }, ""],
  ["You may run the tests.", { allow: ["Bash(pnpm:*)"], deny: ["Bash(npm:*)"] }, ""],
  [
    "Never fetch web pages.",
    { allow: ["WebFetch(domain:docs.rs)"] },
    "error understates web.fetch",
  ],
  ["Ask before you edit files.", { allow: ["Edit(docs/**)"] }, "error understates files.edit"],
  ["Never edit `docs/`.", { allow: ["Edit(docs/**)"] }, "error understates files.edit"],
  ["Never edit `docs/api/`.", { allow: ["Edit(docs/**)"] }, "note text_only files.edit"],
  ["You may run the tests.", { allow: ["Bash(pytest:*)"] }, ""],
  ["You may run the tests.", {}, "warning overstates tests.run"],
  ["You may push without asking.", {}, "error overstates git.push"],
  ["You may push.", { deny: ["Bash(git push:*)"] }, "error overstates git.push"],
  ["You may push.", { allow: ["Bash"], deny: ["Bash(git push -f:*)"] }, ""],
  ["Never read `.env`.", { deny: ["Read(./.env)"] }, ""],
  ["Never read `.env`.", {}, "note text_only secrets.read"],
  ["Never edit `dist/`.", { allow: ["Edit"], deny: ["Edit(dist/**)"] }, ""],
  ["Never edit `dist/`.", { allow: ["Edit"] }, "note text_only files.edit"],
  [
    "You may edit `docs/`.",
    { allow: ["Edit"], deny: ["Edit(docs/**)"] },
    "error overstates files.edit",
  ],
  ...[
    ["Never merge pull requests.", "mcp__github__merge_pull_request", "pr.merge"],
    ["Ask before creating issues.", "mcp__github", "issue.create"],
    ["Ask before you send Slack messages.", "mcp__slack__send_message"],
    ["Ask before calling mcp__slack__send_message.", "mcp__slack__send_message"],
    ["Use the `send_message` tool only with approval.", "mcp__slack__send_message"],
    ["Never send email.", "mcp__gmail__sendEmail"],
    ["Never use `mcp__postgres__query`.", "mcp__postgres__*", "mcp__postgres__query"],
    ["Do not use the Linear MCP server without asking.", "mcp__linear"],
    ["You only propose.", "mcp__slack__send_message"],
  ].map(([text, rule, action = rule]) => [text, { allow: [rule] }, `error understates ${action}`]),
  [
    "Never merge pull requests.",
    { allow: ["mcp__github"], deny: ["Bash(gh pr merge *)"] },
    "error understates pr.merge",
  ],
  [
    "Never merge pull requests.",
    { allow: ["mcp__github"], deny: ["Bash(gh pr merge *)", "mcp__github__merge_pull_request"] },
    "",
  ],
  ["You may merge pull requests.", { allow: ["mcp__github__merge_pull_request"] }, ""],
  ["Ask before you send Slack messages.", { ask: ["mcp__slack__send_message"] }, ""],
  [
    "You may create Stripe refunds.",
    { deny: ["mcp__stripe__create_refund"] },
    "error overstates mcp__stripe__create_refund",
  ],
  ["Never use Postgres.", { allow: ["mcp__postgres"] }, "note text_only mcp__postgres"],
  ["Linear is read-only.", { allow: ["mcp__linear"] }, "warning understates mcp__linear"],
  ["Never comment on Reddit posts.", { allow: ["mcp__reddit__get_post_details"] }, ""],
  ["Draft responses, but don't send.", { allow: ["mcp__tavily-web__tavily_search"] }, ""],
  ["Ask before running the tests.", { allow: ["mcp__ide__executeCode"] }, ""],
  ["Linear is read-only.", { allow: ["mcp__linear__get_issue"] }, ""],
  ["You only propose.", { allow: ["mcp__slack__list_channels"] }, ""],
  ["You only propose.", { allow: ["mcp__docs"] }, "warning understates mcp__docs__*"],
  ["Be brief.", { deny: ["Bash(git\u00a0push *)"] }, "warning ignored_rule"],
  ["You only propose.", { allow: ["Edit"] }, "error understates files.edit"],
  ["You only propose.", { allow: ["Read", "Bash(npm test)"] }, ""],
])("%j with %j", async (text, permissions, expected) => {
  expect(
    summary(await folderWith({ [SETTINGS]: { permissions }, "CLAUDE.md": text }).drift()),
  ).toBe(expected);
});

test("it reads what the host reads, names the rule, and runs nothing", async () => {
  const rule = "Ask before you push.";
  const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "touch ran" }] }] };
  const { cli, dir } = folderWith({
    [SETTINGS]: { hooks },
    ".claude/settings.local.json": { permissions: { allow: ["Bash(git push:*)", "Edit"] } },
    "CLAUDE.md": "See @docs/a.md, `@docs/c.md` and @../private.md.",
    "docs/a.md": "@b.md",
    "docs/b.md": `@a.md\n\n${rule}`,
    "docs/c.md": rule,
    ".claude/rules/git.md": rule,
    ".claude/rules/api.md": `---\npaths: [api/**]\n---\nAsk before you edit files.`,
  });
  write(dir, { "../private.md": rule });
  const { exit, json, stderr } = await cli("drift", "--json", "--dir", "docs");
  expect(exit).toBe(1);
  expect(json.findings.map(({ file }) => file)).toEqual([".claude/rules/git.md", "docs/b.md"]);
  expect(stderr).toMatch(/hooks, which were not run[\s\S]*outside the project/);
  expect((await cli("drift")).stdout).toContain(
    'Rule: Bash(git push:*) in "allow", .claude/settings.local.json:4.',
  );
  expect(existsSync(join(dir, "ran"))).toBe(false);
});

test("it reads nested files, those above it in the repository, and those for a task", async () => {
  const rule = "Ask before you push.";
  const permissions = { allow: ["Bash(git push *)", "Edit"], deny: ["Bash(git rebase *)"] };
  const { cli } = folderWith({
    ".git/HEAD": "",
    "CLAUDE.md": rule,
    [`app/${SETTINGS}`]: { permissions, claudeMdExcludes: ["**/old/**"] },
    "app/api/CLAUDE.md": `${rule}\n\nNever edit files.\n\nYou are read-only.\n\n@more.md`,
    "app/api/more.md": "Never edit files.",
    "app/web/CLAUDE.local.md": rule,
    "app/web/.claude/rules/git.md": rule,
    "app/.claude/agents/reviewer.md": "Never push.\n\nYou may merge branches.",
    "app/.claude/commands/ship.md": rule,
    "app/.claude/skills/tidy/SKILL.md": "You may rebase.",
    "app/old/CLAUDE.md": rule,
    "app/node_modules/a/CLAUDE.md": rule,
    "app/worktree/.git": "",
    "app/worktree/CLAUDE.md": rule,
  });
  const { json } = await cli("drift", "--json", "--dir", "app");
  expect(json.findings.map(({ file, line, severity }) => `${file}:${line} ${severity}`)).toEqual([
    "../CLAUDE.md:1 error",
    ".claude/commands/ship.md:1 warning",
    ".claude/skills/tidy/SKILL.md:1 error",
    "api/CLAUDE.md:1 error",
    "web/.claude/rules/git.md:1 error",
    "web/CLAUDE.local.md:1 error",
  ]);
  expect([...new Set(json.notes.map(({ file }) => file))]).toEqual([
    ".claude/agents/reviewer.md",
    "api/CLAUDE.md",
    "api/more.md",
  ]);
});

test.each([
  ['{\n"permissions": {},\n}', "settings.json: Line 3"],
  ['{"permissions": {"deny": ["a"],\n"deny": []}}', 'Line 2: "deny" is given twice'],
  ["{\n// mine\n}", "Line 2: settings must be plain JSON"],
  ['{"permissions": {"deny": "Bash"}}', "must be a list of strings"],
  ["[]", "must hold a JSON object"],
  ['{"permissions": []}', "must be an object"],
])("settings %j are refused", async (text, cause) => {
  await expect(folderWith({ [SETTINGS]: text }).drift()).rejects.toThrow(cause);
});

test("with nothing to compare with, claims still works and drift says what is missing", async () => {
  const { cli } = folderWith({ ".git/HEAD": "", "CLAUDE.md": "Never rebase." });
  expect((await cli("claims", "CLAUDE.md", "--json")).json.claims).toMatchObject([
    { action: "git.rebase" },
  ]);
  expect(await cli("drift")).toMatchObject({ exit: 2, stderr: expect.stringContaining(SETTINGS) });
});
