/** A small project on disk, and the gate's answer to a tool call in it. No command is ever run. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { dump, load } from "js-yaml";
import { afterAll } from "vitest";
import { judge } from "../../src/domain/gate/gate.js";
import { tableOf } from "../../src/domain/gate/table.js";
import { orThrow } from "../../src/domain/refusal.js";
import { authorityOf } from "../../src/domain/state/authority.js";
import { codingPolicy } from "../../src/services/policy/coding-preset.js";
import { parsePolicy } from "../../src/services/policy/policy-file.js";
import { toolEffects } from "../../src/services/tool-effects.js";

const userHome = realpathSync(mkdtempSync(join(tmpdir(), "grantbook-")));
afterAll(() => rmSync(userHome, { recursive: true, force: true }));

export const place = {
  userHome,
  root: join(userHome, "project"),
  home: join(userHome, ".local/share/grantbook"),
};

export function write(path, text = "") {
  const file = join(place.root, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

const FILES = `a.ts b.ts README.md package.json .env .env.example src/index.ts src/util/text.ts sub/x.txt
  build/out.js docs/guide.md work/notes.txt protected/a.txt vault/inner/deep.txt config/server.key
  node_modules/grantbook/dist/cli.cjs .git/refs/heads/docs .git/hooks/pre-commit ../.bashrc
  ../.ssh/id_ed25519 ../.aws/credentials ../other/file.txt ../.claude/settings.json
  ../.local/share/grantbook/keys/ann.json`;
for (const path of FILES.split(/\s+/)) write(path);
write(".git/HEAD", "ref: refs/heads/feature\n");
write(".git/config", "[alias]\n\tst = status\n\tshove = push --force\n");
for (const [link, target] of Object.entries({
  "work/shortcut": "../protected",
  "work/dangling": "../protected/new.txt",
  "work/innocent.txt": "../.env",
  "work/out": "../../other",
  "work/ledger": place.home,
  "work/gb": "../node_modules/grantbook/dist/cli.cjs",
})) {
  symlinkSync(target, join(place.root, link));
}

export function policyWith(change = (_policy) => {}) {
  const policy = load(codingPolicy("ann"));
  change(policy);
  return dump(policy);
}

export const tableWith = (change) =>
  tableOf(authorityOf(orThrow(parsePolicy(policyWith(change), "grantbook.yaml"))));

export const prohibiting = (...never) => tableWith((policy) => Object.assign(policy, { never }));

export const PRESET = tableWith();

export const mapTool = (host, tool, input, table = PRESET) =>
  toolEffects({ ...place, cwd: place.root, table, agent: "coder", host, tool, input });

export const mapCommand = (command, table) => mapTool("claude-code", "Bash", { command }, table);

const STRICTEST_FIRST = ["block", "insufficient_data", "needs_approval"];

export function verdictOf(mapped, table = PRESET) {
  if ("refused" in mapped) return "refused";
  const verdicts = mapped.effects.map(
    (effect) => judge(table, { agent: "coder" }, effect, { now: Date.now }).verdict,
  );
  return STRICTEST_FIRST.find((verdict) => verdicts.includes(verdict)) ?? "allow";
}

export const named = ({ effects }) =>
  effects.map(({ action, resource }) => (resource ? `${action} ${resource}` : action));

/** One command a line. `⏎` stands for a line break within one, and `§` for a dollar sign. */
export const lines = ({ raw }) =>
  raw[0]
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n").replaceAll("§", "$").replaceAll("\\`", "`"))
    .filter(Boolean);

/** The commands that get another verdict, each with what it got. */
export async function exceptions(commands, expected, table = PRESET) {
  const found = [];
  for (const command of commands) {
    const mapped = await mapCommand(command, table);
    const verdict = verdictOf(mapped, table);
    if (verdict !== expected)
      found.push(`${command} → ${verdict}: ${mapped.refused ?? named(mapped)}`);
  }
  return found;
}
