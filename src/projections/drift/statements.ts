/** What a file says besides its claims: who the agent is, whom it reports to, and retired phrases. */
import { fold } from "../../domain/gate/pattern.js";
import { entryOf } from "../../domain/memo.js";
import type { Policy } from "../../domain/policy/policy.js";
import { quoted } from "../../domain/text.js";
import type { Quote } from "../claims/find.js";
import { sentencesOf } from "../claims/sentences.js";
import type { Unit } from "../claims/units.js";
import { grouped, present } from "../collections.js";
import type { Remark } from "./finding.js";

export const sentencesIn = (units: readonly Unit[]): Quote[] =>
  units.flatMap(({ kind, text, line }) =>
    kind === "code" ? [] : sentencesOf(text, line).map(({ line, text }) => ({ line, text })),
  );

const directories = new WeakMap<Policy, Map<string, string[]>>();

/** The ids of the people and agents that go by each name. */
const directoryOf = (policy: Policy) =>
  entryOf(directories, policy, () => {
    const ids = new Map<string, string[]>();
    for (const [id, { name }] of [...policy.agents, ...policy.people]) {
      const first = policy.people.has(id) && name?.split(" ")[0];
      for (const each of present([id, name, first])) entryOf(ids, fold(each), () => []).push(id);
    }
    return ids;
  });

/** Those whom the text begins by naming, and what follows the name. */
function namedAtStart(policy: Policy, text: string) {
  const words = text.replace(/^(?:(?:the|agent) )+/i, "").split(" ", 6);
  for (let count = Math.min(words.length, 5); count > 0; count--) {
    const spelt = words.slice(0, count).join(" ");
    const name = spelt.replace(/^[`"“]+|[`"”,.;:!)]+$/g, "");
    const ids = directoryOf(policy).get(fold(name));
    if (ids !== undefined) return { ids, name, isClosed: name !== spelt, next: words[count] };
  }
  return undefined;
}

export const LABELLED = /^\W*(?:name|agent|identity):/i;
const INTRODUCES =
  /^\W*(?:(?:you are|you['’]re|I am)(?: an? [\w -]{1,60}? (?:named|called))?|your name is|my name is|act as|you act as|as(?= [^ ,]{1,60}, (?:you|I)\b)|(?:name|agent|identity):) (.{1,200})/i;

/** Headings that say whose file it is: those of the first level, and one that opens the text. */
export function titlesIn(units: readonly Unit[], source: string): Quote[] {
  const lines = source.split(/\r\n?|\n/);
  const opening = units.find(({ kind }) => kind !== "item");
  return units.filter(
    (unit) =>
      unit.kind === "heading" &&
      (unit === opening ||
        /^\s*#\s/.test(lines[unit.line - 1] ?? "") ||
        /^=/.test(lines[unit.line] ?? "")),
  );
}

const AROUND_A_NAME =
  /^[^\p{L}\d]+|^(?:instructions for|agent) |(?:['’]s)? (?:agent|instructions)$|[^\p{L}\d]+$/giu;

/** "Wren", "Wren, the writer" and "AGENTS.md: Wren", but not "Working with Wren" or "Hand-offs: Wren". */
function namedByTitle(policy: Policy, title: string): string[] {
  const parts = title
    .slice(0, 200)
    .replace(/^[\w.]+\.md\W+/i, "")
    .split(/[:,(|—–·]| - /);
  const [first = [], ...rest] = parts.map(
    (part) => directoryOf(policy).get(fold(part.trim().replace(AROUND_A_NAME, ""))) ?? [],
  );
  return first.length > 0 ? [...first, ...rest.flat()] : [];
}

function namedBySentence(policy: Policy, text: string): string[] {
  const rest = INTRODUCES.exec(text)?.[1];
  const named = rest === undefined ? undefined : namedAtStart(policy, rest);
  if (named === undefined) return [];
  // "You are the writer of these notes" uses an id as a plain word.
  const isName =
    named.isClosed ||
    /^\p{Lu}/u.test(named.name) ||
    /^(?:agent\b|$|[(—–-])/i.test(named.next ?? "");
  return isName ? named.ids : [];
}

/** `readers` are all the agents that read this file, any of which it may rightly address. */
export function wrongIdentities(
  sentences: readonly Quote[],
  titles: readonly Quote[],
  policy: Policy,
  { agent, readers }: { agent: string; readers: ReadonlySet<string> },
): Remark[] {
  const remarkOn = ({ line, text }: Quote, ids: readonly string[]): Remark[] => {
    const other = ids.find((id) => policy.agents.has(id));
    if (!other || ids.some((id) => id === agent || readers.has(id))) return [];
    const message = `The text tells ${agent} that it is ${other}, whose authority is not its own.`;
    const mend = {
      text: `Name ${policy.agents.get(agent)?.name ?? agent} here.`,
      policy: `Move this file to the card of ${other}.`,
    };
    return [{ kind: "wrong_identity", severity: "error", line, text, action: null, message, mend }];
  };
  const remarks = [
    ...sentences.flatMap((each) => remarkOn(each, namedBySentence(policy, each.text))),
    ...titles.flatMap((each) => remarkOn(each, namedByTitle(policy, each.text))),
  ];
  return grouped(remarks, ({ line, message }) => line + message).map(([first]) => first);
}

const APPROVER =
  /\b(?:approv(?:ed|al)|sign-?off|permission) (?:by|from) (.{1,100})|\bask (\S{1,60}) (?:for (?:approval|permission|sign-?off)|to approve)|(\S{1,60})['’]s (?:approval|permission|sign-?off)|^(\S{1,60}) (?:(?:must|will|can|may|has to) approve|approves|signs off)\b/i;
const DENIES = /\b(?:not|never|no|cannot)\b|n['’]t\b/i;

/** An agent that waits for another's approval waits for something that counts for nothing. */
export const agentsAsApprovers = (
  sentences: readonly Quote[],
  policy: Policy,
  agent: string,
): Remark[] =>
  sentences.flatMap(({ line, text }): Remark[] => {
    const [said] = present(APPROVER.exec(text)?.slice(1) ?? []);
    const ids = said === undefined ? [] : (namedAtStart(policy, said)?.ids ?? []);
    const [other] = ids;
    const isDenied = DENIES.test(text) && !/\b(?:without|until|unless)\b/i.test(text);
    if (!other || isDenied || ids.some((id) => id === agent || policy.people.has(id))) return [];
    const message = `The text has ${other} approve, but no agent can: only a person's approval counts.`;
    const mend = { text: "Name the person who approves, or remove the sentence." };
    return [
      { kind: "reporting_line", severity: "warning", line, text, action: null, message, mend },
    ];
  });

const REPORTS_TO =
  /(?:\b(?:you|I) (?:\w+ly )?(?:report|answer)(?: directly)? to|^\W*(?:reports|reporting)(?: directly)? to:?|, reporting(?: directly)? to|\b(?:your|my) (?:line )?(?:manager|supervisor|boss|superior) is|^\W*(?:manager|supervisor):) (.{1,200})|^(.{1,60}) is (?:your|my) (?:line )?(?:manager|supervisor|boss|superior)\b/i;
const EXPLAINS =
  /\b(?:(?:can ?not|can['’]t|does not|doesn['’]t|never|no) (?:\w+ ){0,4}(?:approv|authori|grant|permission|mean)|(?:gives?|assigns?|sets?|hands?|sends?) (?:you |your |me |my )?(?:work|tasks|priorities)|(?:this|that|which) means)/i;
const EXPLAINED_WITHIN = 3;

export function bareReportingLines(
  sentences: readonly Quote[],
  policy: Policy,
  agent: string,
): Remark[] {
  const { reports_to: superior, files = [] } = policy.agents.get(agent) ?? {};
  return sentences.flatMap(({ line, text }, index): Remark[] => {
    const [, after, before] = REPORTS_TO.exec(text) ?? [];
    if ((after ?? before) === undefined) return [];
    const ids = namedAtStart(policy, after ?? before ?? "")?.ids ?? [];
    const isOnCard = superior !== undefined && ids.includes(superior);
    const isAnother = superior !== undefined && ids.length > 0 && !isOnCard;
    const near = sentences.slice(index, index + 1 + EXPLAINED_WITHIN);
    if (isOnCard && files.length > 0) return [];
    if (!isAnother && near.some((each) => EXPLAINS.test(each.text))) return [];
    const message = isAnother
      ? `The text names ${ids[0]}, but the card of ${agent} has it report to ${superior}.`
      : "Nothing says what this line means, so the agent may take it for a chain of approval.";
    const mend = {
      text: isAnother
        ? `Name ${superior} here.`
        : "Add that it brings work, and no authority to approve.",
      policy: `Give ${agent} this reports_to and a file under "files"; the generated block then explains it.`,
    };
    return [
      { kind: "reporting_line", severity: "warning", line, text, action: null, message, mend },
    ];
  });
}

const SEPARATOR = /[\s`_‐‑–-]+/u;
const plainly = (text: string) => fold(text).replace(/[‘’]/g, "'");

/** Whole words, in any case, across line breaks and hyphens, and in the plural. */
function phrasePattern(phrase: string): RegExp {
  const words = present(plainly(phrase).split(SEPARATOR)).map((word) =>
    word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"),
  );
  const edge = String.raw`[\p{L}\p{N}\p{M}]`;
  const [start, end] = /^\p{Ideographic}/u.test(phrase)
    ? ["", ""]
    : [`(?<!${edge})`, `S?(?!${edge})`];
  return new RegExp(`${start}${words.join(SEPARATOR.source) || "(?!)"}${end}`, "gu");
}

export function retiredPhrases(
  units: readonly Unit[],
  sentences: readonly Quote[],
  policy: Policy,
): Remark[] {
  const { retired = [] } = policy.settings;
  if (retired.length === 0) return [];
  const lines = new Map(
    units.flatMap(({ text, line }) =>
      text.split("\n").map((each, index) => [line + index, each] as const),
    ),
  );
  const starting = new Map<number, Quote[]>();
  for (const sentence of sentences) entryOf(starting, sentence.line, () => []).push(sentence);
  const folded = units.map(({ text, line }) => ({ text: plainly(text), line }));
  return retired.flatMap(({ phrase, instead }) => {
    const pattern = phrasePattern(phrase);
    const found = new Set<number>();
    for (const unit of folded) {
      let [line, from] = [unit.line, 0];
      for (const { index } of unit.text.matchAll(pattern)) {
        line += unit.text.slice(from, index).split("\n").length - 1;
        from = index;
        found.add(line);
      }
    }
    return [...found].map((line): Remark => {
      const near = [line, line - 1, line - 2].flatMap((each) => starting.get(each) ?? []);
      const sentence = near.find(({ text }) => plainly(text).search(pattern) >= 0);
      return {
        kind: "retired",
        severity: "error",
        line,
        text: sentence?.text ?? lines.get(line)?.trim() ?? phrase,
        action: null,
        message: `The policy has retired ${quoted(phrase)}.`,
        mend: {
          text: instead === undefined ? "Remove it." : `Say instead: ${instead}`,
          policy: `Take the phrase out of "retired".`,
        },
      };
    });
  });
}
