/** What the programs that read instruction files need of them. A host is known by the path. */
import type { Agent } from "../../domain/policy/policy.js";
import { visible } from "../../domain/text.js";

export interface Limit {
  readonly max: number;
  readonly unit: "bytes" | "characters";
  /** Completes "… and ", for a file that is over it. */
  readonly consequence: string;
}

/** A path with `/` separators, and a way to ask what lies beside it. */
export interface Place {
  readonly path: string;
  hasSibling(name: string): boolean;
}

const CODEX_FILE = /\/AGENTS(?:\.override)?\.md$/i;
const CLAUDE_RULE = /\/\.claude\/rules\/.*\.md$/i;
const CLAUDE_MEMORY = /\/CLAUDE(?:\.local)?\.md$/i;
const SUBAGENT = /\/\.claude\/agents\/(?:.*\/)?([^/]+)\.md$/i;
const SKILL = /([^/]*)\/SKILL\.md$/i;
const CURSOR_RULE = /\.mdc$/i;
const COPILOT_RULE = /\.instructions\.md$/i;

const isOpenClaw = ({ path, hasSibling }: Place): boolean =>
  /\/(?:SOUL|IDENTITY)\.md$/.test(path) ||
  (/\/(?:AGENTS|TOOLS)\.md$/.test(path) && (path.includes("/.openclaw/") || hasSibling("SOUL.md")));

const OPENCLAW: Limit = { max: 20_000, unit: "characters", consequence: "OpenClaw cuts it short" };
const CODEX: Limit = { max: 32 * 1024, unit: "bytes", consequence: "Codex cuts it short" };
const CLAUDE: Limit = { max: 4 * 1024 * 1024, unit: "bytes", consequence: "Claude Code skips it" };

export function limitOf(place: Place): Limit | undefined {
  if (isOpenClaw(place)) return OPENCLAW;
  if (CODEX_FILE.test(place.path)) return CODEX;
  return CLAUDE_MEMORY.test(place.path) || CLAUDE_RULE.test(place.path) ? CLAUDE : undefined;
}

export const sizeOf = (text: string, { unit }: Limit): number =>
  unit === "bytes" ? new TextEncoder().encode(text).length : text.length;

const slug = (text: string): string =>
  (
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? []
  )
    .join("-")
    .slice(0, 64)
    .replace(/-$/, "");

/** One quoted YAML line. Hosts scan the raw file for commands, imports, tags and `---`. */
const yamlText = (text: string): string =>
  JSON.stringify(visible(text.replace(/\s+/g, " ")).slice(0, 1024).toWellFormed()).replace(
    /[`<>@]|-(?=-)/g,
    (character) => `\\x${character.charCodeAt(0).toString(16)}`,
  );

/** The front matter without which the host would not load a new file, or nothing. */
export function frontMatterFor(path: string, id: string, card: Agent): string {
  const ownName = (SKILL.exec(path) ?? SUBAGENT.exec(path))?.[1];
  if (ownName !== undefined) {
    const name = slug(ownName) || slug(id) || "agent";
    const description = card.purpose ?? `The identity and authority of ${card.name ?? id}.`;
    return `---\nname: "${name}"\ndescription: ${yamlText(description)}\n---\n\n`;
  }
  if (CURSOR_RULE.test(path)) return "---\nalwaysApply: true\n---\n\n";
  return COPILOT_RULE.test(path) ? '---\napplyTo: "**"\n---\n\n' : "";
}

/** By line, not as YAML: Cursor itself writes front matter that is not (`globs: *.ts`). */
const sets = (frontMatter: string, key: string, value = ""): boolean =>
  new RegExp(`^["']?${key}["']?[ \\t]*:[ \\t]*${value}`, "m").test(frontMatter);

function frontMatterWarning(path: string, frontMatter: string): string | undefined {
  if (SKILL.test(path) || SUBAGENT.test(path)) {
    if (sets(frontMatter, "name") && sets(frontMatter, "description")) return undefined;
    return "The host may not load this file: give it front matter with a name and a description.";
  }
  if (CURSOR_RULE.test(path) && !sets(frontMatter, "alwaysApply", "true\\b")) {
    return "Cursor loads this rule only at times: put alwaysApply: true in its front matter.";
  }
  if (
    COPILOT_RULE.test(path) &&
    !sets(frontMatter, "applyTo", "[\"']?\\*\\*(?:/\\*)?[\"']?\\s*$")
  ) {
    return 'Copilot loads this file only at times: put applyTo: "**" in its front matter.';
  }
  if (CLAUDE_RULE.test(path) && sets(frontMatter, "paths")) {
    return "Claude Code loads this rule only for some files: remove paths from its front matter.";
  }
  return undefined;
}

/** Why the agent might never see what this file says. */
export function warningFor(place: Place, frontMatter: string): string | undefined {
  const { path } = place;
  if (/\/\.cursor\/rules\/.*\.md$/i.test(path)) {
    return "Cursor ignores .md files in .cursor/rules: name it .mdc.";
  }
  if (path.includes("/.github/instructions/") && !COPILOT_RULE.test(path)) {
    return "Copilot ignores this file: end its name in .instructions.md.";
  }
  if (isOpenClaw(place)) {
    if (path.endsWith("/TOOLS.md")) return "OpenClaw no longer reads TOOLS.md: use AGENTS.md.";
    if (path.endsWith("/AGENTS.md")) return undefined;
    return "OpenClaw's subagents get only AGENTS.md, and will not see this file.";
  }
  if (path.endsWith("/AGENTS.md") && place.hasSibling("AGENTS.override.md")) {
    return "Codex reads the AGENTS.override.md beside this file instead of it.";
  }
  return frontMatterWarning(path, frontMatter);
}
