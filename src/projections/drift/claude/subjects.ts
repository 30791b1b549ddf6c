/** Finds a file's claims, and for each the tool calls that would test it. */

import { entryOf } from "../../../domain/memo.js";
import { compileCatalogue } from "../../claims/catalogue.js";
import { type Claim, findClaims, type Origin, type Prose } from "../../claims/find.js";
import { distinct, grouped } from "../../collections.js";
import { isHowTo } from "../contradictions.js";
import { hasException, namesIn, sampleOf, stemsIn } from "../scope.js";
import { CODING_ACTIONS, type CodingAction, TYPICAL_USES, typicalFor } from "./catalogue.js";
import { programOf, type Use } from "./host.js";
import {
  forgeUses,
  isMeantBy,
  isWholeServer,
  MCP_NAME,
  type McpAction,
  mcpActions,
  writes,
} from "./mcp.js";
import { type Rule, resourcesOf } from "./rules.js";

/** What a file speaks of: all work in the project, that in some folders, or one task or subagent. */
export type Reach = "project" | "folder" | "task";

export interface Subject {
  readonly claim: Claim;
  readonly uses: readonly Use[];
  /** The command that the sentence quotes, if it does. */
  readonly command?: string;
  /** It covers only some uses of an action, so a general rule does not contradict it. */
  readonly isPart: boolean;
  /** `uses` are of the whole action, since the part could not be told from the words. */
  readonly isVague: boolean;
}

const ACTIONS = new Map(CODING_ACTIONS.map((action) => [action.id, action]));
const FILE_TOOLS: Readonly<Record<string, string>> = {
  "files.read": "Read",
  "secrets.read": "Read",
  "files.edit": "Edit",
};
const PROGRAMS = new Set([
  ...TYPICAL_USES.filter(({ tool }) => tool === "Bash").map(({ lead }) => programOf(lead)),
  ..."node python3 pip3 aws gcloud az psql mysql chmod chown mv cp sed brew apt scp rsync".split(
    " ",
  ),
]);
const QUOTED =
  /(\b(?:run|running|execute|executing) )?`(?:\$ )?([^`\n]{1,200})`|^[ \t]*(?:\$ )?([a-z][^`#\n]{1,200})/gim;
const MAX_QUOTED = 5000;

/** Code is a command if its program is well known, or named by a rule, or said to be run. `/review` is not. */
function quotedCommands(source: string, rules: readonly Rule[]): string[] {
  const ruled = new Set(
    rules.flatMap(({ tool, pattern }) => (tool === "Bash" && pattern ? programOf(pattern) : [])),
  );
  const commands = [...source.matchAll(QUOTED)].flatMap(([, isRun, span, line]) =>
    (span ?? line ?? "").split(/&&|;/).flatMap((part) => {
      const command = part.trim().replace(/\s+/g, " ");
      const program = programOf(command);
      // `git merge/rebase` is two commands, which the catalogue knows one by one.
      if (/^(?:\w+ ){1,2}\w+(?:\/\w+)+$/.test(command)) return [];
      return PROGRAMS.has(program) ||
        ruled.has(program) ||
        (isRun && /^(?:\.\.?\/|\/\w+\/|\.)?\w[\w./-]*$/.test(program))
        ? command
        : [];
    }),
  );
  return distinct(commands).slice(0, MAX_QUOTED);
}

export const bash = (subject: string): Use => ({ tool: "Bash", subject });

/** A command that the rule matches. */
export const sampleFor = (pattern: string): string =>
  pattern.replace(/ ?\*$/, "").replaceAll("*", "x");

function exampleOf(tool: string, pattern: string): [action: string | undefined, subject: string] {
  if (tool === "Bash") return [typicalFor(sampleFor(pattern))?.action, sampleFor(pattern)];
  if (tool === "WebFetch") return ["web.fetch", pattern.replaceAll("*", "x")];
  const path = sampleOf(resourcesOf(pattern)[0] ?? "");
  return [tool === "Edit" && !/^[/~]/.test(path) ? "files.edit" : undefined, path];
}

const allowances = new WeakMap<readonly Rule[], Map<string | undefined, Use[]>>();

/** The narrower calls that rules allow, such as `git commit -m *` for `git commit`. */
const allowedOf = (rules: readonly Rule[], id: string | undefined): readonly Use[] =>
  entryOf(allowances, rules, () => {
    const uses = new Map<string | undefined, Use[]>();
    for (const { level, tool, pattern } of rules) {
      if (level !== "may" || !pattern) continue;
      const [action, subject] = exampleOf(tool, pattern);
      entryOf(uses, action, () => []).push({ tool, subject });
    }
    for (const [action, use] of forgeUses(rules)) entryOf(uses, action, () => []).push(use);
    return uses;
  }).get(id) ?? [];

/** "`alembic` migrations" is all of the action, where "migrations in production" is not. */
function isNarrowed(
  { scope = "" }: Claim,
  action: CodingAction | undefined,
  command = "",
): boolean {
  const own = new Set(
    stemsIn([action?.title, action?.aliases, action?.commands, command].join(" ")),
  );
  return (
    stemsIn(scope).some((stem) => !own.has(stem)) ||
    (!command && namesIn(scope).length > 0 && action?.id !== "db.migrate")
  );
}

function ofCommand(claim: Claim, command: string, rules: readonly Rule[]): Subject {
  const typical = typicalFor(command);
  const action = typical && ACTIONS.get(typical.action);
  const alike = action?.uses.filter(({ lead }) => lead === command) ?? [];
  const within = allowedOf(rules, action?.id).filter(({ subject }) =>
    subject.startsWith(`${command} `),
  );
  const isVague = isNarrowed(claim, action, command);
  // "Never use `npm`" chooses a tool, and `git push origin main` is one push of many.
  const isChoice = claim.stance === "never" && typical === undefined && !command.includes(" ");
  return {
    claim: { ...claim, action: action?.id ?? "shell.run" },
    command,
    uses: [bash(command.replace(/<([\w-]+)>/g, "$1")), ...alike, ...within],
    isPart: isVague || isChoice || (typical !== undefined && typical.lead !== command),
    isVague,
  };
}

function usesOfPart({ action, scope = "" }: Claim): Use[] {
  const names = hasException(scope) ? [] : namesIn(scope);
  const tool = FILE_TOOLS[action];
  if (tool !== undefined)
    return names
      .filter((name) => /[./]/.test(name))
      .map((name) => ({ tool, subject: sampleOf(name) }));
  return action === "git.push"
    ? names.map((name) => bash(`git push origin ${sampleOf(name)}`))
    : [];
}

function ofAction(claim: Claim, action: CodingAction, rules: readonly Rule[]): Subject {
  const isPart = isNarrowed(claim, action);
  const particular = isPart ? usesOfPart(claim) : [];
  const named = action.uses.filter(
    ({ tool, lead }) => tool === "Bash" && claim.text.includes(lead),
  );
  const general = named.length > 0 ? named : [...action.uses, ...allowedOf(rules, action.id)];
  const isVague = isPart && particular.length === 0;
  return { claim, uses: particular.length > 0 ? particular : general, isPart, isVague };
}

function ofMcp(claim: Claim, action: McpAction): Subject[] {
  if (!isMeantBy(claim, action)) return [];
  const [{ text, scope = "" }, { id, tool, title, uses }] = [claim, action];
  const isReadOnly = tool === undefined && /read[- ]only/i.test(text);
  const own = new Set(stemsIn(`${title} ${id} the tool server`));
  // "Never use Postgres" may as well choose a database.
  const isOfTools = tool !== undefined || isReadOnly || /mcp|\btools?\b/i.test(text);
  const isPart = !isOfTools || stemsIn(scope).some((stem) => !own.has(stem));
  const meant = uses.filter((use) => !isReadOnly || writes(use) || isWholeServer(use));
  return [{ claim, uses: meant, isPart, isVague: isPart }];
}

/** Read apart from the coding actions, so that neither takes a sentence from the other. */
function mcpSubjectsIn(source: string, origin: Origin, rules: readonly Rule[]): Subject[] {
  const actions = new Map(mcpActions(source, rules).map((action) => [action.id, action]));
  if (actions.size === 0) return [];
  const text = source.replace(new RegExp(`(?<!\\S)${MCP_NAME.source}`, "gi"), "`$&`");
  const { claims } = findClaims(text, compileCatalogue([...actions.values()]), origin);
  return claims
    .filter((claim) => !isHowTo(claim))
    .flatMap((claim) => ofMcp(claim, actions.get(claim.action) as McpAction));
}

/** Each quoted command joins the catalogue, so that the same reading gives its stance. */
export function subjectsIn(
  source: string,
  path: string,
  rules: readonly Rule[],
): { prose: Prose; subjects: Subject[] } {
  const quoted = new Map(
    quotedCommands(source, rules).map((command, index) => [`q${index}`, command]),
  );
  const extra = [...quoted].map(([id, command]) => ({ id, commands: [command] }));
  const origin = { names: ["Claude"], path };
  const prose = findClaims(source, compileCatalogue([...CODING_ACTIONS, ...extra]), origin);
  const subjects = grouped(
    prose.claims.filter((claim) => !isHowTo(claim)),
    ({ line, text }) => line + text,
  ).flatMap((claims) => {
    const direct = claims.flatMap((claim) => {
      const command = quoted.get(claim.action);
      const isOwn = command !== undefined && claim.text.replace(/\s+/g, " ").includes(command);
      return isOwn ? ofCommand(claim, command, rules) : [];
    });
    const general = claims.flatMap((claim) => {
      const action = ACTIONS.get(claim.action);
      const isQuoted = direct.some(
        ({ command = "", claim: { action: id } }) =>
          id === claim.action ||
          action?.commands?.some((each) => command.startsWith(each) || each.startsWith(command)),
      );
      return action === undefined || isQuoted ? [] : ofAction(claim, action, rules);
    });
    return [...direct, ...general];
  });
  return { prose, subjects: [...subjects, ...mcpSubjectsIn(source, origin, rules)] };
}
