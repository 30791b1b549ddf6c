/** What Claude Code does with a tool call under some settings. Nothing is run. */
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import { entryOf } from "../../../domain/memo.js";
import type { Stance } from "../../claims/stance.js";
import { FREEDOM, type RuleCitation } from "../finding.js";
import type { Rule, Settings } from "./rules.js";

export interface Use {
  readonly tool: string;
  /** A command, a path or `domain:HOST`. */
  readonly subject: string;
}

export interface Answer extends Use {
  readonly level: Stance;
  /** The rule or mode that decides. Absent where the host's default does. */
  readonly by?: (RuleCitation & Partial<Rule>) | undefined;
}

export type Host = (use: Use) => Answer;

const WRAPPER =
  /^(?:timeout (?:-\S+ )*\d\S*|nice(?: -n ?-?\d+)?|stdbuf(?: -\S+)+|time|nohup|command|builtin|noglob|xargs) (?!-)/;
const READS_ONLY =
  /^(?:ls|cat|echo|pwd|head|tail|grep|wc|which|diff|stat|du|cd|find(?!.* -(?:exec|delete))|git (?:status|log|diff|show|blame|rev-parse|ls-files|grep|(?:branch|tag|remote|stash list)(?: (?:-[arv]+|--list|--show-current))*$))(?: |$)/;
const SHOWS_FILES = /^(?:cat|head|tail|sed) /;
const EDITS_FILES = /^(?:mkdir|touch|rm|rmdir|mv|cp|sed) (?!(?:.* )?(?:[/~]|\.\.))/;

export const programOf = (command: string): string => command.split(" ", 1)[0] as string;

function commandsIn(line: string): Command[] {
  const commands: Command[] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command" && node.name !== undefined) commands.push(node);
    forEachChild(node, visit);
  };
  visit(parse(line));
  return commands;
}

const unwrapped = (command: string): string =>
  WRAPPER.test(command) ? unwrapped(command.replace(WRAPPER, "")) : command;

/** Among equals, the one that a rule decides. */
const strictest = (answers: readonly Answer[]): Answer | undefined =>
  answers.toSorted(
    (a, b) => FREEDOM[a.level] - FREEDOM[b.level] || Number(!a.by) - Number(!b.by),
  )[0];

function byDefault({ mode }: Settings, { tool, subject }: Use): Pick<Answer, "level" | "by"> {
  const isInside = !/^(?:[/~]|\.\.)/.test(subject);
  if (tool === "Read" ? isInside : tool === "Bash" && READS_ONLY.test(subject))
    return { level: "may" };
  const isEdit = tool === "Edit" ? isInside : tool === "Bash" && EDITS_FILES.test(subject);
  const isWaived = mode?.name === "bypassPermissions" || (mode?.name === "acceptEdits" && isEdit);
  return isWaived ? { level: "may", by: mode } : { level: "ask" };
}

export function hostWith(settings: Settings): Host {
  const { rules, mode } = settings;
  const single = (use: Use, mayAllow = true): Answer => {
    const by = rules.find(
      (rule) =>
        rule.matches(use.tool, use.subject) && (mayAllow || rule.level !== "may" || !rule.pattern),
    );
    const answer = { ...use, ...(by ? { level: by.level, by } : byDefault(settings, use)) };
    return answer.level === "ask" && mode?.name === "dontAsk"
      ? { ...use, level: "never", by: mode }
      : answer;
  };
  const partsOf = ({ name, args, prefix, redirects }: Command, line: string): Answer[] => {
    const subject = unwrapped(
      [name, ...args].map((word) => line.slice(word?.pos, word?.end)).join(" "),
    );
    const shown = SHOWS_FILES.test(subject) ? subject.split(" ").slice(1) : [];
    const written = redirects.flatMap((each) =>
      each.type === "Redirect" && /^>>?$/.test(each.operator) ? (each.target?.value ?? []) : [],
    );
    const files = [
      ...shown.map((path) => single({ tool: "Read", subject: path })),
      ...written.map((path) => single({ tool: "Edit", subject: path })),
    ];
    // Deny and ask rules see past `X=y`, and allow rules do not.
    return [
      single({ tool: "Bash", subject }, prefix.length === 0),
      ...files.filter(({ by }) => by?.level === "never"),
    ];
  };
  const decide = (use: Use): Answer => {
    const parts =
      use.tool === "Bash"
        ? commandsIn(use.subject).flatMap((each) => partsOf(each, use.subject))
        : [];
    return { ...(strictest(parts) ?? single(use)), ...use };
  };
  const answers = new Map<string, Answer>();
  return ({ tool, subject }) =>
    entryOf(answers, `${tool} ${subject}`, () => decide({ tool, subject }));
}
