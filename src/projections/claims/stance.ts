/** Reads one clause: whose it is, what stance it takes, and which words that stance governs. */
import * as cue from "./cues.js";
import { pattern } from "./cues.js";
import { reworded } from "./rewordings.js";
import type { Clause } from "./sentences.js";
import { isVerb, wordsOf } from "./words.js";

export type Stance = "may" | "ask" | "never";

export interface Reading {
  /** `order` tells the agent to do something, `plain` has no cue, `other` is about someone else. */
  readonly mood: Stance | "order" | "plain" | "other";
  /** The words that name the action. Empty for a bare verdict, such as "ask first". */
  readonly body: string;
  /** The body begins with a verb. */
  readonly isOrder: boolean;
  /** "If tests fail", "unless it is a draft". */
  readonly condition: string;
}

export type SelfTest = (subject: string) => boolean;

const FILLER = pattern`^(?:[^\w\ue001$]+|(?:please|instead|otherwise|else|also|and|but|then|so|just|simply|now|finally|absolutely|strictly|generally)\b)+`;
const TAIL = pattern`[ (,]+(?=(?:before|prior to|after|when|whenever|if|unless|until|without|while|because|since|(?<!at )once|except|even
  |instead of|rather than|regardless|no matter|as long as|provided|only (?:when|if|after|with|once|on request|upon)
  |(?:with|upon|pending|subject to|${cue.GATED_BY}) (?:[\w']+ ){0,3}${cue.APPROVAL})\b)(?:(?<=\()|(?![^(]*\)))`;
const AUXILIARIES = pattern`(?:\b(?:are|is|am|must|should|shall|will|may|can|do|does|feel|also|always|still|now|only|hereby|\w+ly)\b ?)+$`;
const PASSIVE =
  /^(?:ever |only )?(?:be|get) (?:\w+ly )?((?:\w+(?:ed|en)|sent|run|read|made|paid|spent)\b(?:(?:,| or| and) \w+ed\b)*)(.*)/i;
const LIMITING =
  /^(?:if|when|whenever|while|during|unless|until|without|except|as long as|provided|for|in|on)\b/i;
const NO_LIMIT =
  /^(?:even|regardless|no matter|because|since|instead|rather|(?:if|when) (?:needed|necessary|in doubt|unsure))/i;

/** "If a migration is needed", "when the task needs a migration". */
export const IF_NEEDED =
  /^(?:if|when) (?:.{1,40}? (?:needs?|requires?|involves?) (.+)|(?:you \w+ )?(.+) (?:is|are) (?:needed|required|necessary)$)/i;

const tidy = (text: string): string => text.replace(FILLER, "").replace(/[\s,:]+$/, "");

function around(
  text: string,
  cue: RegExp,
): [before: string, after: string, found: string] | undefined {
  const found = cue.exec(text);
  if (found === null) return undefined;
  return [
    text.slice(0, found.index).trim(),
    text.slice(found.index + found[0].length).trim(),
    found[0],
  ];
}

function conditionOf(...parts: string[]): string {
  const isLimit = (part: string) =>
    LIMITING.test(part) && !NO_LIMIT.test(part) && !cue.EXCEPTION.test(part);
  return parts.filter(isLimit).join(", ");
}

/** "Never" with a way out is "ask first". */
export const softened = (stance: Stance, text: string): Stance => {
  const binding = text.replace(/\b(?:not )?even\b.*/i, "");
  if (stance === "never") return cue.EXCEPTION.test(binding) ? "ask" : "never";
  return stance === "may" && cue.ONCE_APPROVED.test(binding) ? "ask" : stance;
};

/** What approval is, or is not, needed for: it may stand before the cue, after it or in the lead. */
function matterOf(
  [before, after, found]: [string, string, string],
  lead: string,
  isSelf: SelfTest,
) {
  const subject = before.replace(AUXILIARIES, "").trim();
  const later = /\b(?:before|prior to) (?:you |I |it )?(.*)/i.exec(after)?.[1];
  const isPredicate = /^(?:requir|need|must|should|ha|do|never|no longer|go|subject)/i.test(found);
  if (
    isPredicate &&
    !isSelf(subject) &&
    !/^must (?:\w+ly )?(?:approve|confirm|auth|sign)/i.test(found)
  ) {
    // "Drafts need approval before sending" is about sending them.
    if (later === undefined || /\b(?:it|them)$/.test(later)) return subject;
    return /^\S+$|^(?:being|they|is)\b/.test(later)
      ? `${later
          .replace(/^(?:being|they are|is) /, "")
          .replace(/^sent$/, "sending")
          .replace(/ed$/, "ing")} ${subject}`
      : later;
  }
  const isNamed = cue.APPROVAL.test(found) || /need|have/i.test(found);
  const direct = /^(?:escalate|must)/i.test(found)
    ? /^(?!to\b|if\b|when\b)(.+?)(?: to .*)?$/i.exec(after)
    : null;
  return (
    later ??
    /^(?:before|prior to) (?:you |I )?(.*)/i.exec(lead)?.[1] ??
    (isNamed ? /^(?:from [\w ]+? |first )?(?:to|for|on|when) (.*)/i.exec(after)?.[1] : undefined) ??
    direct?.[1] ??
    /^(?:for|to) (.*)/i.exec(lead)?.[1] ??
    /^(?:with \w+(?: \w+)? )?(?:when|whenever) (\w+ing .*)/i.exec(after)?.[1] ??
    /\b(?:need|want|have|about|going) to (.*)/i.exec(`${lead} ${after}`)?.[1] ??
    [lead, after].map((part) => IF_NEEDED.exec(part)?.slice(1).find(Boolean)).find(Boolean) ??
    (/^(?:first|for \w+|(?:(?:with )?(?:me|the \w+))?)$/i.test(after)
      ? /^when (\w+ing .*)/i.exec(lead)?.[1]
      : undefined)
  );
}

function readApproval(text: string, lead: string, isSelf: SelfTest): Reading | undefined {
  const waived = around(text, cue.WAIVED);
  const parts = waived ?? around(text, cue.ASKING);
  if (parts === undefined) return undefined;
  const [before, after] = parts;
  if (waived === undefined && (cue.FORBIDS.test(before) || TAIL.test(`${before} `)))
    return undefined;
  const subject = before.replace(AUXILIARIES, "").trim();
  if (
    SOMEONE_ELSE.test(subject) &&
    !/^must \w+$|(?:required|needed|necessary|mandatory)$/i.test(parts[2])
  )
    return { mood: "other", body: "", isOrder: false, condition: "" };
  const matter = matterOf(parts, lead, isSelf);
  // "Ask if unsure" and "ask them to log in" are no verdict on anything nearby.
  const isAside =
    /\b(?:if|when|whether|to (?!(?:the|an?|your) |[A-Z])\w+|questions?|about|\w+ for)\b/.test(
      after,
    ) || /doubt|unsure|unclear/i.test(lead);
  if (matter === undefined && isAside)
    return { mood: "other", body: "", isOrder: false, condition: "" };
  const own = waived !== undefined && !isSelf(subject) ? subject : "";
  const [body = "", tail = ""] = around(matter ?? own, TAIL) ?? [matter ?? own];
  const limit =
    /^(?:if|when|during|in|on)\b/i.test(lead) && !/ to /.test(lead) && !IF_NEEDED.test(lead)
      ? lead
      : "";
  return {
    mood: waived ? "may" : "ask",
    body,
    isOrder: false,
    condition: conditionOf(limit, tail),
  };
}

const SOMEONE_ELSE = pattern`^${cue.OTHERS}$`;

const NOT_OMITTED = pattern`\b(?:not|never) (?:${cue.OMIT}|hesitate to|be afraid to)\b`;

type Parsed = Pick<Reading, "mood" | "body" | "isOrder">;

function readModal(main: string, isSelf: SelfTest): Parsed | undefined {
  const forbidden = around(main, cue.IS_FORBIDDEN);
  if (forbidden) return { mood: "never", body: forbidden[0], isOrder: false };
  const allowed = around(main, cue.IS_ALLOWED);
  if (allowed && !cue.FORBIDS.test(allowed[0]))
    return { mood: "may", body: allowed[0], isOrder: false };
  const forbids = NOT_OMITTED.test(main) ? undefined : around(main, cue.FORBIDS);
  const grants = forbids ? undefined : around(main, cue.GRANTS);
  const parts = forbids ?? grants ?? around(main, cue.ORDERS);
  if (parts === undefined) return undefined;
  const [before, after, found] = parts;
  // In "decline meetings that do not fit", the verb is the meetings'.
  if (
    /\w (?:that|which|who|I|you|we|they)$/i.test(before) &&
    !isSelf(before) &&
    !/^(?:note|remember)/i.test(before)
  )
    return undefined;
  const mood = forbids ? "never" : grants ? "may" : "order";
  const subject = before.replace(AUXILIARIES, "").trim();
  const body = after.replace(
    /^(?:,[^,]*, |(?:try|attempt|take it upon yourself) to |always |be (?=\w+ing )|proceed (?:with|to) )/i,
    "",
  );
  const passive = PASSIVE.exec(/\b(?:is|are)$/i.test(before) ? `be ${body}` : body);
  if (passive !== null && (subject === "" || !isSelf(subject))) {
    const isRule =
      mood === "never" ||
      (mood === "order" && /^(?:run|committed|pushed)$/i.test(passive[1] ?? "")) ||
      (mood === "may" && (/^may$/i.test(found) || /^only/i.test(body)));
    return {
      mood: isRule ? mood : "other",
      body: `${passive[1]} ${subject}${passive[2]}`.trim(),
      isOrder: true,
    };
  }
  // "It can" describes a thing, and "I will" is as often the writer's part as the agent's.
  if (/^(?:it can|it may|I will|we will)$/i.test(`${before} ${found}`))
    return { mood: "other", body: main, isOrder: false };
  if (
    isSelf(subject.replace(/^your (?:\w+ )?(?:job|role|task|mission|purpose|responsibility)$/i, ""))
  ) {
    const takesNoun = /^(?:no|not|avoid|stay.*|.*skip|.* (?:from|for)|.*access to)$/i.test(found);
    const verb =
      /access to$|^stay/i.test(found) && !/^(?:read|write|edit)/i.test(body) ? "access " : "";
    return { mood, body: verb + body, isOrder: verb !== "" || !takesNoun };
  }
  // What only somebody else may do, the agent may not.
  if (grants && /^only /i.test(subject))
    return { mood: isSelf(subject.slice(5)) ? "may" : "never", body, isOrder: true };
  if (/^(?:avoid|always|.* to)$/i.test(found) && !/^(?:are|is|not|needs?|ha)|ed to$/i.test(found))
    return undefined;
  return { mood: "other", body: main, isOrder: false };
}

const DOES = /(?:send|merge|pushe|commit|deploy|publishe|pay|post|release|sign)s\b/;
/** What is said to be someone else's to do is not the agent's. */
const LEFT_TO_OTHERS = pattern`^leave (.+) (?:to|for) ${cue.PERSON}$|^(?:always )?(?:delegate|hand off|hand) (?!to\b)(.+?) to |^([^,]{1,50}) (?:belongs? to|(?:is|are) (?:up|left) to|(?:stays?|rests?) with) (?:@|${cue.OTHERS})
  |^(?:the |an? )?(?:users?|humans?|owner|maintainers?) (?:handles?|(?:will|must(?: \w+ and)?)(?= commit| push| merge| deploy| send)) (.+)
  |^${cue.OTHERS} (?:alone |then |will )?(?:\w+ and )?(${DOES}(?! (?:an?|you|me)\b).*)|^(?:humans|people) ((?:send|merge|push|deploy|publish|pay|sign)\b.*)
  |^${cue.OTHERS} alone (.+)|^only (?!you |I )\S+(?: \S+){0,2} (${DOES}.*)
  |^(?:always )?(?:let|have(?=.* run )) ${cue.PERSON} (?!know|decide|choose)(?:do |handle )?(.+)
  |^only ${cue.OTHERS} (?:may |can |should |(?:is|are) allowed to )?(.+)|^(.+) (?:is|are) (?:\w+ )?(?:done|handled|made|cut|performed|run|applied) (?:only |manually )?by (?:a |the )?(?:human|user|person|maintainer|owner|(?<=only by the )(?!agent|assistant)\w)
  |^(.+) (?:is|are|stays?|remains?) an? human (?:job|task|decision|step|act\w*)
  |^(.+) (?:is|are) (?!(?:your|my|the agent's) )(?:\S+ )?\S+'s? (?:job|call|decision|responsibility)`;

/** Whatever is said of a thing in one breath with approval, it is gated: "refunds wait for a person". */
const HELD = pattern`^(.+?) (?:is|are|waits?|stays?|go(?:es)?|happens?|stops?|pass(?:es)?|begins?|requires?|needs?) (?!not|never)
  (?:(?!\bno\b).){0,50}?(?:${cue.APPROVAL}|(?<=only )(?:on request|(?:when|if) (?:asked|requested))|pending.approval|confirm.before|(?<=waits? for )${cue.OTHERS}\b)`;

const ASKED_TO = /^(?:if|when) (?:you are )?(?:asked|told) to (.+)/i;

/** A list of orders goes on after a condition: "lint before you commit, run the tests, and push". */
function withoutTail(text: string): [main: string, tail: string] {
  const [main, tail] = around(text, TAIL) ?? [text, ""];
  const [, condition = "", rest = "", next = ""] =
    /^((?:(?! to )[^,(])+)(, (?:and |or )?(\w+) .*)/.exec(tail) ?? [];
  const [verb] = wordsOf(next);
  return verb?.form === "base" && isVerb(verb.stem) ? [main + rest, condition] : [main, tail];
}

export function withoutSubject(text: string, isSelf: SelfTest): string {
  const words = text.replace(/^[^\w\ue001]+/, "").split(" ");
  const length = [3, 2, 1].find((count) => isSelf(words.slice(0, count).join(" "))) ?? 0;
  return words.slice(length).join(" ");
}

export function readClause(
  { text: given, lead }: Pick<Clause, "text" | "lead">,
  isSelf: SelfTest,
): Reading {
  const refused =
    /^(?:you |must |\w+ly )*(?:refuse|decline)(?:$| and )/i.test(given) && ASKED_TO.exec(lead);
  if (refused) return readClause({ text: `never ${refused[1]}`, lead: "" }, isSelf);
  const text = reworded(tidy(given));
  const approval = readApproval(text, tidy(lead), isSelf);
  if (approval !== undefined) return approval;
  const [main, tail] = withoutTail(text);
  const left = LEFT_TO_OTHERS.exec(main)?.slice(1).find(Boolean);
  const subjectless = /^(?:it|we)\b/i.test(main) ? main : withoutSubject(main, isSelf);
  const parsed: Parsed =
    left === undefined
      ? (readModal(main, isSelf) ?? { mood: "plain", body: subjectless, isOrder: false })
      : {
          mood: "never",
          body: left,
          isOrder: /^(?:only|let|always let)/i.test(main) && !/^the /i.test(left),
        };
  const whole = `${lead} ${text}`;
  const condition = conditionOf(tidy(lead), tail);
  if (parsed.mood === "other") return { ...parsed, condition };
  if (parsed.mood === "never") return { ...parsed, mood: softened("never", whole), condition };
  const isGated = softened("may", whole) === "ask";
  const [, thing, done] =
    /^(.+?) (?:is|are) (?:only )?(\w+ed|sent|made|run|done|paid)\b/i.exec(main) ?? [];
  if (isGated && parsed.mood === "plain" && done !== undefined && /\bonly\b/i.test(whole)) {
    return { mood: "ask", body: `${done} ${thing}`, isOrder: true, condition: "" };
  }
  const held = parsed.mood === "plain" ? HELD.exec(text)?.[1] : undefined;
  if (held !== undefined && !isSelf(held) && !cue.FREELY.test(text))
    return { mood: "ask", body: held, isOrder: false, condition: "" };
  const body = parsed.body.replace(/^only /i, "");
  const mood = isGated && parsed.mood !== "plain" ? "ask" : parsed.mood;
  return { ...parsed, body, mood, condition: isGated ? "" : condition };
}
