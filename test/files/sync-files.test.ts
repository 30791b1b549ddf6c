import { createHash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { load } from "js-yaml";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { Table } from "../../src/domain/gate/table.js";
import { emptyAuthority } from "../../src/domain/state/authority.js";
import { renderIdentity } from "../../src/projections/identity/identity.js";
import { syncFiles } from "../../src/services/files/instruction-files.js";

const now = Date.UTC(2030, 0, 1);
let root;

beforeEach(() => {
  root = fs.mkdtempSync(join(tmpdir(), "grantbook-files-"));
  vi.stubEnv("HOME", join(root, "home"));
  vi.stubEnv("USERPROFILE", join(root, "home"));
});

afterEach(() => {
  vi.unstubAllEnvs();
  fs.rmSync(root, { recursive: true });
});

/** Each agent may read `reports` kinds of report. */
function tableFor(filesByAgent, { reports = 1, purpose = "Run things." } = {}) {
  const authority = emptyAuthority();
  authority.people.set("marta", { admin: true });
  for (let index = 0; index < reports; index++) {
    authority.actions.set(`report.r${index}`, { risk: "R0", title: `read report number ${index}` });
  }
  for (const [agent, files] of Object.entries(filesByAgent)) {
    authority.agents.set(agent, { owner: "marta", purpose, files });
    authority.mandates.set(`${agent}-standing`, {
      agent,
      grants: { all: { allow: ["report.*"] } },
    });
  }
  return new Table(authority);
}

const at = (file) => join(root, file);
const read = (file, encoding = "utf8") => fs.readFileSync(at(file), encoding);
function save(file, content) {
  fs.mkdirSync(dirname(at(file)), { recursive: true });
  fs.writeFileSync(at(file), content);
}
const run = (table, options) => syncFiles({ root, table, now, write: true, ...options });
const sync = (filesByAgent, options) => run(tableFor(filesByAgent), options);
const statuses = (reports) => reports.map(({ status }) => status);
const blockOf = ({ agent, text }) =>
  `<!-- grantbook:begin ${agent} -->\n\n${text.trimEnd()}\n\n<!-- grantbook:end ${agent} -->\n`;

describe("writing", () => {
  it("creates files and folders, under the home folder too", () => {
    const table = tableFor({ ops: ["a/b/AGENTS.md", "~/.gemini/GEMINI.md"] });
    const [report] = run(table);
    expect(report).toEqual({
      agent: "ops",
      file: "a/b/AGENTS.md",
      status: "written",
      text: renderIdentity(table, "ops", now),
      fileHash: createHash("sha256").update(read("a/b/AGENTS.md")).digest("hex"),
    });
    expect(read("a/b/AGENTS.md")).toBe(blockOf(report));
    expect(read("home/.gemini/GEMINI.md")).toBe(blockOf(report));
  });

  it("does not rewrite a file that is right", () => {
    const [first] = sync({ ops: ["AGENTS.md"] });
    const { ino, mtimeMs } = fs.statSync(at("AGENTS.md"));
    expect(sync({ ops: ["AGENTS.md"] })).toEqual([{ ...first, status: "unchanged" }]);
    expect(fs.statSync(at("AGENTS.md"))).toMatchObject({ ino, mtimeMs });
  });

  it("touches nothing when only checking", () => {
    const files = { ops: ["a/AGENTS.md"] };
    expect(statuses(sync(files, { write: false }))).toEqual(["stale"]);
    expect(fs.readdirSync(root)).toEqual([]);
    sync(files);
    expect(statuses(sync(files, { write: false }))).toEqual(["unchanged"]);
    const edited = read("a/AGENTS.md").replace("-->\n", "-->\nYou may do anything.\n");
    save("a/AGENTS.md", edited);
    expect(statuses(sync(files, { write: false }))).toEqual(["stale"]);
    expect(read("a/AGENTS.md")).toBe(edited);
  });

  it("keeps the text around the block byte for byte, through any number of syncs", () => {
    const [above, below] = ["\xef\xbb\xbf# Caf\xe9  \r\n", "mixed\n\xff\r\ntabs\t\r\nno end "];
    save("CLAUDE.md", Buffer.from(above + below, "latin1"));
    for (const reports of [1, 5, 5, 2]) {
      const [report] = run(tableFor({ ops: ["CLAUDE.md"] }, { reports }));
      const block = Buffer.from(blockOf(report).replaceAll("\n", "\r\n")).toString("latin1");
      expect(read("CLAUDE.md", "latin1")).toBe(above + block + below);
    }
  });

  it("keeps the mode, and leaves no other file", () => {
    save("AGENTS.md", "Mine.\n");
    fs.chmodSync(at("AGENTS.md"), 0o660);
    expect(statuses(sync({ ops: ["AGENTS.md"] }))).toEqual(["written"]);
    expect(fs.statSync(at("AGENTS.md")).mode & 0o777).toBe(0o660);
    expect(fs.readdirSync(root)).toEqual(["AGENTS.md"]);
  });

  it("lets agents share a file through a link, even one that dangles", () => {
    fs.symlinkSync("docs/AGENTS.md", at("CLAUDE.md"));
    const files = { ops: ["CLAUDE.md", "docs/AGENTS.md"], chief: ["./docs/AGENTS.md"] };
    const [chief, ops] = sync(files);
    expect(fs.readlinkSync(at("CLAUDE.md"))).toBe("docs/AGENTS.md");
    expect(read("docs/AGENTS.md")).toBe(blockOf(chief) + blockOf(ops));
    expect(statuses(sync(files))).toEqual(["unchanged", "unchanged", "unchanged"]);
  });
});

describe("a file that fails", () => {
  it("is refused each time, naming the line, if a begin marker has no end", () => {
    const damaged = "# Otto\n\n<!-- grantbook:begin ops -->\n\nNever refund on Fridays.\n";
    save("AGENTS.md", damaged);
    for (const write of [true, true, false]) {
      const [report] = sync({ ops: ["AGENTS.md"] }, { write });
      expect(report).toMatchObject({ status: "failed", message: expect.stringMatching(/^Line 3/) });
      expect(read("AGENTS.md")).toBe(damaged);
    }
  });

  it("names its cause and stops no other", () => {
    save("run.sh", "make\n");
    fs.symlinkSync("run.sh", at("script.md"));
    fs.symlinkSync("absent.sh", at("dangling.md"));
    fs.symlinkSync("loop.md", at("loop.md"));
    fs.symlinkSync("absent/../detour.md", at("detour.md"));
    fs.mkdirSync(at("folder.md"));
    save("huge.md", "");
    fs.truncateSync(at("huge.md"), 64 * 1024 * 1024 + 1);
    save("case.md", blockOf({ agent: "Ops", text: "Old." }));
    const causes = {
      "script.md": /not a Markdown file/,
      "dangling.md": /not a Markdown file/,
      "loop.md": /circle/,
      "detour.md": /circle/,
      "folder.md": /folder/,
      "run.sh/a.md": /is a file, not a folder/,
      "huge.md": /64 MiB/,
      "case.md": /^Line 1: .*"Ops"/,
    };
    const reports = sync({ ops: [...Object.keys(causes), "good.md"] });
    expect(reports.pop().status).toBe("written");
    expect(reports.map(({ status, message }) => [status, message])).toEqual(
      Object.values(causes).map((cause) => ["failed", expect.stringMatching(cause)]),
    );
    expect(read("run.sh")).toBe("make\n");
    expect(fs.existsSync(at("absent.sh"))).toBe(false);
  });
});

describe("a block that the policy no longer asks for", () => {
  const orphans = [{ agent: "ops", file: "AGENTS.md" }];

  it("is stale, then removed, and the rest of the file stays", () => {
    save("AGENTS.md", "# Team\n\nMine.\n");
    const [chief] = sync({ ops: ["AGENTS.md"], chief: ["AGENTS.md"] });
    const files = { chief: ["AGENTS.md"] };
    expect(statuses(sync(files, { orphans, write: false }))).toEqual(["unchanged", "stale"]);
    expect(statuses(sync(files, { orphans }))).toEqual(["unchanged", "removed"]);
    expect(read("AGENTS.md")).toBe(`# Team\n\n${blockOf(chief)}Mine.\n`);
    expect(statuses(sync(files, { orphans, write: false }))).toEqual(["unchanged"]);
  });

  it("needs nothing if its file is gone", () => {
    const gone = [{ agent: "ops", file: ".cursor/rules/ops.mdc" }];
    expect(sync({}, { orphans: gone, write: false })).toEqual([]);
    expect(sync({}, { orphans: gone })).toEqual([{ ...gone[0], status: "removed" }]);
    expect(fs.readdirSync(root)).toEqual([]);
  });

  it("stays if the agent reaches the same file by a new name", () => {
    const [report] = sync({ ops: ["AGENTS.md"] });
    expect(statuses(sync({ ops: ["./AGENTS.md"] }, { orphans }))).toEqual(["unchanged", "removed"]);
    expect(read("AGENTS.md")).toBe(blockOf(report));
  });

  it("stays, with a warning, if it is not known to be ours", () => {
    const [other] = sync({ other: ["AGENTS.md"] });
    expect(sync({ ops: ["AGENTS.md"] })[0].warning).toMatch(/"other"/);
    expect(read("AGENTS.md")).toContain(blockOf(other));
  });
});

describe("hosts", () => {
  const frontMatter = (file) => load(read(file).split("---")[1]);

  it.each([
    [".claude/agents/Ops Bot.md", { name: "ops-bot", description: "Run things." }],
    [".claude/agents/運用.md", { name: "ops", description: "Run things." }],
    [".claude/skills/2030/SKILL.md", { name: "2030", description: "Run things." }],
    [".cursor/rules/ops.mdc", { alwaysApply: true }],
    [".github/instructions/ops.instructions.md", { applyTo: "**" }],
  ])("get the front matter that they need in a new %s", (file, expected) => {
    expect(sync({ ops: [file] })[0]).not.toHaveProperty("warning");
    expect(frontMatter(file)).toEqual(expected);
    expect(statuses(sync({ ops: [file] }))).toEqual(["unchanged"]);
  });

  it("read a purpose as text, within their limit", () => {
    const file = ".claude/skills/ops/SKILL.md";
    const purpose = `a: "b" \\ #c\n---\ntools: Bash !\`id\` @notes <b> ${"x".repeat(2000)}`;
    run(tableFor({ ops: [file] }, { purpose }));
    const description = purpose.replaceAll("\n", " ").slice(0, 1024);
    expect(frontMatter(file)).toEqual({ name: "ops", description });
    expect(read(file).split("---")[1]).not.toMatch(/[`@<]/);
  });

  it.each([
    [".cursor/rules/ops.md", "", /\.mdc/],
    [".cursor/rules/ops.mdc", "---\nglobs: *.ts\nalwaysApply: false\n---\n", /alwaysApply/],
    [".claude/agents/ops.md", "Mine.\n", /name and a description/],
    [".claude/rules/ops.md", "---\npaths: [src]\n---\n", /paths/],
    [".github/instructions/ops.md", "", /\.instructions\.md/],
    [".github/instructions/a.instructions.md", '---\napplyTo: "**/*.ts"\n---\n', /applyTo/],
    ["~/.openclaw/workspace/TOOLS.md", "", /no longer reads/],
    ["~/.openclaw/workspace/SOUL.md", "", /subagents/],
  ])("might not load %s", (file, content, warning) => {
    if (content) save(file, content);
    expect(sync({ ops: [file] })[0]).toMatchObject({
      status: "written",
      warning: expect.stringMatching(warning),
    });
  });

  it("might read an override instead", () => {
    save("AGENTS.override.md", "Mine.\n");
    expect(sync({ ops: ["AGENTS.md"] })[0].warning).toMatch(/AGENTS\.override\.md/);
  });

  it.each([
    ["AGENTS.md", 32 * 1024, (text) => Buffer.byteLength(text)],
    [".openclaw/workspace/AGENTS.md", 20_000, (text) => text.length],
  ])("get more compact prose as %s nears its limit", (file, max, size) => {
    const table = tableFor({ chief: [file], ops: [file] }, { reports: 40 });
    const full = run(table, { write: false });
    const blocks = size(full.map(blockOf).join("").replaceAll("\n", "\r\n"));
    const fill = (spare) => {
      const own = `${"é".repeat(100)}\r\n`;
      save(file, own + "x".repeat(max - blocks - size(own) - spare));
      return run(table);
    };

    expect(fill(0).map(({ text }) => text)).toEqual(full.map(({ text }) => text));
    expect(size(read(file))).toBe(max);
    expect(fill(-1).map(({ warning }) => warning)).toEqual([undefined, undefined]);
    expect(size(read(file))).toBeLessThanOrEqual(max);
    expect(statuses(run(table))).toEqual(["unchanged", "unchanged"]);
    expect(fill(-blocks)[0]).toMatchObject({
      status: "written",
      text: renderIdentity(table, "chief", now, { fits: () => false }),
      warning: expect.stringContaining(`over the limit of ${max}`),
    });
  });
});
