/** Claude Code's permission rules: how they are written, and which of them the host ignores. */
import { globMatcher, pathMatcher } from "../../../domain/gate/pattern.js";
import type { Stance } from "../../claims/stance.js";
import { present } from "../../collections.js";
import type { Finding, RuleCitation } from "../finding.js";

/** In the order in which the host tries them. */
export const LISTS = { deny: "never", ask: "ask", allow: "may" } as const;

export interface Rule extends RuleCitation {
  readonly level: Stance;
  readonly tool: string;
  /** What stands in the brackets, in one spelling. Absent for every use of the tool. */
  readonly pattern: string | undefined;
  matches(tool: string, subject: string): boolean;
}

export interface Settings {
  /** Those that the host heeds, in the order in which it tries them. */
  readonly rules: readonly Rule[];
  readonly ignored: readonly Finding[];
  readonly mode: (RuleCitation & { readonly name: string }) | undefined;
  readonly folders: readonly RuleCitation[];
}

const TOOLS =
  "Bash Read Edit Write MultiEdit NotebookEdit Glob Grep WebFetch WebSearch Agent Task Skill".split(
    " ",
  );
const STAND_INS: Readonly<Record<string, string>> = {
  Write: "Edit",
  MultiEdit: "Edit",
  NotebookEdit: "Edit",
  Glob: "Read",
  Grep: "Read",
};

/** A gitignore pattern as resource patterns. `?` and `[…]` become `*`, which is wider. */
export function resourcesOf(pattern: string): string[] {
  const path = pattern.replace(/\?|\[[^\]]*\]/g, "*").replace(/(?<=[^/~.])\/$|^\.\/(?=.)/g, "");
  const anywhere = path.includes("/") || path.startsWith("**") ? path : `**/${path}`;
  const rooted = anywhere
    .replace(/^\//, "")
    .replace(/\/$/, "/**")
    .replace(/^(?:\*\*\/)?\.?$|^\.\//, "**");
  const isFile = /\*\*$|\*\.\w+$/.test(rooted);
  return isFile ? [rooted.replace(/^\*{3,}$/, "**")] : [rooted, `${rooted}/**`];
}

function subjectTest(tool: string, pattern: string): (subject: string) => boolean {
  if (tool === "Read" || tool === "Edit") {
    const matcher = pathMatcher(resourcesOf(pattern), false);
    return (path) => matcher.matches(path);
  }
  // `ls *` takes in a bare `ls` too.
  const matcher = globMatcher(
    present([pattern, /^[^*]+ \*$/.test(pattern) && pattern.slice(0, -2)]),
  );
  return (subject) => matcher.matches(subject);
}

type Flaw = readonly [why: string, mend: string];

function flawIn(list: string, tool: string, pattern: string | undefined): Flaw | undefined {
  const write = (rule: string) => `Write ${rule}.`;
  const known = TOOLS.find((each) => each.toLowerCase() === tool.toLowerCase());
  const brackets = pattern === undefined ? "" : `(${pattern})`;
  if (known !== undefined && known !== tool)
    return ["Tool names are case-sensitive.", write(known + brackets)];
  if (list === "allow" && tool.includes("*") && !/^mcp__[^*]+?__/.test(tool))
    return [
      "An allow rule can have a * in a tool's name only after mcp__SERVER__.",
      "Name each server or tool.",
    ];
  if (/^[a-z]/.test(tool) && !tool.startsWith("mcp__"))
    return ["It names no tool.", write(`Bash(${pattern ?? `${tool} *`})`)];
  if (pattern === undefined) return undefined;
  if (Object.hasOwn(STAND_INS, tool))
    return ["A path counts only in Read(…) and Edit(…).", write(STAND_INS[tool] + brackets)];
  if (tool === "WebSearch" || (list === "allow" && tool.startsWith("mcp__")))
    return ["This tool takes nothing in brackets.", write(tool)];
  if (tool === "WebFetch" && !/^domain:[^/]+$/.test(pattern))
    return ["WebFetch rules match a domain only.", write("WebFetch(domain:HOST)")];
  if (tool !== "Bash") return undefined;
  if (pattern.startsWith("command:"))
    return ["A command needs no label.", write(`Bash(${pattern.slice(8)})`)];
  if (/^[^*]*= \*$/.test(pattern))
    return ['It matches only if a space follows the "=".', write(`Bash(${pattern.slice(0, -2)}*)`)];
  return pattern.includes(":* ")
    ? ["A :* is a wildcard only at the end.", "Write * in its place."]
    : undefined;
}

export const ignoredRule = (rule: RuleCitation, [why, mend]: Flaw): Finding => ({
  kind: "ignored_rule",
  severity: "warning",
  file: rule.file,
  line: rule.line,
  text: rule.text,
  action: null,
  message: why,
  rule: citationOf(rule),
  mend: { policy: mend },
});

export const citationOf = ({ text, list, file, line }: RuleCitation): RuleCitation => ({
  text,
  list,
  file,
  line,
});

export const describeRule = ({ text, list }: RuleCitation): string =>
  Object.hasOwn(LISTS, list) ? `the ${list} rule ${text}` : `${list} ${text}`;

function readRule(written: RuleCitation): Rule | Flaw {
  const [, tool, inside] = /^([\w*.-]+)(?:\((.*)\))?$/s.exec(written.text.trim()) ?? [];
  if (tool === undefined)
    return ["It is not of the form Tool or Tool(pattern).", "Write it as, say, Bash(git push *)."];
  const given = tool === "Bash" ? inside?.trim().replace(/:\*$/, " *") : inside?.trim();
  const pattern = /^(?:|\*|domain:\*)$/.test(given ?? "") ? undefined : given;
  if (/[^\S ]|\p{Cf}/u.test(pattern?.replaceAll("\n", "") ?? ""))
    return [
      "It holds a no-break space or an invisible character, which no call does.",
      "Retype it.",
    ];
  const flaw = flawIn(written.list, tool, pattern);
  if (flaw !== undefined) return flaw;
  const names = globMatcher(/^mcp__(?!.*__)/.test(tool) ? [tool, `${tool}__*`] : [tool]);
  const fits = pattern === undefined ? () => true : subjectTest(tool, pattern);
  const level = LISTS[written.list as keyof typeof LISTS];
  return {
    ...written,
    level,
    tool,
    pattern,
    matches: (name, subject) => names.matches(name) && fits(subject),
  };
}

/** Stands in for a star: only a star of the other rule can match it. */
const ANY = "\0";

function shadows(first: Rule, { tool, pattern, level }: Rule): boolean {
  if (first.level === level || (pattern === undefined && first.pattern !== undefined)) return false;
  const isPath = pattern !== undefined && (tool === "Read" || tool === "Edit");
  const subjects = isPath ? resourcesOf(pattern).slice(0, 1) : [pattern ?? ""];
  const name = /^mcp__(?!.*__)/.test(tool) ? `${tool}__${ANY}` : tool.replaceAll("*", ANY);
  return subjects.every((each) =>
    first.matches(name, each.replaceAll("**", `${ANY}/${ANY}`).replaceAll("*", ANY)),
  );
}

/** Rules that the host heeds, though hardly as they were meant. */
function misreadingOf({ tool, pattern = "" }: Rule): Flaw | undefined {
  if (tool === "Bash" && /^(?:DROP|TRUNCATE|DELETE|ALTER)\b/.test(pattern))
    return [
      "It matches only a command that begins with these words, which SQL given to a client does not.",
      `Write Bash(*${pattern.replace(/ ?\*$/, "")}*).`,
    ];
  if ((tool === "Read" || tool === "Edit") && /^\/(?:Users|home|etc|tmp|var)\//.test(pattern))
    return [
      "One slash starts at the project, not at the root of the disk.",
      `Write ${tool}(/${pattern}).`,
    ];
  return undefined;
}

export function readRules(written: readonly RuleCitation[]): Pick<Settings, "rules" | "ignored"> {
  const rules: Rule[] = [];
  const ignored: Finding[] = [];
  for (const list of Object.keys(LISTS)) {
    const earlier = [...rules];
    for (const each of written.filter((rule) => rule.list === list)) {
      const rule = readRule(each);
      if (!("tool" in rule)) {
        ignored.push(
          ignoredRule(each, [`Claude Code ignores this ${list} rule. ${rule[0]}`, rule[1]]),
        );
        continue;
      }
      const above = earlier.find((first) => shadows(first, rule));
      const flaw: Flaw | undefined = above
        ? [
            `This ${list} rule is never reached: ${describeRule(above)} comes first, however specific this one is.`,
            `Remove it, or narrow ${above.text}.`,
          ]
        : misreadingOf(rule);
      if (flaw !== undefined)
        ignored.push({ ...ignoredRule(each, flaw), ...(above && { rule: citationOf(above) }) });
      if (above === undefined) rules.push(rule);
    }
  }
  return { rules, ignored };
}
