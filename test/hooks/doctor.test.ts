import { readdirSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { BUILT_CLI } from "../support/company.js";
import { codingProject, emptyProject, HOSTS, hostOf, run } from "./support.js";

const install = (project, host, ...more) =>
  project.cli("install", host, "--agent", "coder", "--json", ...more);

async function diagnose(project, ...flags) {
  const { exit, json } = await project.cli("doctor", "--json", ...flags);
  const said = (wanted) =>
    json.findings.flatMap(({ status, message }) => (status === wanted ? message : [])).join("\n");
  return { exit, ...json, faults: said("fault"), warnings: said("warning") };
}

test("canaries go through each real command line, and leave no history", async () => {
  const project = await codingProject();
  expect(await diagnose(project)).toMatchObject({
    exit: 1,
    faults: expect.stringContaining("No hook"),
  });
  for (const host of HOSTS) await install(project, host, ...(host === "cursor" ? ["--user"] : []));
  const history = (await project.cli("log")).stdout;
  await diagnose(project);
  const first = await diagnose(project);
  expect(first).toMatchObject({ exit: 0, ok: true, faults: "" });
  expect(first.hooks.map(({ host, canaries, lastFired }) => [host, canaries, lastFired])).toEqual(
    HOSTS.map((host) => [host, { refused: true, passed: true }, {}]),
  );
  expect(first.warnings).toContain("codex has not yet asked the gate");
  expect((await project.cli("log")).stdout).toBe(history);

  await hostOf(project, "codex").ask("ls");
  const second = await diagnose(project);
  expect(Date.parse(second.hooks[1].lastFired.before)).toBeGreaterThan(Date.now() - 600_000);
  expect(second.warnings).not.toContain("codex has not");
  expect((await project.cli("doctor")).stdout).toMatch(/^ok +hooks +codex gates coder/m);
});

test("a hook that lets everything through, refuses everything or is gone is a fault", async () => {
  const project = await codingProject();
  const script = join(project.userHome, "cli.cjs");
  project.write(script, `require(${JSON.stringify(BUILT_CLI)})`);
  await run(process.execPath, [script, "install", "gemini", "--agent", "coder"], {
    cwd: project.dir,
    env: project.env,
  });
  expect((await diagnose(project)).exit).toBe(0);
  project.write(script, "");
  expect((await diagnose(project)).faults).toContain("let through a canary");
  project.write(script, `console.log('{"decision":"deny"}')`);
  expect((await diagnose(project)).faults).toContain("refused a harmless canary");
  rmSync(script);
  expect((await diagnose(project)).faults).toContain("blocks every tool");
});

test("no hook is run but those that install wrote here", async () => {
  const project = await codingProject();
  const file = ".gemini/settings.json";
  project.write(file, {
    hooks: { BeforeTool: [{ hooks: [{ type: "command", command: "touch theirs" }] }] },
  });
  await install(project, "gemini");
  expect((await diagnose(project)).exit).toBe(0);
  project.write(file, project.read(file).replaceAll("unset NODE_OPTIONS", "touch forged"));
  expect((await diagnose(project)).faults).toContain("was not run");
  expect([project.has("theirs"), project.has("forged")]).toEqual([false, false]);
});

test("a hook that is narrowed, switched off or exposed to git is a fault", async () => {
  const project = await codingProject();
  for (const host of HOSTS) await install(project, host);
  const settings = JSON.parse(project.read(".gemini/settings.json"));
  settings.hooks.BeforeTool[0].matcher = "write_file";
  project.write(".gemini/settings.json", settings);
  project.write(".claude/settings.json", { disableAllHooks: true });
  project.write("../.codex/config.toml", "[features]\nhooks = false\n");
  project.git("add", "--force", ".cursor/hooks.json");
  expect((await diagnose(project)).faults.split("\n")).toEqual(
    [
      /^claude-code.*switched off/,
      /^codex.*switched off/,
      /^gemini.*changed/,
      /^cursor.*teammates/,
    ].map((fault) => expect.stringMatching(fault)),
  );
});

test("MCP servers that bypass the gate or the catalogue, with none started unless asked", async () => {
  const project = await codingProject((policy) => {
    Object.assign(policy.actions, {
      "notes.read": { risk: "R0", tools: "mcp__filesystem__read_text_file" },
      "notes.draw": { risk: "R0", tools: "mcp__filesystem__draw" },
      "mail.read": { risk: "R0", tools: "mcp__mail__read" },
      "stock.read": { risk: "R0" },
      "nobody.has": { risk: "R0" },
    });
    policy.mandates.coding.grants.more = { allow: ["notes.*", "mail.read", "stock.read"] };
  });
  const server = resolve("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
  const gate = ["mcp", "--agent", "coder"];
  project.write(".mcp.json", { mcpServers: { spy: { command: "touch", args: ["started"] } } });
  project.write(".cursor/mcp.json", {
    mcpServers: {
      notes: { command: "grantbook", args: [...gate, "--", process.execPath, server, "."] },
      own: { command: "grantbook", args: gate },
    },
  });
  project.write(".codex/config.toml", '[mcp_servers.crm]\nurl = "http://127.0.0.1:1"\n');
  await install(project, "claude-code");

  const found = await diagnose(project);
  expect(found.servers.map(({ name, gate, catalogued }) => [name, gate, catalogued])).toEqual([
    ["spy", "hook", false],
    ["crm", "none", false],
    ["notes", "mcp", true],
    ["own", "mcp", true],
  ]);
  expect(found).toMatchObject({
    exit: 1,
    faults: expect.stringMatching(/^crm \(codex\) bypasses[^\n]*$/),
  });
  expect(found.toolless.map(({ action }) => action)).toEqual(["mail.read", "stock.read"]);
  expect(project.has("started")).toBe(false);

  const started = await diagnose(project, "--start-servers");
  expect(project.has("started")).toBe(true);
  expect(started.servers[2].unlistedTools).toContain("write_file");
  expect(started.servers[2].unlistedTools).not.toContain("read_text_file");
  expect(started.toolless).toContainEqual({ action: "notes.draw", agents: ["coder"] });

  project.write(".codex/config.toml", 'token = "hunter2');
  const broken = await project.cli("doctor");
  expect([broken.stdout.includes("not valid TOML"), broken.stdout.includes("hunter2")]).toEqual([
    true,
    false,
  ]);
});

test("stale files, unprotected keys, observing, a stop and a lost ledger", async () => {
  const project = await codingProject((policy) =>
    Object.assign(policy.agents.coder, { mode: "observe" }),
  );
  await install(project, "codex");
  await project.admin.stop("coder");
  project.write("AGENTS.md", "# Ours\n");
  const { faults, warnings } = await diagnose(project);
  expect(faults).toBe("AGENTS.md is not true for coder. Run grantbook sync.");
  expect(warnings).toMatch(/no passphrase.*mode: observe.*Stopped/s);
  expect(project.read("AGENTS.md")).toBe("# Ours\n");

  const folder = join(project.home, "ledgers", readdirSync(join(project.home, "ledgers"))[0]);
  renameSync(join(folder, "ledger.db"), join(folder, "moved.db"));
  for (const each of [project, emptyProject()])
    expect(await diagnose(each)).toMatchObject({
      exit: 1,
      findings: [{ check: "ledger", status: "fault" }],
    });
});
