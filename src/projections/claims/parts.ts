/** Reads each clause of a sentence, and says whether it orders, describes or only answers. */
import * as cue from "./cues.js";
import { verdictOf } from "./frames.js";
import { isNeutral, isPreposition } from "./phrases.js";
import { type Clause, clausesOf, type Sentence } from "./sentences.js";
import { type Reading, readClause, type SelfTest, type Stance } from "./stance.js";
import { isActionVerb, VERBS_WITH_OBJECT, wordsOf } from "./words.js";

export interface Reader {
  readonly isSelf: SelfTest;
  readonly isVerb: (stem: string) => boolean;
}

export const isStance = (mood: string | undefined): mood is Stance =>
  mood === "may" || mood === "ask" || mood === "never";

/** A clause with a verb of its own describes something: "tests are slow". */
const FINITE =
  /^(?!runs|uses|handles|triggers|goes)(?:(?!that |which |whose |what |anything |\b(?:I|you|we) |(?<=\w\w\ws )the |\().)*?\b(?:is|are|was|were|has|have|will|means|lives?|runs|uses|handles|happens?|triggers|contains|goes|causes|fails|requires|needs)\b/i;
const PRONOUN =
  /^(?:(?:do(?:ing)? )?(?:it|this|that|these|them|so|both|either|all)|proceeding|acting|continuing|(?:execut\w+|running)(?: it| them)?|yourself|only)?$/i;

/** What follows shows an unknown word to be a verb: "boot the app", "polish and push". */
const UNKNOWN_VERB =
  /^(?!(?:no[rt]?|never|unless|until|once|while)\b)[a-z]+ (?:(?:the|an?|your|my|every|each|all|any|it|them)\b|and (\w+))/i;
/** After these, a word such as "deploys" is a subject. */
const PLURAL_VERB = /^(?:require|need|go|stay|wait|belong|come|take)$/;

function startsWithVerb(body: string, { isVerb }: Reader, joint: Clause["joint"]): boolean {
  const rest = body.replace(/^(?:(?:\w+(?<!p)ly|only|ever|auto|re|first|git|help)[ -])+/i, "");
  const [first, second, third] = wordsOf(rest.slice(0, 60));
  if (first === undefined) return false;
  if (!isVerb(first.stem)) {
    const [found, paired] = (joint === "start" && UNKNOWN_VERB.exec(rest)) || [];
    const isShown = paired ? third?.form === "base" && isActionVerb(third.stem) : Boolean(found);
    return isShown && first.form === "base" && !isNeutral(first);
  }
  // "Sends emails" tells what the agent does, where "updates to the plan" are things.
  if (first.form === "s" && second !== undefined && !VERBS_WITH_OBJECT.has(first.stem))
    return second.text === "for" || !(isPreposition(second) || PLURAL_VERB.test(second.text));
  if (first.form !== "base") return false;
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

export interface Part extends Clause, Reading {
  readonly verdict: Stance | undefined;
  /** It has no subject, and begins with a verb. */
  readonly isImperative: boolean;
  /** It has a subject and a verb of its own. */
  readonly isSentence: boolean;
}

/** A question says nothing, but the title before it may. */
const TITLE = /^[^:—]{1,30}(?=[:—])/;

/** What a clause is about, for a later "do not edit it". */
export const topicOf = ({ body, isImperative, isOrder, isSentence }: Part): string =>
  isImperative || isOrder
    ? body.replace(/^[^\s,]+(?:(?:,| or| and) \w+)* ?| against .*/g, "")
    : isSentence
      ? body.replace(/ (?:is|are|has|have|contains)\b.*/i, "")
      : body;

const ELLIPSIS =
  /^never (?:(by hand|manually)$|(?:directly |straight )?(?:to|on|into|in|against|from) )/i;

/** "Push to your branch, never to main" leaves out its second verb. */
function completed(reading: Reading, { text }: Clause, before: Part | undefined): Reading {
  const [found, byHand] = ELLIPSIS.exec(text) ?? [];
  if (!found || !(before?.isImperative || before?.isOrder)) return reading;
  const act = before.body.replace(/ (?:to|on|into|in|from|with|via|through|only)\b.*/i, "");
  return { ...reading, body: `${byHand ? `edit ${topicOf(before)}` : act} ${reading.body}` };
}

/** A command is a step, and no mere listing, when it has its place among others. */
function isStep({ text, lead, joint }: Clause, before: Part | undefined, { literals }: Sentence) {
  const [, then, index, rest = ""] = /^(then )?\ue001(\d+)\ue002(.*)/i.exec(text) ?? [];
  if (!literals[Number(index)]?.includes(" ") || FINITE.test(rest)) return false;
  const follows =
    then || lead || joint === "and" || (before?.mood === "plain" && before.isImperative);
  return Boolean(follows) || /^(?: with|, \w| \((?:skip|if))/.test(rest);
}

export function partsOf(sentence: Sentence, reader: Reader): Part[] {
  const { masked } = sentence;
  const parts: Part[] = [];
  for (const clause of clausesOf(masked.endsWith("?") ? (TITLE.exec(masked)?.[0] ?? "") : masked)) {
    const reading = completed(readClause(clause, reader.isSelf), clause, parts.at(-1));
    const { body, mood } = reading;
    const { joint, text } = clause;
    // "Reviewers may merge but never push" is all about them.
    const isTheirs =
      joint === "and" &&
      parts.at(-1)?.mood === "other" &&
      /^(?:may|can|must|never|not|does|should|will)\b/i.test(text);
    // "(not publishing them)" only says what the item before it leaves out.
    const isContrast =
      ((joint === "aside" && !/^no .*, /i.test(text)) ||
        parts.at(-1)?.isSentence ||
        (joint !== "start" &&
          /^not (?!\w+ing\b|to\b)/i.test(text) &&
          !startsWithVerb(body, reader, joint))) &&
      /^(?:not|no)\b./i.test(text) &&
      mood === "never" &&
      (body !== "" || /^not (?:after|before)$/i.test(text));
    const isCall = mood === "plain" && isStep(clause, parts.at(-1), sentence);
    const opening = body.split(/,| (?:and|to|for|the|an?|your|every|it|them) /)[0] ?? "";
    const isImperative =
      mood === "order" || isCall || (startsWithVerb(body, reader, joint) && !FINITE.test(opening));
    const verdict = verdictIn(clause, reading);
    const isSentence = FINITE.test(body);
    const part = Object.assign({ verdict, isImperative, isSentence }, clause, reading);
    if (isCall) Object.assign(part, { body: `run ${body}` });
    if (!isContrast) parts.push(isTheirs ? { ...part, mood: "other" } : part);
  }
  return parts;
}
