/** Joins each clause to the stance that governs it: its own, a neighbour's, or a frame's. */
import * as cue from "./cues.js";
import { type Frame, frameOf, signOf, verdictOf } from "./frames.js";
import { isNeutral } from "./phrases.js";
import { type Clause, clausesOf, type Sentence } from "./sentences.js";
import {
  IF_NEEDED,
  type Reading,
  readClause,
  type SelfTest,
  type Stance,
  softened,
} from "./stance.js";
import { isActionVerb, VERBS_WITH_OBJECT, wordsOf } from "./words.js";

export interface Statement extends Omit<Reading, "mood"> {
  readonly sentence: Sentence;
  readonly mood: Stance | "order";
  /** What was spoken of just before, in case the body is a verb with no object. */
  readonly topic: string;
  /** The topic is a label that the clause is attached to, as in "`.env`: never commit". */
  readonly isTopicLabel?: boolean;
  /** The body is a frame's verb, and the things listed under it. */
  readonly isList?: boolean;
}

export interface Reader {
  readonly isSelf: SelfTest;
  readonly isVerb: (stem: string) => boolean;
}

export const isStance = (mood: string | undefined): mood is Stance =>
  mood === "may" || mood === "ask" || mood === "never";

/** A clause with a verb of its own describes something: "tests are slow". */
const FINITE =
  /^(?:(?!that |which |anything ).)*?\b(?:is|are|was|were|has|have|will|means|lives?|runs|uses|handles|happens?|triggers|contains|goes|causes|requires|needs)\b/i;
const PRONOUN =
  /^(?:(?:do(?:ing)? )?(?:it|this|that|these|them|so|both|either|all)|proceeding|acting|continuing|execut\w+|running|yourself)?$/i;

function startsWithVerb(body: string, { isVerb }: Reader): boolean {
  const [first, second] = wordsOf(
    body.replace(/^(?:(?:\w+(?<!p)ly|only|auto|re|first)[ -])+/i, "").slice(0, 60),
  );
  if (first === undefined || first.form !== "base" || !isVerb(first.stem)) return false;
  // "Email formatting" and "Google Calendar" are names, where "email the team" is an order.
  return !VERBS_WITH_OBJECT.has(first.stem) || (second !== undefined && isNeutral(second));
}

/** A bare answer, such as "ask first" or "forbidden", to the clause before it. */
function verdictIn({ joint, text }: Clause, { mood, body }: Reading): Stance | undefined {
  if (joint === "start") return undefined;
  if (joint === "and" && !/\bfirst\b|^(?:needs?|requires?|no|not|never)\b/i.test(text))
    return undefined;
  const bare = joint === "and" ? undefined : verdictOf(text);
  if (bare !== undefined || !PRONOUN.test(body)) return bare;
  if (isStance(mood)) return mood;
  return cue.ONCE_APPROVED.test(text) ? "ask" : undefined;
}

interface Part extends Clause, Reading {
  readonly verdict: Stance | undefined;
  /** It has no subject, and begins with a verb. */
  readonly isImperative: boolean;
  /** It has a subject and a verb of its own. */
  readonly isSentence: boolean;
}

function partsOf({ masked }: Sentence, reader: Reader): Part[] {
  const parts: Part[] = [];
  for (const clause of masked.endsWith("?") ? [] : clausesOf(masked)) {
    const reading = readClause(clause, reader.isSelf);
    const { body, mood } = reading;
    const { joint, text } = clause;
    // "Reviewers may merge but never push" is all about them.
    const isTheirs =
      joint === "and" &&
      parts.at(-1)?.mood === "other" &&
      /^(?:may|can|must|never|not|does|should|will)\b/i.test(text);
    // "(not publishing them)" only says what the item before it leaves out.
    const isContrast =
      (joint === "aside" ||
        parts.at(-1)?.isSentence ||
        (joint !== "start" &&
          /^not (?!\w+ing\b|to\b)/i.test(text) &&
          !startsWithVerb(body, reader))) &&
      /^(?:not|no)\b./i.test(text) &&
      mood === "never" &&
      body !== "";
    const isImperative =
      mood === "order" ||
      (startsWithVerb(body, reader) && !FINITE.test(body.split(/,| and | to /)[0] ?? ""));
    const verdict = verdictIn(clause, reading);
    if (!isContrast)
      parts.push({
        ...clause,
        ...reading,
        mood: isTheirs ? "other" : mood,
        verdict,
        isImperative,
        isSentence: FINITE.test(body),
      });
  }
  return parts;
}

const isLabelled = (part: Part | undefined) => part?.joint === "colon" || part?.joint === "dash";

/** The frame that a clause sets for the next one: "Ask first: …", "Never commit: …". */
function labelOf(part: Part, next: Part | undefined, { isSelf }: Reader): Frame | undefined {
  if (
    next === undefined ||
    !isLabelled(next) ||
    next.verdict !== undefined ||
    /^\W*no\b/i.test(part.text)
  )
    return undefined;
  const frame = frameOf(`${part.text}:`, isSelf);
  if (typeof frame !== "object" || (frame.isWeak && frame.mood === "ask")) return undefined;
  if (frame.mood === "other") return part.mood === "plain" ? frame : undefined;
  const isList =
    next.mood === "plain" && !next.isSentence && !/^(?:it|this|that|they|use)\b/i.test(next.body);
  return frame.verb === undefined || (isList && next.joint === "colon") ? frame : undefined;
}

/** What a rule leaves to the next clause: nothing, unless that lists examples of its object. */
function examplesFrame({ mood, isOrder, body }: Part, next: Part | undefined): Frame | undefined {
  const isList = isLabelled(next) && next?.body.includes(", ") && !next.isImperative;
  return isStance(mood) && isOrder && isList ? { mood, verb: body.split(" ")[0] } : undefined;
}

type Said = Pick<Statement, "mood"> & Partial<Statement>;

function framed(part: Part, later: readonly Part[], frame: Frame | undefined): Said | undefined {
  const { mood, body, isImperative, isSentence } = part;
  const verdict = later.findLast((each) => each.verdict !== undefined)?.verdict;
  const isOpen = mood === "plain" || (mood === "may" && verdict === "ask");
  if (verdict !== undefined && isOpen && !isSentence && !(isImperative && frame?.mood === "never"))
    return { mood: verdict };
  // "Never deploy: ask first" gives the way out in its second half.
  const isLifted = later[0]?.verdict === "ask" && !/escalat/i.test(later[0].text);
  if (isStance(mood)) return { mood: mood === "never" && isLifted ? "ask" : mood };
  // Under "Stop and ask if:", an item is the rest of that sentence.
  const needed = frame?.mood === "ask" && IF_NEEDED.exec(`if ${body}`)?.slice(1).find(Boolean);
  if (needed && mood === "plain" && isSentence && part.joint === "start" && frame.isCondition)
    return { mood: "ask", body: needed };
  if (mood !== "plain" || isSentence || !isStance(frame?.mood) || (frame.isWeak && isImperative))
    return undefined;
  const [opener] = wordsOf(body.slice(0, 60));
  const stance = softened(frame.mood, `${part.lead} ${part.text}`);
  if (
    frame.verb === undefined ||
    (opener?.form === "ing" && isActionVerb(opener.stem) && /ing$/.test(frame.verb)) ||
    (isImperative && part.joint === "start" && body.split(" ").length > 3)
  ) {
    return { mood: stance, body: body.replace(/^before (?:you )?/i, "") };
  }
  if (isStance(later[0]?.mood)) return undefined;
  return { mood: stance, body: `${frame.verb} ${body}`, isOrder: true, isList: true };
}

/** An order is leave to do the thing, but not what it is to be done without. */
function ordered(part: Part, frame: Frame | undefined, takesOrders: boolean): Said[] {
  const { mood, body, text, isImperative } = part;
  const whole = `${part.lead} ${text}`;
  const isGated = softened("may", whole) === "ask";
  // "To deploy, run this" says how, and not whether.
  if (mood === "other" || /^to /i.test(part.lead)) return [];
  if (!isImperative && !(frame?.mood === "order" && /^\w+ing /.test(body))) {
    const isDuty = frame?.mood === "order" && !VERBS_WITH_OBJECT.has(wordsOf(body)[0]?.stem ?? "");
    if (isDuty && !part.isSentence && !isGated) return [{ mood: "order", isOrder: false }];
    return isGated && !part.isSentence && /\bonly\b/i.test(whole) ? [{ mood: "ask" }] : [];
  }
  if (isGated || cue.FREELY.test(whole) || /^only /i.test(text))
    return [{ mood: isGated ? "ask" : "may" }];
  if (mood !== "order" && !(takesOrders && /^[A-Z][a-z]|\w \S/.test(body))) return [];
  const undone = /\bwithout (\w+ing\b.*)/i.exec(text)?.[1];
  const order: Said = { mood: "order", isOrder: true };
  return undone === undefined
    ? [order]
    : [
        order,
        { mood: softened("never", undone), body: undone, isOrder: true, condition: "", topic: "" },
      ];
}

/** What a clause is about, for a later "do not edit it". */
const topicOf = ({ body, isImperative, isOrder, isSentence }: Part): string =>
  isImperative || isOrder
    ? body.replace(/^[^\s,]+(?:(?:,| or| and) \w+)* ?/, "")
    : isSentence
      ? body.replace(/ (?:is|are|has|have|contains)\b.*/i, "")
      : body;

interface Setting {
  readonly frame: Frame | undefined;
  readonly takesOrders: boolean;
  /** The sentence before, in the same unit. */
  readonly previous?: Sentence | undefined;
}

export function statementsOf(sentence: Sentence, setting: Setting, reader: Reader): Statement[] {
  const parts = partsOf(sentence, reader);
  const sign = signOf(sentence.masked.slice(0, 3));
  const isSigned = sign === "never" || (sign === "may" && setting.frame?.mood !== "ask");
  const isListing = /^\ue001\d+\ue002$/.test(parts[0]?.text ?? "");
  // "Never: lie; commit secrets; push" keeps its stance to the end.
  const isSeries = /^[^;]*:(?:[^;]+;){2}/.test(sentence.masked);
  const statements: Statement[] = [];
  let frame: Frame | undefined = isSigned
    ? { ...setting.frame, mood: sign, isWeak: false }
    : setting.frame;
  let about = {
    topic: /generated\b/i.test(setting.previous?.masked ?? "") ? "generated files" : "",
    isTopicLabel: false,
  };
  for (const [index, part] of parts.entries()) {
    if (part.verdict !== undefined) continue;
    const { body, isOrder, condition, mood, isImperative } = part;
    const later = parts.slice(index + 1, index + 3);
    const label = index < 3 ? labelOf(part, later[0], reader) : undefined;
    if (label?.mood === "other") break;
    const isName = later[0]?.joint === "colon" && !body.includes(" ");
    const own =
      label === undefined
        ? framed(part, later, frame)
        : label.verb === undefined && isStance(mood)
          ? { mood }
          : undefined;
    const said = own
      ? [own]
      : label
        ? []
        : ordered(part, frame, setting.takesOrders && !isListing && !isName);
    for (const each of said)
      statements.push({ sentence, body, isOrder, condition, ...about, ...each });
    // What follows a rule explains it, or says what to do instead. A mere name passes the frame on.
    const isTopic =
      mood === "plain" &&
      (isName || !isImperative) &&
      (!/^\w+ing |\ue001/.test(body) || (later[0]?.joint === "colon" && !later[0].isImperative)) &&
      frame?.verb === undefined &&
      body.split(" ").length <= 3;
    frame =
      label ?? (isTopic || (isSeries && !isStance(mood)) ? frame : examplesFrame(part, later[0]));
    if (
      label === undefined &&
      body !== "" &&
      (index === 0 || part.joint === "and" || isImperative)
    ) {
      about = {
        topic: isName ? body : topicOf(part) || about.topic,
        isTopicLabel: mood === "plain" && !isImperative,
      };
    }
  }
  return statements;
}
