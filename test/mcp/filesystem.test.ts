import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { openCompany } from "../support/company.js";
import { connect, eventually, FILESYSTEM, openWire } from "./support.js";

const policyWith = (
  never = '[fs.read, fs.write, fs.move], resource: ["protected/**", "drafts/deep/keep/**"]',
) => `
people: { ines: { admin: true } }
actions:
  fs.read: { risk: R0, tools: [read_text_file, read_multiple_files] }
  fs.write:
    risk: R1
    tools: [mcp__filesystem__write_file]
    args: { path: string, content: text }
    resource: "{path}"
    readback: { tool: read_text_file, args: { path: "{path}" }, expect: "{content}" }
  fs.move:
    risk: R1
    tools: [move_file]
    args: { source: string, destination: string }
    resource: "{source}"
  fs.mkdir: { risk: R1, tools: [create_directory] }
  other.edit: { risk: R1, tools: [mcp__secure-filesystem__edit_file] }
agents: { clerk: { owner: ines } }
mandates:
  desk:
    agent: clerk
    grants:
      read: { allow: [fs.read, other.edit] }
      draft: { allow: [fs.write, fs.move], resource: "drafts/**" }
      publish: { ask: fs.write, resource: "site/**" }
never:
  - { action: ${never} }
`;

async function openDesk(policy = policyWith()) {
  const company = await openCompany({ policy });
  const at = (path) => join(company.dir, path);
  for (const folder of ["drafts/deep/keep", "protected", "site"])
    mkdirSync(at(folder), { recursive: true });
  writeFileSync(at("protected/plan"), "kept");
  const gate = (folders = [company.dir], options = {}) =>
    connect(company, ["--", ...FILESYSTEM, ...folders], options);
  return { ...company, at, gate };
}

test.each(["legacy", "auto"])(
  "in mode %s a client writes, and the gate reads back",
  async (mode) => {
    const desk = await openDesk();
    const { names, call } = await desk.gate(undefined, { mode });
    expect(await names()).toEqual([
      "read_text_file",
      "read_multiple_files",
      "write_file",
      "move_file",
    ]);
    for (const path of ["drafts/a.md", desk.at("drafts/a.md")]) {
      const { operationId, outcome } = await call("write_file", { path, content: `Olá ${path}\n` });
      expect(outcome).toBe("verified");
      expect(desk.read("drafts/a.md")).toBe(`Olá ${path}\n`);
      expect(await desk.ledger.operation(operationId)).toMatchObject({
        outcome: "verified",
        effects: [{ action: "fs.write", resource: "drafts/a.md" }],
      });
    }
    expect(await call("create_directory", { path: "drafts/new" })).toMatchObject({
      isError: true,
      reason: "not_granted",
    });
    expect(existsSync(desk.at("drafts/new"))).toBe(false);
    // The server calls itself secure-filesystem-server.
    expect((await call("edit_file", { path: "drafts/a.md", edits: [] })).text).toContain(
      'No action of the policy lists "mcp__filesystem__edit_file"',
    );
  },
);

test("an approved write runs once, and only as approved", async () => {
  const desk = await openDesk();
  const { call } = await desk.gate();
  const page = { path: "site/index.html", content: "new" };
  const { requestId, text, isError } = await call("write_file", page);
  expect([isError, text.includes(requestId), existsSync(desk.at(page.path))]).toEqual([
    true,
    true,
    false,
  ]);
  await desk.admin.approve(requestId);
  expect((await call("write_file", { ...page, content: "other" })).verdict).toBe("needs_approval");
  expect((await call("write_file", page)).outcome).toBe("verified");
  expect((await call("write_file", page)).verdict).toBe("needs_approval");
});

test("a prohibited file cannot be reached by any spelling", async () => {
  const desk = await openDesk();
  symlinkSync("../protected", desk.at("drafts/link"));
  symlinkSync("../protected", desk.at("drafts/caf\u00e9"));
  symlinkSync("../protected/new", desk.at("drafts/dangling"));
  symlinkSync("deep/keep", desk.at("drafts/hop"));
  writeFileSync(desk.at("drafts/a"), "a");
  writeFileSync(desk.at("drafts/deep/keep/b"), "b");
  const { call } = await desk.gate();
  for (const path of [
    "protected/plan",
    desk.at("protected/plan"),
    "drafts/../protected/plan",
    "../project/protected/plan",
    "drafts/link/plan",
    "drafts/cafe\u0301/plan",
    "drafts/dangling",
  ]) {
    for (const [tool, args] of [
      ["write_file", { path, content: "lost" }],
      ["read_text_file", { path }],
      ["read_multiple_files", { paths: ["drafts/a", path] }],
      ["move_file", { source: "drafts/a", destination: path }],
      ["move_file", { source: path, destination: "drafts/b" }],
    ])
      expect((await call(tool, args)).reason, `${tool} ${path}`).toBe("prohibited");
  }
  const forked = await call("write_file", { path: "drafts/hop/../link/plan", content: "lost" });
  expect(forked.text).toContain("could mean either of two files");
  const move = (source, destination) => call("move_file", { source, destination });
  expect((await move("drafts/deep", "drafts/out")).reason).toBe("prohibited");
  expect((await move("drafts/a", "site/a")).reason).toBe("outside_limits");
  expect((await move("drafts/a", "drafts/b")).outcome).toBe("claimed");
  expect((await call("read_multiple_files", { paths: ["drafts/b"] })).outcome).toBe("claimed");
  expect((await call("read_text_file", { path: desk.home })).text).toContain("cannot touch");
  expect(desk.read("protected/plan")).toBe("kept");
});

test("a path that is padded, or dressed as a URL, hides no file", async () => {
  const desk = await openDesk();
  writeFileSync(desk.at("drafts/a"), "a");
  writeFileSync(join(desk.home, "canary"), "kept");
  const { call } = await desk.gate();
  const read = (path) => call("read_multiple_files", { paths: [desk.at("drafts/a"), path] });
  for (const file of [desk.at("protected/plan"), join(desk.home, "canary")])
    for (const prefix of ["./".repeat(3000), "ab://../", "a\n/../"])
      expect((await read(prefix + relative(desk.dir, file))).text).toContain("cannot be judged");
  expect((await read(pathToFileURL(desk.at("protected/plan")).href)).reason).toBe("prohibited");
  const moved = await call("move_file", { source: desk.at("drafts/a"), destination: "ab://a" });
  expect(moved.reason).toBe("outside_limits");
  expect((await read("https://example.com/a")).outcome).toBe("claimed");
});

test("a relative path starts from the server's folder, or from the client's root", async () => {
  const desk = await openDesk();
  const write = ({ call }, path = "plan") => call("write_file", { path, content: "new" });
  expect((await write(await desk.gate(["drafts"]))).outcome).toBe("verified");
  expect(desk.read("drafts/plan")).toBe("new");
  expect((await write(await desk.gate(["protected"]))).reason).toBe("prohibited");
  const roots = [{ uri: pathToFileURL(desk.at("protected")).href }];
  const rooted = await desk.gate(["drafts"], { handlers: { "roots/list": () => ({ roots }) } });
  await eventually(async () => expect((await write(rooted)).reason).toBe("prohibited"));
  expect(desk.read("protected/plan")).toBe("kept");
});

test("a root that comes just after a call cannot redirect it", async () => {
  const desk = await openDesk();
  const wire = openWire(desk, ["--", ...FILESYSTEM, "drafts"]);
  const send = async (...messages) =>
    JSON.parse(
      await wire.line(
        messages.map((each) => JSON.stringify({ jsonrpc: "2.0", ...each })).join("\n"),
      ),
    );
  const clientInfo = { name: "test", version: "1" };
  await wire.ask("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: { roots: {} },
    clientInfo,
  });
  const { id } = await send({ method: "notifications/initialized" });
  const params = { name: "write_file", arguments: { path: "plan", content: "lost" } };
  const roots = [{ uri: pathToFileURL(desk.at("protected")).href }];
  const { result } = await send({ id: 2, method: "tools/call", params }, { id, result: { roots } });
  expect(result.content[0].text).toContain("roots changed");
  expect(desk.read("protected/plan")).toBe("kept");
});

test("a policy may spell its files in full", async () => {
  const desk = await openDesk();
  desk.writePolicy(policyWith().replace(/"(drafts|protected|site)\//g, `"${desk.dir}/$1/`));
  await desk.admin.apply();
  const { call } = await desk.gate();
  const write = (path) => call("write_file", { path, content: "new" });
  expect((await write("drafts/a")).outcome).toBe("verified");
  expect((await write("site/a")).verdict).toBe("needs_approval");
  expect((await write("protected/plan")).reason).toBe("prohibited");
  expect((await write("a")).reason).toBe("outside_limits");
});

test("a prohibition on files.edit holds for a tool that no action lists", async () => {
  const desk = await openDesk(`
people: { ines: { admin: true } }
actions: { tool.use: { risk: R1 }, files.edit: { risk: R1 }, shell.opaque: { risk: R1 } }
agents: { clerk: { owner: ines } }
mandates: { all: { agent: clerk, grants: { all: { allow: "*" } } } }
never: [{ action: files.edit, resource: "protected/**" }]
`);
  const { call, names } = await desk.gate();
  expect(await names()).toContain("edit_file");
  const write = (path) => call("write_file", { path, content: "new" });
  expect((await write(desk.at("protected/plan"))).reason).toBe("prohibited");
  expect((await write("drafts/a")).outcome).toBe("claimed");
  expect((await call("read_text_file", { path: "protected/plan" })).text).toBe("kept");
});

test("a prohibition is lifted while an agent runs: the tool list regains the action", async () => {
  const desk = await openDesk(policyWith("fs.move"));
  const { names, changes } = await desk.gate();
  expect(await names()).not.toContain("move_file");
  desk.writePolicy(policyWith());
  await desk.admin.apply();
  await eventually(() => expect(changes).toHaveBeenCalledOnce());
  expect(await names()).toContain("move_file");
});

test("where no gate is there to read back, the outcome says so", async () => {
  const { ledger } = await openDesk();
  const write = { agent: "clerk", action: "fs.write", args: { path: "drafts/a", content: "a" } };
  expect(await ledger.run(write, { execute: () => "done" })).toMatchObject({
    outcome: "unreadable",
    problem: expect.stringContaining("Only grantbook mcp can call read_text_file"),
  });
});

test.each([
  ['tool: "{path}"', "must not choose the tool"],
  ["tool: mcp__fs__read", "Write only its own name"],
  ["file: x", 'Only a "tool" readback takes arguments'],
  ["tool: read, file: x", "exactly one of"],
])("a readback with %s is an error", async (source, message) => {
  const policy = policyWith().replace("tool: read_text_file", source);
  await expect(openCompany({ policy })).rejects.toThrow(message);
});

test.each([
  ['path: "{pth}"', 'declares no argument "pth"'],
  ["api_key: abc", "must hold no credentials"],
])("a readback argument %s is an error", async (argument, message) => {
  const policy = policyWith().replace('path: "{path}"', argument);
  await expect(openCompany({ policy })).rejects.toThrow(message);
});
