/** A git repository under the coding preset, in a home of its own, and each host's side of a hook. */
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { dump, load } from "js-yaml";
import { onTestFinished } from "vitest";
import { initLedger } from "../../src/api/library.js";
import { codingPolicy } from "../../src/services/policy/coding-preset.js";
import { openProject } from "../../src/services/project/project.js";
import { unwrap } from "../../src/services/result.js";
import { BUILT_CLI, temporaryPlace } from "../support/company.js";

export function run(program, words, { input = "", ...options }) {
  const child = spawn(program, words, options);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  return new Promise((done) => child.on("close", (exit) => done({ exit, ...output })));
}

/** Nothing of this process's environment reaches the command, or git, but its PATH. */
export function emptyProject(name = "project") {
  const { home } = temporaryPlace();
  const userHome = dirname(home);
  const dir = join(userHome, name);
  const env = { PATH: process.env.PATH, HOME: userHome, GRANTBOOK_HOME: home, NO_COLOR: "1" };
  mkdirSync(dir, { recursive: true });
  const git = (...words) => execFileSync("git", words, { cwd: dir, env, stdio: "pipe" }).toString();
  git("init", "--initial-branch=main");
  git("config", "user.name", "Ann");
  git("config", "user.email", "ann@example.com");
  return {
    dir,
    home,
    userHome,
    env,
    git,
    has: (file) => existsSync(resolve(dir, file)),
    read: (file) => readFileSync(resolve(dir, file), "utf8"),
    write(file, content) {
      mkdirSync(dirname(resolve(dir, file)), { recursive: true });
      const isData = typeof content !== "string" && !Buffer.isBuffer(content);
      writeFileSync(resolve(dir, file), isData ? JSON.stringify(content) : content);
    },
    async cli(...words) {
      const ran = await run(process.execPath, [BUILT_CLI, ...words], { cwd: dir, env });
      return { ...ran, json: words.includes("--json") ? JSON.parse(ran.stdout) : undefined };
    },
    /** The ledger's events of one type, as they were stored. */
    async events(type) {
      const { log } = await unwrap(openProject({ dir, home }));
      const texts = await log.store.read(0, 10_000).finally(() => log.close());
      return texts.flatMap((text) => JSON.parse(text).events).filter((each) => each.type === type);
    },
  };
}

export async function codingProject(change = (_policy) => {}, name = undefined) {
  const project = emptyProject(name);
  const { dir, home } = project;
  const policy = load(codingPolicy("ann"));
  // The project itself lies in the temporary folder.
  delete policy.mandates.scratch;
  change(policy);
  project.write("grantbook.yaml", dump(policy));
  const ledger = await initLedger({ dir, home, owner: "ann", passphrase: false });
  onTestFinished(() => ledger.close());
  const admin = await ledger.signAs("ann");
  await admin.apply();
  return {
    ...project,
    ledger,
    admin,
    async amend(further) {
      further(policy);
      project.write("grantbook.yaml", dump(policy));
      await admin.apply();
    },
  };
}

const LIKE_CLAUDE = {
  start: "SessionStart",
  prompt: "UserPromptSubmit",
  before: "PreToolUse",
  after: "PostToolUse",
  shell: "Bash",
  base: (cwd, session) => ({ session_id: session, cwd, permission_mode: "default" }),
  id: (id) => ({ tool_use_id: id }),
};

export const DIALECTS = {
  "claude-code": {
    ...LIKE_CLAUDE,
    file: ".claude/settings.local.json",
    userFile: ".claude/settings.json",
    output: (stdout) => ({ tool_response: { stdout, stderr: "", interrupted: false } }),
  },
  codex: {
    ...LIKE_CLAUDE,
    file: ".codex/hooks.json",
    userFile: ".codex/hooks.json",
    output: (text) => ({ tool_response: text }),
  },
  gemini: {
    start: "SessionStart",
    prompt: "BeforeAgent",
    before: "BeforeTool",
    after: "AfterTool",
    shell: "run_shell_command",
    file: ".gemini/settings.json",
    userFile: ".gemini/settings.json",
    base: (cwd, session) => ({ session_id: session, cwd, timestamp: "2030-01-07T10:00:00Z" }),
    id: () => ({}),
    output: (text) => ({ tool_response: { llmContent: `Output: ${text}`, returnDisplay: text } }),
  },
  cursor: {
    start: "sessionStart",
    before: "preToolUse",
    after: "postToolUse",
    shell: "Shell",
    file: ".cursor/hooks.json",
    userFile: ".cursor/hooks.json",
    base: (cwd, session) => ({
      conversation_id: session,
      cwd: "",
      workspace_roots: [cwd],
      cursor_version: "3",
    }),
    id: (id) => ({ tool_use_id: id }),
    output: (stdout) => ({ tool_output: JSON.stringify({ exitCode: 0, stdout }) }),
  },
};

export const HOSTS = Object.keys(DIALECTS);

/** What the host makes of a hook's run. */
function understood(ran) {
  const json = ran.stdout === "" ? undefined : JSON.parse(ran.stdout);
  const own = json?.hookSpecificOutput;
  const said = own?.permissionDecision ?? json?.decision ?? json?.permission ?? "allow";
  const isBlocked = ran.exit === 2 && ran.stderr.trim() !== "";
  return {
    ...ran,
    json,
    answer: isBlocked ? "failed" : said === "allow" ? "pass" : said,
    reason: own?.permissionDecisionReason ?? json?.reason ?? json?.agent_message,
    context: own?.additionalContext ?? json?.additional_context,
  };
}

/** Speaks as the host, to the command line that `install` wrote or else to `hook` itself. */
export function hostOf(
  project,
  host,
  { command, agent = "coder", session = "s1", cwd = project.dir, env } = {},
) {
  const dialect = DIALECTS[host];
  const [program, ...words] = command
    ? ["sh", "-c", command]
    : [process.execPath, BUILT_CLI, "hook", host, "--agent", agent];
  const raw = async (input) =>
    understood(await run(program, words, { cwd, env: { ...project.env, ...env }, input }));
  const send = (stage, fields) =>
    raw(
      JSON.stringify({ hook_event_name: dialect[stage], ...dialect.base(cwd, session), ...fields }),
    );
  let calls = 0;
  const tool = (tool_name, tool_input, more) => {
    const call = { tool_name, tool_input, ...dialect.id(`call-${++calls}`), ...more };
    return {
      before: () => send("before", call),
      after: (fields = dialect.output("done")) => send("after", { ...call, ...fields }),
    };
  };
  const shell = (line, more) => tool(dialect.shell, { command: line }, more);
  return {
    raw,
    send,
    tool,
    shell,
    output: dialect.output,
    ask: (line, more) => shell(line, more).before(),
  };
}

export const requestIn = (text) => /req-\d+/.exec(text)?.[0];
