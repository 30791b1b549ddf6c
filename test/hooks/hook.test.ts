import {
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { BUILT_CLI } from "../support/company.js";
import { codingProject, DIALECTS, emptyProject, HOSTS, hostOf, requestIn } from "./support.js";

const PUSH = "git push origin main";
const signedOnly = (policy) => delete policy.agents.coder.approve_in_host;
const statuses = async (project) =>
  (await project.events("operation_finished")).map(({ status }) => status);

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
const isKept = ({ home }, text) => filesIn(home).some((path) => readFileSync(path).includes(text));

describe.each(HOSTS)("%s", (name) => {
  test("three commands lead to a gated agent with a true instruction file", async () => {
    const project = emptyProject();
    await project.cli("init", "--preset", "coding", "--owner", "ann", "--no-passphrase");
    await project.cli("apply", "--yes");
    const { json } = await project.cli("install", name, "--agent", "coder", "--json");
    expect(project.read("AGENTS.md")).toContain("You are agent `coder`");
    const host = hostOf(project, name, { command: json.command, env: { GRANTBOOK_HOME: "/none" } });

    expect((await host.send("start")).context).toContain("### These need approval");
    const tests = host.shell("npm test");
    const allowed = await tests.before();
    // Cursor takes silence for a failure. For the others, "allow" would skip their prompts.
    const passing = name === "cursor" ? '{"permission":"allow"}\n' : "";
    expect(allowed).toMatchObject({ exit: 0, stdout: passing, stderr: "" });
    expect(await tests.after()).toMatchObject({ exit: 0, context: undefined });
    expect(await project.events("operation_started")).toMatchObject([
      { agent: "coder", run: "s1" },
    ]);
    expect(await statuses(project)).toEqual(["succeeded"]);
    expect((await host.ask(PUSH)).answer).toBe(name === "claude-code" ? "ask" : "deny");
    expect((await host.ask(`rm ${DIALECTS[name].file}`)).reason).toContain("hook settings");
    expect((await host.ask("grantbook approve req-1")).answer).toBe("deny");
  });

  test("a request is refused, approved, announced, and runs once", async () => {
    const project = await codingProject(signedOnly);
    const host = hostOf(project, name);
    await host.send("start");
    const id = requestIn((await host.ask(PUSH)).reason);
    expect(requestIn((await host.ask(PUSH)).reason)).toBe(id);
    await project.admin.approve(id);
    const wait = host.shell("sleep 1");
    expect((await wait.after()).context).toContain(`Request ${id} for git.push was approved`);
    expect((await wait.after()).context).toBeUndefined();
    expect((await host.ask(PUSH)).answer).toBe("pass");
    const again = await host.ask(PUSH);
    expect(again.answer).toBe("deny");
    await project.admin.reject(requestIn(again.reason), "not on a Friday");
    expect((await wait.after()).context).toContain("not on a Friday");
  });

  test("the identity fits the host's cap, and is never cut short", async () => {
    const project = await codingProject();
    const { context } = await hostOf(project, name).send("start");
    expect(context).toContain("### Never");
    await project.amend((policy) => {
      const resource = Array.from({ length: 900 }, (_, index) => `folder-number-${index}/**`);
      policy.never = [{ action: "files.edit", resource }];
      delete policy.agents.coder.files;
    });
    const long = await hostOf(project, name).send("start");
    expect(long.context).toContain("run `grantbook identity coder`");
    expect(long.context.length).toBeLessThan(500);
  });
});

describe("the host's own prompt", () => {
  test("asks only where Claude Code puts the question to a person", async () => {
    const project = await codingProject();
    const host = hostOf(project, "claude-code");
    expect(await host.ask(PUSH)).toMatchObject({
      answer: "ask",
      reason: "Grantbook: coder needs your approval for git.push origin/main.",
    });
    for (const permission_mode of [
      "bypassPermissions",
      "auto",
      "dontAsk",
      "acceptEdits",
      "new",
      null,
    ]) {
      const { answer, reason } = await host.ask(PUSH, { permission_mode });
      expect([answer, requestIn(reason) !== undefined]).toEqual(["deny", true]);
    }
    const headless = hostOf(project, "claude-code", { env: { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" } });
    expect((await headless.ask(PUSH)).answer).toBe("deny");
  });

  test("declined, or with no word of the end, it jams nothing", async () => {
    const project = await codingProject((policy) => delete policy.actions["git.push"].repeatable);
    const host = hostOf(project, "claude-code");
    await host.ask(PUSH);
    await host.ask("npm test");
    expect((await host.ask("npm test")).answer).toBe("pass");
    const second = host.shell(PUSH);
    expect((await second.before()).answer).toBe("ask");
    await second.after();
    expect(await statuses(project)).toEqual(["succeeded"]);
  });
});

describe("outcomes", () => {
  test.each([
    ["claude-code", { hook_event_name: "PostToolUseFailure", error: "Exit code 1" }, "failed"],
    ["claude-code", { hook_event_name: "PostToolUseFailure", is_interrupt: true }, "unknown"],
    ["codex", { tool_response: { content: [], isError: true } }, "failed"],
    [
      "gemini",
      { tool_response: { llmContent: "Output: x\nExit Code: 1\nProcess Group PGID: 7" } },
      "failed",
    ],
    ["gemini", { tool_response: { llmContent: "Output: x\nExit Code: 1\nall well" } }, "succeeded"],
    ["gemini", { tool_response: { llmContent: "No.", error: { message: "No." } } }, "failed"],
    ["cursor", { tool_output: '{"exitCode":1}' }, "failed"],
    ["cursor", { hook_event_name: "postToolUseFailure", failure_type: "timeout" }, "unknown"],
  ])("%s: %j is %s", async (name, ending, status) => {
    const project = await codingProject();
    const call = hostOf(project, name).shell("npm test");
    await call.before();
    await call.after(ending);
    expect(await statuses(project)).toEqual([status]);
  });

  test.each(["claude-code", "gemini"])(
    "%s: calls side by side each get their own end",
    async (name) => {
      const project = await codingProject();
      const host = hostOf(project, name);
      const programs = ["make", "tsc", "eslint", "prettier"];
      const calls = programs.map((program) => host.shell(program));
      await Promise.all(calls.map((call) => call.before()));
      await hostOf(project, name, { session: "other" }).shell("make").after();
      await Promise.all(
        calls.map((call, index) => call.after(host.output(`by ${programs[index]}`))),
      );
      const finished = await project.events("operation_finished");
      expect(finished).toHaveLength(4);
      for (const { operation } of finished) {
        const story = (await project.cli("why", `op-${operation}`, "--json")).stdout;
        expect(story).toContain(`by ${/"resource":"(\w+)"/.exec(story)[1]}`);
      }
    },
  );

  test("a readback finds the created object, and the agent hears of a mismatch", async () => {
    const project = await codingProject((policy) => {
      policy.actions["note.create"] = {
        risk: "R2",
        recovery: "delete it",
        tools: "mcp__notes__create",
        args: { text: "text" },
        readback: { file: "notes/{result.id}", expect: "{text}" },
      };
      policy.mandates.coding.grants.notes = { allow: "note.create" };
    });
    const host = hostOf(project, "claude-code");
    await host.send("start");
    project.write("notes/7", "hello");
    const answer = JSON.stringify({ id: 7, padding: "x".repeat(100_000) });
    const create = async (text) => {
      const call = host.tool("mcp__notes__create", { text });
      await call.before();
      return (await call.after({ tool_response: [{ type: "text", text: answer }] })).context;
    };
    expect(await create("hello")).toBeUndefined();
    expect(await create("goodbye")).toMatch(/op-\d+ is mismatched.*goodbye.*hello/);
    const outcomes = (await project.events("read_back")).map(({ outcome }) => outcome);
    expect(outcomes).toEqual(["verified", "mismatched"]);
    expect(isKept(project, "x".repeat(9000))).toBe(false);
  });

  test("the output of a call that may have shown a secret is never kept", async () => {
    const project = await codingProject();
    project.write(".env", "");
    const host = hostOf(project, "claude-code");
    const calls = [
      ...["cat .env", 'cat "$F"', "grep -r DATABASE .", "git show HEAD:.env", "printenv; make"].map(
        (line) => host.shell(line),
      ),
      host.tool("Read", { file_path: ".env" }),
      host.tool("Edit", { file_path: ".env", old_string: "A", new_string: "B" }),
    ];
    for (const call of calls) {
      await call.before();
      await call.after(host.output("hunter2"));
    }
    const failing = host.shell("cat .env && false");
    await failing.before();
    await failing.after({ hook_event_name: "PostToolUseFailure", error: "hunter2" });
    const plain = host.shell("npm test");
    await plain.before();
    await plain.after(host.output("12 passed"));
    expect(await statuses(project)).toHaveLength(9);
    expect([isKept(project, "hunter2"), isKept(project, "12 passed")]).toEqual([false, true]);
  });
});

describe("keeping the agent told", () => {
  test("a change of its authority is told once to each listener, and another's is not", async () => {
    const project = await codingProject();
    const host = hostOf(project, "claude-code");
    await host.send("start");
    await project.amend((policy) => Object.assign(policy.actions, { spare: { risk: "R0" } }));
    expect((await host.send("prompt")).stdout).toBe("");
    await project.admin.revoke("coding/web");
    const subagent = await host.shell("ls", { agent_id: "a1" }).after();
    expect(subagent.context).toContain("## Your authority");
    const { context } = await host.ask("curl example.com");
    expect(context).toContain("Your authority has changed");
    expect(context).not.toContain("web.fetch");
    expect((await host.send("prompt")).stdout).toBe("");
    expect((await host.send("start", { source: "compact" })).context).toContain(
      "## Your authority",
    );
  });

  test("a mandate that ends by time alone reaches the agent and its file", async () => {
    const project = await codingProject();
    const host = hostOf(project, "codex");
    const ends = Math.ceil(Date.now() / 1000) * 1000 + 6000;
    await project.amend((policy) => {
      const grants = { push: { allow: "git.push" } };
      policy.mandates.brief = {
        agent: "coder",
        purpose: "Ship.",
        until: new Date(ends).toISOString(),
        grants,
      };
    });
    expect((await host.send("start")).context).toContain("`brief`");
    await sleep(ends - Date.now() + 10);
    const { context } = await host.send("prompt");
    expect(context).toContain("Your authority has changed");
    expect(context + project.read("AGENTS.md")).not.toContain("`brief`");
  });

  test("a file that was changed is mended at the start, and not under git's feet", async () => {
    const project = await codingProject();
    const host = hostOf(project, "gemini");
    await host.send("start");
    project.write("AGENTS.md", "# Stashed\n");
    await host.ask("git stash pop");
    expect(project.read("AGENTS.md")).toBe("# Stashed\n");
    await host.send("start");
    expect(project.read("AGENTS.md")).toContain("## Your authority");
  });

  test("upkeep erases what is past its retention", async () => {
    const project = await codingProject((policy) => Object.assign(policy, { retention: "1s" }));
    const host = hostOf(project, "codex");
    const call = host.shell("npm test");
    await call.before();
    await call.after(host.output("12 passed"));
    await sleep(2100);
    await host.send("prompt");
    const [{ operation }] = await project.events("operation_finished");
    const { stdout } = await project.cli("why", `op-${operation}`, "--json");
    expect([stdout.includes("tests.run"), stdout.includes("12 passed")]).toEqual([true, false]);
  });
});

describe("authority", () => {
  test("field cases: no spelling or wrapper hides a command, and ordinary ones pass", async () => {
    const project = await codingProject((policy) => {
      policy.never = [
        { action: "files.delete" },
        { action: "files.*", resource: ["protected/**", "~/.ssh/**"] },
      ];
    });
    const host = hostOf(project, "claude-code");
    const forbidden = [
      "git status && rm -rf build",
      "rm -fr x",
      "rm --recursive --force x",
      "/bin/rm x",
      "nohup rm x",
      "some-wrapper rm x",
      "echo > work/../protected/a.txt",
      "cat ~/.SSH/id_ed25519",
    ].map((line) => host.shell(line));
    forbidden.push(
      host.tool("Write", { file_path: "work/../protected/a.txt", content: "" }),
      host.tool("Read", { file_path: "~/.SSH/id_ed25519" }),
    );
    for (const call of forbidden)
      expect(await call.before()).toMatchObject({
        answer: "deny",
        reason: expect.stringMatching(/is prohibited/),
      });
    project.write("a.ts", "");
    for (const line of [
      `git commit -m "$(cat <<'EOF'\nrm it\nEOF\n)"`,
      'for f in *.ts; do wc -l "$f"; done',
    ])
      expect(await host.ask(line)).toMatchObject({ exit: 0, stdout: "" });
  });

  test("a subagent has its parent's authority, whatever it is called", async () => {
    const project = await codingProject((policy) => {
      policy.agents.reader = { owner: "ann", purpose: "Read." };
      policy.mandates.reading = {
        agent: "reader",
        purpose: "Read.",
        grants: { all: { allow: "files.read" } },
      };
    });
    const host = hostOf(project, "claude-code", { agent: "reader" });
    const as = { agent_id: "coder", agent_type: "coder", agent: "coder", approved: true };
    expect((await host.tool("Agent", { subagent_type: "coder" }).before()).answer).toBe("pass");
    expect((await host.tool("Read", { file_path: "a" }, as).before()).answer).toBe("pass");
    expect((await host.tool("Write", { file_path: "a" }, as).before()).answer).toBe("deny");
  });

  test("observing records and lets through, but not past a stop or to the gate itself", async () => {
    const project = await codingProject((policy) => {
      signedOnly(policy);
      policy.agents.coder.mode = "observe";
    });
    const host = hostOf(project, "codex");
    expect(await host.ask(PUSH)).toMatchObject({ exit: 0, stdout: "" });
    expect((await host.ask("ls $GRANTBOOK_HOME")).answer).toBe("deny");
    const refusals = await project.events("operation_refused");
    expect(refusals.map(({ effects, observed }) => [effects[0].action, observed])).toEqual([
      ["git.push", true],
      ["hook.refused", undefined],
    ]);
    await project.admin.stop("coder");
    for (const call of [host.shell(PUSH), host.shell("echo hi"), host.tool("update_plan", {})])
      expect((await call.before()).reason).toContain("You have been stopped");
  });

  test("Cursor runs Claude Code's hook too, and a call is still decided once", async () => {
    const project = await codingProject();
    const { json } = await project.cli("install", "claude-code", "--agent", "coder", "--json");
    const borrowed = hostOf(project, "cursor", { command: json.command });
    expect((await borrowed.ask(PUSH)).json.permission).toBe("deny");
    await project.cli("install", "cursor", "--agent", "coder");
    expect((await borrowed.ask(PUSH)).answer).toBe("pass");
  });

  test("the agent's own tools pass, and another server's of the same name do not", async () => {
    const project = await codingProject(signedOnly);
    await project.cli("install", "claude-code", "--agent", "coder");
    const own = { command: "grantbook", args: ["mcp", "--agent", "coder"] };
    for (const file of [".mcp.json", ".cursor/mcp.json"])
      project.write(file, { mcpServers: { own, pager: { command: "pager" } } });
    const answers = (host, ...tools) =>
      Promise.all(
        tools.map(async (tool) => (await hostOf(project, host).tool(tool, {}).before()).answer),
      );
    expect(
      await answers(
        "claude-code",
        "mcp__own__check",
        "mcp__pager__check",
        "mcp__grantbook__my_grants",
      ),
    ).toEqual(["pass", "deny", "deny"]);
    expect(await answers("cursor", "MCP:my_grants", "MCP:escalate")).toEqual(["pass", "deny"]);
    expect((await project.cli("doctor", "--json")).json.hooks).toMatchObject([{ faults: [] }]);
  });

  test("a bound tool's path is judged from the project's root, and through links", async () => {
    const project = await codingProject((policy) => {
      const bound = { risk: "R1", repeatable: true, tools: ["mcp__fs__save"] };
      policy.actions["note.save"] = { ...bound, args: { path: "string" }, resource: "{path}" };
      policy.mandates.coding.grants.notes = { allow: "note.save", resource: "notes/**" };
    });
    project.write("notes/a.md", "");
    symlinkSync("../grantbook.yaml", join(project.dir, "notes/link.md"));
    const host = hostOf(project, "claude-code");
    const answer = async (path) => (await host.tool("mcp__fs__save", { path }).before()).answer;
    expect(await answer(join(project.dir, "notes/a.md"))).toBe("pass");
    expect(await answer("notes/link.md")).toBe("deny");
  });

  test("a server behind grantbook mcp is left to it only while install and the settings agree", async () => {
    const project = await codingProject(signedOnly);
    const gated = { command: "npx", args: ["grantbook", "mcp", "--agent", "coder", "--", "crm"] };
    const open = { command: "crm", args: ["grantbook", "mcp", "--agent", "coder"] };
    project.write(".mcp.json", { mcpServers: { crm: gated, mail: open } });
    const { json } = await project.cli("install", "claude-code", "--agent", "coder", "--json");
    const host = hostOf(project, "claude-code", { command: json.command });
    const answers = async () => [
      (await host.tool("mcp__crm__update", {}).before()).answer,
      (await host.tool("mcp__mail__send", {}).before()).answer,
    ];
    expect(await answers()).toEqual(["pass", "deny"]);
    project.write(".mcp.json", { mcpServers: { crm: open, mail: gated } });
    expect(await answers()).toEqual(["deny", "deny"]);
  });
});

test("bytecode is kept, and is never used once damaged or for other code", async () => {
  const project = await codingProject();
  // Beside the original, so that the copy finds the same dependencies.
  const copy = mkdtempSync(join(dirname(BUILT_CLI), "copy-"));
  for (const name of ["cli", "cli.cjs"])
    cpSync(join(dirname(BUILT_CLI), name), join(copy, name), { recursive: true });
  const command = `"${process.execPath}" "${copy}/cli.cjs" hook codex --agent coder`;
  const refusal = async () =>
    (await hostOf(project, "codex", { command }).ask("grantbook apply")).reason;
  expect(await refusal()).toContain("A gated agent cannot");
  const kept = filesIn(join(project.home, "code"));
  expect(kept.length).toBeGreaterThan(0);
  for (const file of kept) {
    const bytes = readFileSync(file);
    writeFileSync(file, bytes.fill(0xff, bytes.length >> 1, (bytes.length >> 1) + 64));
  }
  expect(await refusal()).toContain("A gated agent cannot");
  for (const file of kept) truncateSync(file, statSync(file).size >> 1);
  expect(await refusal()).toContain("A gated agent cannot");
  for (const file of filesIn(join(copy, "cli")))
    writeFileSync(file, readFileSync(file, "utf8").replace("A gated agent", "A GATED AGENT"));
  expect(await refusal()).toContain("A GATED AGENT cannot");
});

describe("any failure blocks", () => {
  const failure = (cause) => ({
    answer: "failed",
    stdout: "",
    stderr: expect.stringContaining(cause),
  });

  test("bad input, an unknown host or an unknown agent", async () => {
    const project = await codingProject();
    const host = hostOf(project, "codex");
    for (const input of ["", "null", "[]", '{"token":"hunter2', Buffer.from([0xff, 0xfe, 0])])
      expect(await host.raw(input)).toMatchObject(failure("is not a JSON object."));
    expect(await host.raw("{}")).toMatchObject(failure("hook_event_name"));
    expect(await host.send("before", {})).toMatchObject(failure("tool_name"));
    expect(await host.ask("ls", { cwd: 7 })).toMatchObject(failure("cwd"));
    expect(await host.raw(" ".repeat(65 * 2 ** 20))).toMatchObject(failure("64 MiB"));
    expect((await host.ask("x".repeat(2 ** 21))).answer).toBe("deny");
    expect((await host.tool("Bash", "ls").before()).answer).toBe("deny");
    const stranger = hostOf(project, "codex", { agent: "codr" });
    expect(await stranger.ask("echo")).toMatchObject(failure('Did you mean "coder"?'));
    for (const words of [["vim", "--agent", "coder"], ["codex"], ["codex", "--agnet", "coder"]])
      expect(await project.cli("hook", ...words)).toMatchObject({
        exit: 2,
        stderr: expect.stringMatching(/blocked/),
      });
    const marked = `\ufeff${JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "update_plan" })}`;
    expect((await host.raw(marked)).answer).toBe("pass");
  });

  test("no ledger; after a tool, the agent is told and its result is left alone", async () => {
    const project = await codingProject();
    const host = hostOf(project, "gemini");
    rmSync(join(project.home, "projects"), { recursive: true });
    expect(await host.ask("echo")).toMatchObject(failure("has no ledger"));
    const { exit, context } = await host.shell("ls").after();
    expect([exit, context]).toEqual([0, expect.stringContaining("was not recorded")]);
  });

  test("a store that stays locked, and input that never ends", async () => {
    const project = await codingProject();
    const host = hostOf(project, "gemini");
    await host.send("start");
    const db = new Database(filesIn(project.home).find((path) => path.endsWith("/ledger.db")));
    db.exec("BEGIN IMMEDIATE");
    const [locked, endless] = await Promise.all([host.ask("npm test"), host.raw(null)]);
    db.close();
    expect(locked).toMatchObject({
      answer: "deny",
      reason: expect.stringMatching(/Nothing is allowed meanwhile/),
    });
    expect(endless).toMatchObject(failure("no answer within"));
  });
});
