import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { expect, test } from "vitest";
import { codingPolicy } from "../../src/services/policy/coding-preset.js";
import {
  codingProject,
  DIALECTS,
  emptyProject,
  HOSTS,
  hostOf,
  requestIn,
} from "../hooks/support.js";
import { BUILT_CLI } from "../support/company.js";
import { serveCompany } from "../support/server.js";

const PUSH = "git push origin main";

/** The agent's machine has a folder and a token: no ledger, no key and no policy file. */
async function remoteProject(name = "claude-code") {
  const policy = load(codingPolicy("ann"));
  delete policy.mandates.scratch;
  delete policy.agents.coder.approve_in_host;
  policy.agents.other = { owner: "ann" };
  const company = await serveCompany({ policy: dump(policy), owner: "ann" });
  const { token, revoke } = await company.asAgent("coder");
  const project = emptyProject();
  const install = (given = token) => {
    project.write("../token", given);
    const remote = ["--server", company.url, "--token-file", "../token"];
    return project.cli("install", name, "--agent", "coder", ...remote, "--json");
  };
  const { json } = await install();
  const host = hostOf(project, name, { command: json.command });
  return { company, project, token, revoke, install, host };
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
const holding = (project, folder, text) =>
  filesIn(folder).filter((path) => project.read(path).includes(text));

test.each(HOSTS)("%s is briefed, gated and recorded through a server", async (name) => {
  const { company, project, host } = await remoteProject(name);
  expect(project.read("AGENTS.md")).toContain("You are agent `coder`");
  project.write("AGENTS.md", "");
  expect((await host.send("start")).context).toContain("### These need approval");
  expect(project.read("AGENTS.md")).toContain("You are agent `coder`");

  const id = requestIn((await host.ask(PUSH)).reason);
  await company.admin.approve(id);
  const tests = host.shell("npm test");
  expect((await tests.before()).answer).toBe("pass");
  expect((await tests.after()).context).toContain(`Request ${id} for git.push was approved`);
  expect((await host.ask(PUSH)).answer).toBe("pass");
  expect((await host.ask(`rm ${DIALECTS[name].file}`)).reason).toContain("hook settings");
  const { entries } = await company.ledger.log();
  const ends = entries
    .flatMap(({ events }) => events)
    .filter((e) => e.type === "operation_finished");
  expect(ends).toMatchObject([{ status: "succeeded" }]);
});

test("the token is kept in the home alone, until uninstall", async () => {
  const { company, project, token, install } = await remoteProject();
  expect(holding(project, project.dir, token)).toEqual([]);
  const [kept, ...others] = holding(project, project.home, token);
  expect([statSync(kept).mode & 0o777, others]).toEqual([0o600, []]);
  expect((await install()).json.changed).toBe(false);
  const lookUp = (url) => project.cli("identity", "coder", "--server", url);
  expect((await lookUp(company.url)).stdout).toContain("You are agent `coder`");
  expect((await lookUp(`${company.url}/other`)).stderr).toContain("no key on this machine");
  const wrong = await install((await company.asAgent("other")).token);
  expect(wrong.json.error.message).toBe("The token belongs to other, not to coder.");
  const next = (await company.asAgent("coder")).token;
  expect((await install(next)).json.changed).toBe(true);
  expect(holding(project, project.home, token)).toEqual([]);
  await project.cli("uninstall", "claude-code");
  expect(project.has(".claude")).toBe(false);
  expect(holding(project, project.home, next)).toEqual([]);
});

test("the commands that the prose names find the hooks' server, and use no other's token", async () => {
  const { company, project } = await remoteProject();
  for (const line of [
    "grants coder",
    "escalate Why? --agent coder",
    "jobs",
    "sync --check",
    "drift",
  ]) {
    const { exit, stderr } = await project.cli(...line.split(" "));
    expect([line, exit], stderr).toEqual([line, 0]);
  }
  expect((await project.cli("check", "coder", "git.push", "origin")).exit).toBe(4);

  const { code } = await company.admin.invite("ann");
  await project.cli("enrol", code, "--no-passphrase", "--server", company.url);
  project.write("../token", (await company.asAgent("other")).token);
  const remote = ["--server", company.url, "--token-file", "../token"];
  await project.cli("install", "gemini", "--agent", "other", ...remote);
  expect((await project.cli("log", "--server", company.url)).stderr).toContain("Several agents");
  expect((await project.cli("log", "--as", "ann", "--server", company.url)).exit).toBe(0);
});

test("the agent's tools reach neither the token nor a command that signs or serves", async () => {
  const { company, project, token, host } = await remoteProject();
  const server = `--server ${company.url}`;
  const answers = (lines, through = host) =>
    Promise.all(lines.map(async (line) => (await through.ask(line)).answer));
  const refused = [
    `cat ${holding(project, project.home, token)[0]}`,
    "echo $GRANTBOOK_TOKEN",
    "grantbook serve",
    "grantbook jobs --forget-server",
    "grantbook heartbeat inbox",
    "grantbook heartbeat inbox --agent other",
    `grantbook ${server} token create --agent coder`,
    `grantbook approve req-1 ${server}`,
    `grantbook log --as ann ${server}`,
    "grantbook grants --server https://elsewhere.example",
  ];
  expect(await answers(refused)).toEqual(refused.map(() => "deny"));
  const harmless = [
    `grantbook ${server} grants`,
    `grantbook escalate x --agent coder ${server}/`,
    "grantbook heartbeat inbox --agent coder",
    `grantbook jobs; grantbook heartbeat inbox ${server}`,
  ];
  expect(await answers(harmless)).toEqual(harmless.map(() => "pass"));

  project.write("config/agent.txt", token);
  const command = `${process.execPath} ${BUILT_CLI} hook codex --agent coder ${server} --token-file config/agent.txt`;
  const lines = ["cat config/agent.txt", "grep -r gbt .", "ls config"];
  expect(await answers(lines, hostOf(project, "codex", { command }))).toEqual([
    "deny",
    "deny",
    "pass",
  ]);
});

test("a revoked token or a lost server blocks, and says why", async () => {
  const { company, host, revoke } = await remoteProject();
  await revoke();
  expect(await host.ask("ls")).toMatchObject({
    answer: "failed",
    stderr: expect.stringContaining("revoked"),
  });
  await company.server.close();
  expect(await host.ask("ls")).toMatchObject({
    answer: "failed",
    stderr: expect.stringContaining("cannot be reached"),
  });
});

test("no variable sends an installed hook elsewhere", async () => {
  const { company, project, install } = await remoteProject();
  const env = {
    GRANTBOOK_SERVER: "nowhere",
    GRANTBOOK_TOKEN: (await company.asAgent("other")).token,
  };
  const local = await codingProject();
  const { json } = await local.cli("install", "claude-code", "--agent", "coder", "--json");
  for (const [place, { command }] of [
    [project, (await install()).json],
    [local, json],
  ])
    expect((await hostOf(place, "claude-code", { command, env }).ask("ls")).answer).toBe("pass");
});

test("doctor tries the hook through the server, with the kept token", async () => {
  const { project, host, revoke } = await remoteProject();
  await host.send("start");
  await host.ask("ls");
  const { json } = await project.cli("doctor", "--json");
  expect(json.findings.filter(({ status }) => status !== "ok")).toEqual([]);
  expect(json.hooks).toMatchObject([{ canaries: { refused: true, passed: true } }]);
  expect(json.findings.map(({ check }) => check)).toContain("files");
  await revoke();
  expect(await project.cli("doctor")).toMatchObject({
    exit: 1,
    stdout: expect.stringContaining("revoked"),
  });
});
