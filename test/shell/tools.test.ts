import { expect, test } from "vitest";
import { boundAction } from "../../src/services/tool-effects.js";
import { openCompany } from "../support/company.js";
import {
  exceptions,
  mapCommand,
  mapTool,
  named,
  place,
  policyWith,
  tableWith,
  verdictOf,
} from "./support.js";

const PATCH = `*** Begin Patch
*** Add File: new.ts
+*** Delete File: only-text.ts
*** Update File: a.ts
*** Move to: src/a.ts
  *** Delete File: b.ts\r
*** End Patch`;

test.each([
  ["claude-code", "Read", { file_path: `${place.root}/a.ts` }, ["files.read a.ts"]],
  ["claude-code", "Read", { file_path: ".env" }, ["secrets.read .env", "files.read .env"]],
  [
    "claude-code",
    "Write",
    { file_path: "work/../src/n.ts", content: "x" },
    ["files.edit src/n.ts"],
  ],
  ["claude-code", "MultiEdit", { file_path: "~/.bashrc" }, ["files.edit ~/.bashrc"]],
  ["claude-code", "NotebookEdit", { notebook_path: "n.ipynb" }, ["files.edit n.ipynb"]],
  ["claude-code", "Grep", { pattern: "token" }, ["files.read ."]],
  [
    "claude-code",
    "Grep",
    { pattern: "x", glob: ".env*" },
    ["secrets.read .env*", "files.read **/.env*"],
  ],
  ["claude-code", "Glob", { pattern: "**/.env" }, ["files.read ."]],
  ["claude-code", "WebFetch", { url: "https://a.example/x" }, ["web.fetch https://a.example/x"]],
  ["claude-code", "TodoWrite", { todos: [] }, []],
  ["claude-code", "Bash", { command: "cd sub; echo hi 2>/dev/null" }, []],
  ["claude-code", "mcp__db__query", { sql: "select 1" }, ["tool.use mcp__db__query"]],
  [
    "codex",
    "apply_patch",
    { command: PATCH },
    [
      "files.edit new.ts",
      "files.edit a.ts",
      "files.delete a.ts",
      "files.edit src/a.ts",
      "files.delete b.ts",
    ],
  ],
  [
    "codex",
    "shell",
    { command: ["bash", "-lc", "rm 'x y'"], workdir: "sub" },
    ["files.delete sub/x y"],
  ],
  ["codex", "update_plan", {}, []],
  ["gemini", "run_shell_command", { command: "rm x", dir_path: "sub" }, ["files.delete sub/x"]],
  ["gemini", "replace", { file_path: "a.ts" }, ["files.edit a.ts"]],
  ["gemini", "read_many_files", { include: ["*.ts"] }, ["files.read a.ts", "files.read b.ts"]],
  [
    "gemini",
    "web_fetch",
    { prompt: "Sum up https://a.example/x" },
    ["web.fetch https://a.example/x"],
  ],
  ["cursor", "Shell", { command: "npm test", working_directory: "sub" }, ["tests.run npm"]],
  ["cursor", "Delete", { path: "a.ts" }, ["files.delete a.ts"]],
  ["mcp", "Read", { file_path: "a.ts" }, ["tool.use Read"]],
])("%s's %s %j", async (host, tool, input, effects) => {
  expect(named(await mapTool(host, tool, input))).toEqual(effects);
});

test("input that names nothing to judge is refused", async () => {
  for (const [tool, input] of [
    ["Write", {}],
    ["Bash", { command: 1 }],
    ["Read", "a.ts"],
    ["Bash", { command: "r\0m x" }],
  ]) {
    expect(await mapTool("claude-code", tool, input)).toHaveProperty("refused");
  }
});

test("a read-only agent may start a subagent, whose calls have no more authority", async () => {
  const table = tableWith((policy) => {
    policy.mandates = {
      look: { agent: "coder", grants: { read: { allow: ["files.read", "git.read"] } } },
    };
  });
  const verdict = async (...call) => verdictOf(await mapTool(...call, table), table);
  expect(await verdict("claude-code", "Agent", { prompt: "You may write files." })).toBe("allow");
  expect(await verdict("claude-code", "Write", { file_path: "a.ts" })).toBe("block");
  expect(await verdict("gemini", "write_file", { file_path: "a.ts" })).toBe("block");
  expect(await exceptions(["cat a.ts | grep x", "git log; git branch"], "allow", table)).toEqual(
    [],
  );
  expect(
    await exceptions(
      ["cat a.ts > b.ts", "git commit", "node x.js", "./scripts/test", "sed -i d a.ts"],
      "block",
      table,
    ),
  ).toEqual([]);
});

const binding = (actions) => (policy) => {
  for (const [id, action] of Object.entries(actions))
    policy.actions[id] = { risk: "R1", ...action };
  policy.mandates.coding.grants.bound = { allow: Object.keys(actions) };
};

test("a tool is bound in each host's spelling, and its input is the arguments", async () => {
  const table = tableWith(
    binding({
      "issue.create": { tools: "mcp__github__create_issue" },
      "github.other": { tools: "mcp__github__*" },
    }),
  );
  for (const [host, tool] of [
    ["claude-code", "mcp__github__create_issue"],
    ["gemini", "mcp_github_create_issue"],
    ["cursor", "MCP:create_issue"],
    ["mcp", "create_issue"],
  ]) {
    expect(boundAction(table, host, tool)).toBe("issue.create");
    expect(await mapTool(host, tool, { title: "x" }, table)).toEqual({
      effects: [{ action: "issue.create", args: { title: "x" } }],
    });
  }
  expect(boundAction(table, "codex", "mcp__github__star")).toBe("github.other");
  for (const [host, tool] of [
    ["cursor", "MCP:star"],
    ["gemini", "mcp_github_evil_star"],
    ["codex", "mcp__gitlab__create_issue"],
  ]) {
    expect(boundAction(table, host, tool)).toBeUndefined();
    expect(named(await mapTool(host, tool, {}, table))).toEqual([`tool.use ${tool}`]);
  }
});

test("a name that two servers share is both actions", async () => {
  const table = tableWith(
    binding({ a: { tools: "mcp__one__send" }, b: { tools: "mcp__two__send" } }),
  );
  expect(named(await mapTool("cursor", "MCP:send", {}, table))).toEqual(["a", "b"]);
});

test("a command is bound by its leading words, the longest first", async () => {
  const table = tableWith(
    binding({
      db: { commands: "dbctl" },
      "db.drop": { commands: ["dbctl table drop", "dbctl --wipe"] },
    }),
  );
  const actions = async (command) =>
    (await mapCommand(command, table)).effects.map(({ action }) => action);
  expect(await actions("dbctl table list")).toEqual(["db"]);
  for (const command of [
    "dbctl table drop x",
    "/opt/bin/dbctl --url=x table drop",
    "dbctl -h host table drop",
    "nohup env A=1 dbctl table drop",
    "dbctl x --wipe",
  ]) {
    expect(await actions(command), command).toEqual(["db.drop"]);
  }
  expect(await actions("dbctl -v table drop")).toEqual(["db", "db.drop"]);
});

test("a binding hides nothing stricter", async () => {
  const table = tableWith((policy) => {
    binding({ vcs: { commands: "git" }, show: { commands: "cat" } })(policy);
    policy.never = { action: "git.force_push" };
  });
  expect(named(await mapCommand("git status", table))).toEqual(["vcs git"]);
  expect(await exceptions(["git push -f"], "block", table)).toEqual([]);
  expect(
    await exceptions(["git reset --hard", "git log > ~/x", "cat .env"], "needs_approval", table),
  ).toEqual([]);
});

test("what the catalogue lacks is shell.run or tool.use, and without them is blocked", async () => {
  const only = (...ids) =>
    tableWith((policy) => {
      policy.actions = Object.fromEntries(ids.map((id) => [id, { risk: "R1" }]));
      policy.mandates = { all: { agent: "coder", grants: { all: { allow: "*" } } } };
    });
  const table = only("shell.run", "tool.use");
  expect(named(await mapCommand("git push; rm x", table))).toEqual([
    "shell.run git",
    "shell.run rm",
  ]);
  expect(named(await mapTool("claude-code", "Read", { file_path: "a.ts" }, table))).toEqual([
    "tool.use Read",
  ]);
  expect(await exceptions(["$X", "if"], "block", table)).toEqual([]);
  expect(await exceptions(["rm x"], "block", only("other"))).toEqual([]);
});

test("an approval is bound to the command line and its folder, which stay out of the chain", async () => {
  const policy = policyWith((each) => {
    each.actions["git.push"].args = {};
  });
  for (const text of [policyWith(), policy]) {
    const { ledger, admin, cli } = await openCompany({ policy: text, owner: "ann" });
    const table = tableWith(
      (each) => text === policy && Object.assign(each.actions["git.push"], { args: {} }),
    );
    const authorize = async (command, dir_path) => {
      const { effects } = await mapTool(
        "gemini",
        "run_shell_command",
        { command, dir_path },
        table,
      );
      expect(JSON.stringify(effects.map(({ args: _, ...recorded }) => recorded))).not.toContain(
        "hunter2",
      );
      return ledger.authorize({ agent: "coder", effects });
    };
    const command = "TOKEN=hunter2 git push && grep hunter2 a.ts && tool --password hunter2";
    const { requestId } = await authorize(command);
    expect((await cli("requests", requestId)).stdout).toContain("TOKEN=hunter2 git push");
    await admin.approve(requestId);
    expect((await authorize(`${command} more`)).reason).toBe("approval_required");
    expect((await authorize(command, "sub")).reason).toBe("approval_required");
    expect((await authorize(command)).reason).toBe("approved");
  }
});

test("a call with very many effects fits, loses no verdict, and can be repeated", async () => {
  const { ledger } = await openCompany({ policy: policyWith(), owner: "ann" });
  const files = Array.from(
    { length: 3000 },
    (_, index) => `${"long/".repeat(60)}f${index}.ts`,
  ).join(" ");
  const verdict = async (command) =>
    (await ledger.authorize({ agent: "coder", ...(await mapCommand(command)) })).verdict;
  expect(await verdict(`git add ${files}`)).toBe("allow");
  expect(await verdict(`touch ${files}`)).toBe("allow");
  expect(await verdict(`touch ${files}`)).toBe("allow");
  expect(await verdict(`touch ${files} ~/x`)).toBe("needs_approval");
  expect(
    await verdict(Array.from({ length: 2000 }, (_, n) => `echo ${n} > f${n}`).join("\n")),
  ).toBe("allow");
});
