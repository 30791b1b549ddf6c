import { chmodSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { commandLine } from "../../src/services/hosts/command-line.js";
import { withHooks, withoutHooks } from "../../src/services/hosts/settings.js";
import { BUILT_CLI } from "../support/company.js";
import { codingProject, DIALECTS, emptyProject, HOSTS, hostOf } from "./support.js";

const install = (project, host, ...more) =>
  project.cli("install", host, "--agent", "coder", "--json", ...more);
const PUBLISH = "grantbook apply";

describe.each(HOSTS)("%s", (host) => {
  const { file, userFile, before } = DIALECTS[host];

  test("is kept out of git, can be repeated, and is undone without a trace", async () => {
    const project = await codingProject();
    const untouched = [project.git("status", "--short"), project.read(".git/info/exclude")];
    const { json } = await install(project, host);
    expect(json).toMatchObject({ level: "project", changed: true, file: join(project.dir, file) });
    expect(json.next[0]).toContain({ "claude-code": "again", codex: "/hooks" }[host] ?? "trust");
    expect(project.git("status", "--short")).toBe(untouched[0]);
    const text = project.read(file);
    const [entry] = JSON.parse(text).hooks[before];
    const closed = { "claude-code": { onFailure: "block" }, cursor: { failClosed: true } }[host];
    expect(entry.hooks?.[0] ?? entry).toMatchObject({ command: json.command, ...closed });
    expect((await install(project, host)).json.changed).toBe(false);
    expect(project.read(file)).toBe(text);

    await project.cli("detach", "--yes");
    expect((await project.cli("uninstall", host, "--json")).json.files).toEqual([json.file]);
    expect(project.has(file.split("/")[0])).toBe(false);
    expect([project.git("status", "--short"), project.read(".git/info/exclude")]).toEqual(
      untouched,
    );
    expect(await project.cli("uninstall", host, "--json")).toMatchObject({
      exit: 0,
      json: { files: [] },
    });
  });

  test("leaves a tracked file alone, and from the user's settings gates only this project", async () => {
    const project = await codingProject();
    project.write(file, "{}");
    project.git("add", file);
    const exclude = project.read(".git/info/exclude");
    const { json } = await install(project, host);
    expect(json).toMatchObject({ level: "user", file: join(project.userHome, userFile) });
    expect([project.read(file), project.read(".git/info/exclude")]).toEqual(["{}", exclude]);

    const from = (folder, command = json.command) => {
      mkdirSync(folder, { recursive: true });
      const variable = { "claude-code": "CLAUDE_PROJECT_DIR", cursor: "CURSOR_PROJECT_DIR" }[host];
      const place = variable
        ? { cwd: project.userHome, env: { [variable]: folder } }
        : { cwd: folder };
      return hostOf(project, host, { command, ...place }).ask(PUBLISH);
    };
    expect((await from(join(project.dir, "src"))).answer).toBe("deny");
    const broken = json.command.replace(BUILT_CLI, "/missing.cjs");
    expect((await from(project.dir, broken)).answer).toBe("failed");
    expect(await from(`${project.dir}-two`, broken)).toMatchObject({ answer: "pass", exit: 0 });
  });
});

test("two projects share the user's settings, and each takes out only its own", async () => {
  const [one, two] = [await codingProject(), await codingProject()];
  two.env.HOME = one.userHome;
  await install(one, "codex", "--user");
  const first = one.read("../.codex/hooks.json");
  await install(two, "codex", "--user");
  expect(JSON.parse(one.read("../.codex/hooks.json")).hooks.PreToolUse).toHaveLength(2);
  await two.cli("uninstall", "codex");
  expect(one.read("../.codex/hooks.json")).toBe(first);
});

test("moving to the user's settings, or to another agent, leaves one hook", async () => {
  const project = await codingProject((policy) => {
    policy.agents.reader = { owner: "ann", purpose: "Read." };
  });
  await install(project, "gemini");
  await install(project, "gemini", "--user");
  await project.cli("install", "gemini", "--agent", "reader");
  expect(project.has(".gemini")).toBe(false);
  const { BeforeTool } = JSON.parse(project.read("../.gemini/settings.json")).hooks;
  expect(BeforeTool.map(({ hooks }) => /--agent (\w+)/.exec(hooks[0].command)[1])).toEqual([
    "reader",
  ]);
});

test("a link is kept, with its file's mode, and one in the project is not followed", async () => {
  const project = await codingProject();
  const [real, link] = ["dotfiles.json", ".gemini/settings.json"].map((name) =>
    join(project.userHome, name),
  );
  project.write(real, "{}\n");
  chmodSync(real, 0o600);
  mkdirSync(join(project.userHome, ".gemini"));
  symlinkSync(real, link);
  symlinkSync("../.gemini", join(project.dir, ".gemini"));
  expect((await install(project, "gemini")).json.level).toBe("user");
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o600]);
  expect(project.read(real)).toContain("BeforeTool");
  await project.cli("uninstall", "gemini");
  expect(readFileSync(link, "utf8")).toBe("{}\n");
});

test.each([
  [".gemini/settings.json", "../dotfiles/settings.json"],
  [".gemini", "dotfiles"],
])("a dangling link at ~/%s is kept, and its file is made", async (name, target) => {
  const project = await codingProject();
  const link = join(project.userHome, name);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(target, link);
  expect((await install(project, "gemini", "--user")).exit).toBe(0);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(project.read("../dotfiles/settings.json")).toContain("BeforeTool");
});

test("odd paths stay text, and a missing program or a crash blocks with a reason", async () => {
  const project = await codingProject(undefined, `it's "a" $(touch pwned) \`b\` $HOME \\ [*] é;`);
  const { command } = (await install(project, "gemini")).json;
  const through = (line, env) => hostOf(project, "gemini", { command: line, env }).ask("npm test");
  expect(await through(command, { NODE_OPTIONS: "--no-such" })).toMatchObject({
    exit: 0,
    stdout: "",
  });
  expect(command).not.toMatch(/\$[A-Z{]/);
  expect(project.has("pwned")).toBe(false);
  project.write("../killed.cjs", "process.kill(process.pid, 'SIGKILL')");
  for (const [part, other] of [
    [process.execPath, "/missing/node"],
    [process.execPath, "false"],
    [BUILT_CLI, "/missing.cjs"],
    [BUILT_CLI, "../killed.cjs"],
  ])
    expect((await through(command.replace(part, other))).answer).toBe("failed");
});

test("a file that cannot be read as its host would is refused, and left as it was", async () => {
  const project = await codingProject();
  const exclude = project.read(".git/info/exclude");
  for (const [content, cause] of [
    ['{\n  "a": 1,\n}', "Line 3: this is not valid JSON (a comma"],
    ['{"a": ', "Line 1"],
    ["[]", "JSON object"],
    ['{"hooks": []}', '"hooks" must be an object'],
    ['{"hooks": {"BeforeTool": {}}}', "must be a list"],
    ['{"hooks": {},\n"hooks": {}}', 'Line 2: "hooks" is given twice'],
    [Buffer.from("\ufeff{}", "utf16le"), "UTF-8"],
  ]) {
    project.write(".gemini/settings.json", content);
    const { exit, stderr } = await install(project, "gemini");
    expect([exit, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(readFileSync(join(project.dir, ".gemini/settings.json"))).toEqual(Buffer.from(content));
  }
  expect(project.read(".git/info/exclude")).toBe(exclude);
});

test("an unknown host or agent, or a policy not yet applied, changes nothing", async () => {
  const project = emptyProject();
  await project.cli("init", "--preset", "coding", "--owner", "ann", "--no-passphrase");
  expect((await install(project, "claude")).stderr).toContain("claude-code, codex");
  expect((await install(project, "codex")).stderr).toContain("Run grantbook apply first");
  expect(project.has(".codex")).toBe(false);
});

test("comments that the host itself would not read are kept, and pointed out", async () => {
  const project = await codingProject();
  project.write(".codex/hooks.json", "{ // mine\n}");
  expect((await install(project, "codex")).json.next[0]).toContain("Remove the comments");
  expect((await project.cli("doctor")).exit).toBe(1);
  await project.cli("uninstall", "codex");
  expect(project.read(".codex/hooks.json")).toBe("{ // mine\n}");
});

test("other settings, hooks, comments and spacing come back byte for byte", () => {
  const file = { host: "gemini", path: "", scope: undefined };
  const pinned = { agent: "a", root: "/r", home: "/h", script: "/s", gated: [], isScoped: false };
  const command = commandLine({ host: "gemini", ...pinned });
  const theirs = { matcher: "x", hooks: [{ type: "command", command: "lint // all" }] };
  const settings = fc.record(
    {
      url: fc.constant("https://example.com/é"),
      hooks: fc.constantFrom({ BeforeTool: [theirs] }, { AfterTool: [theirs, theirs], Other: [] }),
      more: fc.constantFrom([], {}, [1.5, { a: null }]),
    },
    { requiredKeys: ["more"] },
  );
  const gaps = fc.infiniteStream(
    fc.constantFrom("", "", " ", "\n", "\r\n\t", " // a, }\n", "/* b */"),
  );
  const property = fc.property(
    settings,
    gaps,
    fc.constantFrom("", "\ufeff"),
    (value, gap, mark) => {
      const spaced = JSON.stringify(value).replace(
        /"[^"]*"|[{}[\],:]/g,
        (token) => gap.next().value + token + gap.next().value,
      );
      const text = mark + spaced;
      const installed = withHooks(file, text, command);
      const errors = [];
      const { hooks, ...rest } = parse(installed.replace("\ufeff", ""), errors);
      expect([errors, { ...rest, hooks: value.hooks }]).toEqual([[], value]);
      expect(hooks.BeforeTool.slice(0, -1)).toEqual(value.hooks?.BeforeTool ?? []);
      expect(withHooks(file, installed, command)).toBe(installed);
      expect(withoutHooks(file, installed)).toBe(text);
    },
  );
  fc.assert(property, { seed: 6, numRuns: 200 });
});
