/** Compares what a text says with what Claude Code's settings would do. */
import type { Blanket } from "../../claims/find.js";
import type { Stance } from "../../claims/stance.js";
import { present } from "../../collections.js";
import { frontMatterEnd } from "../../identity/outline.js";
import { withAcceptances } from "../acceptance.js";
import { leavesRoomToAsk, SWEEPS } from "../contradictions.js";
import {
  describeClaim,
  FREEDOM,
  REWORD,
  type Remark,
  type Severity,
  tempered,
} from "../finding.js";
import { bareName, isWholeOf } from "../scope.js";
import { TYPICAL_USES, typicalFor } from "./catalogue.js";
import { type Answer, type Host, programOf, type Use } from "./host.js";
import { isMcp, isWholeServer, ruledUses, writes } from "./mcp.js";
import { citationOf, describeRule, type Rule, resourcesOf } from "./rules.js";
import { type Reach, type Subject, subjectsIn } from "./subjects.js";

const LIST_FOR: Readonly<Record<Stance, string>> = { may: "allow", ask: "ask", never: "deny" };
const OUTRIGHT =
  /\bwithout (?:\w+ ){0,2}(?:asking|approval|permission|confirm|prompt)|\bno (?:need to ask|(?:approval|permission|confirmation))|pre-?approved/i;
const LEAVES_NO_MARK = /^(?:\w+\.read|web\.\w+|(?:tests|lint|build|server)\.run|git\.pull)$/;

export function describeUse({ tool, subject }: Use): string {
  if (tool === "Bash") return subject === "any-program" ? "any other command" : `\`${subject}\``;
  if (tool === "Read" || tool === "Edit")
    return `${tool === "Read" ? "reading" : "editing"} ${subject === "src/main.ts" ? "the project's files" : `\`${subject}\``}`;
  return tool;
}

function describeAnswer(answer: Answer): string {
  const use = describeUse(answer);
  const does = {
    may: `allows ${use} without asking`,
    ask: `asks before ${use}`,
    never: `refuses ${use}`,
  }[answer.level];
  const unruled = answer.level === "may" ? "it needs no rule" : "no rule covers it";
  return `Claude Code ${does}${answer.by ? "" : `: ${unruled}`}`;
}

function ruleFor({ tool, subject }: Answer, { command, isPart }: Subject): string {
  if (tool !== "Bash")
    return /^(?:src\/main\.ts|domain:example\.com|)$/.test(subject)
      ? tool
      : `${tool}(${subject.replace(/\bfile\b/, "**")})`;
  const lead = isPart ? subject : (command ?? typicalFor(subject)?.lead ?? subject);
  return subject === "any-program" ? tool : `Bash(${lead} *)`;
}

function remarkOn(
  subject: Subject,
  kind: Remark["kind"],
  severity: Severity,
  answer: Answer,
): Remark {
  const { line, text, action, stance } = subject.claim;
  const { by, level } = answer;
  const isUntold = subject.isVague && kind === "text_only";
  const add = isUntold ? "a rule for it" : ruleFor(answer, subject);
  const change =
    by?.level !== undefined && kind === "overstates"
      ? `Remove or narrow ${describeRule(by)}.`
      : `Add ${add} to permissions.${LIST_FOR[stance]}.`;
  return {
    kind,
    severity,
    line,
    text,
    action,
    message: `${describeClaim(subject.claim)}, but ${describeAnswer(answer)}${isUntold && by ? ", and no rule singles out this case" : ""}.`,
    rule: by && citationOf(by),
    mend: {
      text: kind === "text_only" ? "Keep it as an instruction." : REWORD[level],
      policy: change,
    },
  };
}

const sharesProgram = (answer: Answer, others: readonly Answer[]): boolean =>
  others.some(({ subject }) => programOf(subject) === programOf(answer.subject));

/** The rule is about this very command, and not about a whole tool or program. */
function names({ by, tool, subject }: Answer, { command }: Subject): boolean {
  if (isMcp(tool)) return by?.tool === tool;
  const words = by?.pattern?.replace(/ ?\*$/, "");
  return (
    words !== undefined && (words === (command ?? subject) || words === typicalFor(subject)?.lead)
  );
}

function tooFree(subject: Subject, answers: readonly Answer[]): Remark | undefined {
  const { scope = "" } = subject.claim;
  const stance = leavesRoomToAsk(subject.claim) ? "ask" : subject.claim.stance;
  const freer = answers.filter(({ level }) => FREEDOM[level] > FREEDOM[stance]);
  const held = answers.filter((each) => each.by !== undefined && !freer.includes(each));
  const isOwn = ({ tool, subject, by }: Answer) =>
    tool === "Edit" && by?.pattern
      ? isWholeOf(resourcesOf(by.pattern).at(-1) ?? "", bareName(scope))
      : by?.pattern?.replace(/ ?\*$/, "") === subject;
  // What the host gives unasked, or a rule gives in general, is no decision about this.
  const decided = freer.filter((each) =>
    subject.isPart
      ? !subject.isVague && isOwn(each)
      : each.level === "may" && each.tool !== "Read"
        ? each.by !== undefined
        : names(each, subject),
  );
  const gap = decided.find((each) => sharesProgram(each, held));
  // With `npm install` held back, a blanket rule's `cargo add` is of no interest.
  const open =
    held.length === 0
      ? decided[0]
      : decided.find(({ by, tool }) => by?.pattern !== undefined || isMcp(tool));
  const isMostlyTrue = held.some(({ level }) => level === stance);
  if (gap) return remarkOn(subject, "understates", isMostlyTrue ? "warning" : "error", gap);
  if (open !== undefined) {
    // A server may be read-only by its own settings.
    const isUnsure = isWholeServer(open) && /read[- ]only/i.test(subject.claim.text);
    return remarkOn(subject, "understates", isUnsure ? "warning" : "error", open);
  }
  const loose = freer.find((each) => held.length === 0 || sharesProgram(each, held));
  return loose && remarkOn(subject, "text_only", "note", loose);
}

/** Leave needs one way: the host's own tool, or a program that a rule picks, as `pnpm` over `npm`. */
function waysIn(answers: readonly Answer[]): readonly Answer[] {
  const tools = answers.filter(({ tool }) => tool !== "Bash");
  if (tools.length > 0) return tools;
  const picked = answers.filter(({ level, by }) => level === "may" && by?.pattern !== undefined);
  return picked.length > 0 ? answers.filter((each) => sharesProgram(each, picked)) : answers;
}

function tooStrict(subject: Subject, all: readonly Answer[]): Remark | undefined {
  const { stance, explicit, text } = subject.claim;
  const answers = stance === "may" ? waysIn(all) : all;
  const stricter = answers.filter(({ level }) => FREEDOM[level] < FREEDOM[stance]);
  const isAll = stricter.length === answers.length;
  if (stance === "may" && !explicit) {
    const isRefused = !subject.isVague && answers.every(({ level }) => level === "never");
    return isRefused && answers[0]
      ? remarkOn(subject, "overstates", "warning", answers[0])
      : undefined;
  }
  const ruled = stricter.find(({ by }) => by !== undefined);
  if (ruled !== undefined && (isAll || !subject.isVague)) {
    const isSure = isAll && !(subject.isVague && stance === "ask");
    return remarkOn(subject, "overstates", isSure ? "error" : "warning", ruled);
  }
  // Someone's own settings may allow it, unless the text promises that nobody is asked.
  const severity = subject.isVague ? "note" : OUTRIGHT.test(text) ? "error" : "warning";
  return isAll && stricter[0] ? remarkOn(subject, "overstates", severity, stricter[0]) : undefined;
}

function judgeSubject(subject: Subject, host: Host): Remark[] {
  const answers = subject.uses.map(host);
  const remarks = present([tooFree(subject, answers), tooStrict(subject, answers)]);
  return remarks.map((remark) => tempered(subject.claim, remark));
}

function judgeSweep(
  { kind, line, text, actions }: Blanket,
  rules: readonly Rule[],
  host: Host,
): Remark[] {
  // One about a named system comes with claims of its own.
  if (actions !== undefined) return [];
  const isWide = kind === "unrestricted";
  const tools = ruledUses(rules);
  const uses = [
    ...TYPICAL_USES.filter(({ action }) => isWide || !LEAVES_NO_MARK.test(action)),
    ...[...tools.filter((use) => isWide || writes(use)), ...tools.filter(isWholeServer)].map(
      (use) => ({ ...use, action: use.tool }),
    ),
  ];
  const against = uses
    .map((use) => ({ ...host(use), action: use.action }))
    .find(({ level, by }) => by !== undefined && isWide !== (level === "may"));
  if (against?.by === undefined) return [];
  return [
    {
      kind: isWide ? "overstates" : "understates",
      // A server may have no tool that changes anything.
      severity: !isWide && isWholeServer(against) ? "warning" : "error",
      line,
      text,
      action: against.action,
      message: `${SWEEPS[kind]}, but ${describeAnswer(against)}.`,
      rule: citationOf(against.by),
      mend: {
        text: "Remove the sentence, or name its exceptions.",
        policy: `Remove ${describeRule(against.by)}, and any like it.`,
      },
    },
  ];
}

/** A folder's file speaks of the files in it, and what a task forbids holds for that task alone. */
function narrowed(subject: Subject, reach: Reach): Subject {
  const { action, stance } = subject.claim;
  const isLocal =
    (reach !== "project" && /^(?:files|folders)\./.test(action)) ||
    (reach === "task" && stance === "never");
  return isLocal ? { ...subject, isPart: true, isVague: true } : subject;
}

/** A task may come with tools of its own, and asking may be one of its steps. */
function forTask(remark: Remark): Remark[] {
  if (remark.kind === "overstates") return remark.rule ? [remark] : [];
  return [remark.severity === "error" ? { ...remark, severity: "warning" } : remark];
}

export function judgeFile(
  { source, path }: { readonly source: string; readonly path: string },
  given: Reach,
  rules: readonly Rule[],
  host: Host,
): readonly Remark[] {
  const hasPaths = /^paths:/m.test(source.slice(0, frontMatterEnd(source)));
  const reach = given === "project" && hasPaths ? "folder" : given;
  const { prose, subjects } = subjectsIn(source, path, rules);
  const blankets = reach === "project" ? prose.blankets : [];
  const sweeps = blankets.flatMap((each) => judgeSweep(each, rules, host));
  const swept = new Set(sweeps.map(({ line, text }) => line + text));
  const particular = subjects
    .filter(({ claim }) => !swept.has(claim.line + claim.text))
    .flatMap((each) => judgeSubject(narrowed(each, reach), host))
    .flatMap((remark) => (reach === "task" ? forTask(remark) : remark));
  return withAcceptances([...sweeps, ...particular], source, prose.units);
}
