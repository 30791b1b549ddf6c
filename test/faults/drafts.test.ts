import { spawnSync } from "node:child_process";
import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codingProject } from "../hooks/support.js";
import { BUILT_CLI, openCompany } from "../support/company.js";

const FOLDER = "agents/clerk";
const THE_USERS = ["AGENTS.md.1234567", "AGENTS.md.20270102", ".grantbook-draft-notes"];

/** Kills its process just before the rename for which the condition holds. */
const killer = (condition) => `
  const fs = require("node:fs"), { renameSync } = fs;
  let count = 0;
  fs.renameSync = (...paths) =>
    ${condition} ? process.kill(process.pid, "SIGKILL") : renameSync(...paths);`;

test.each([1, 2])("sync clears what a kill at rename %i left, and nothing else", async (nth) => {
  const { dir, home, cli, ledger, read } = await openCompany();
  const names = () => readdirSync(join(dir, FOLDER)).sort();
  const whole = read(`${FOLDER}/AGENTS.md`);
  for (const name of ["AGENTS.md", ...THE_USERS]) {
    writeFileSync(join(dir, FOLDER, name), "");
    utimesSync(join(dir, FOLDER, name), 0, 0);
  }
  const before = names();
  writeFileSync(join(dir, "killer.cjs"), killer(`++count === ${nth}`));
  const { signal } = spawnSync(process.execPath, ["-r", "./killer.cjs", BUILT_CLI, "sync"], {
    cwd: dir,
    env: { ...process.env, GRANTBOOK_HOME: home },
  });
  expect(signal).toBe("SIGKILL");
  await cli("sync", "--check");
  expect(names()).toHaveLength(before.length + 1);

  // The file is right again, so this sync has nothing to write.
  writeFileSync(join(dir, FOLDER, "AGENTS.md"), whole);
  await ledger.sync();
  expect(names()).toEqual(before);
});

const INSTALL = ["install", "codex", "--agent", "coder"];
const IMPORT = ["import", "claude-settings", "--owner", "ann", "--force"];

test.each([
  [INSTALL, "info/exclude", INSTALL],
  [INSTALL, "hooks.json", INSTALL],
  [INSTALL, "hooks.json", [...INSTALL, "--user"]],
  [INSTALL, "hooks.json", ["uninstall", "codex"]],
  [IMPORT, "grantbook.yaml", IMPORT],
])("what %j leaves if killed at %s is cleared by %j", async (killed, file, next) => {
  const { dir, env, cli, write } = await codingProject();
  const drafts = () =>
    readdirSync(dir, { recursive: true }).filter((name) => name.includes(".grantbook-draft-"));
  write(".claude/settings.json", {});
  write("../killer.cjs", killer(`paths[1].endsWith("${file}")`));
  spawnSync(process.execPath, ["-r", "../killer.cjs", BUILT_CLI, ...killed], { cwd: dir, env });
  expect(drafts()).toHaveLength(1);
  expect((await cli(...next)).exit).toBe(0);
  expect(drafts()).toEqual([]);
});

test("a draft that another process is still writing stays", async () => {
  const { dir, cli } = await openCompany();
  const draft = `.grantbook-draft-${process.pid}-0123abcd`;
  writeFileSync(join(dir, FOLDER, draft), "");
  await cli("sync");
  expect(readdirSync(join(dir, FOLDER))).toContain(draft);
  utimesSync(join(dir, FOLDER, draft), 0, 0);
  await cli("sync");
  expect(readdirSync(join(dir, FOLDER))).toEqual(["AGENTS.md"]);
});
