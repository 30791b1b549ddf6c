/** Reads "open or merge a pull request" as verbs with objects, in prose and catalogue alike. */
import { entryOf } from "../../domain/memo.js";
import * as lexicon from "./lexicon.js";
import {
  conceptOf,
  type Form,
  GENERAL_VERBS,
  isActionVerb,
  LIGHT_VERBS,
  NOUNS,
  SPECIFIC_VERBS,
  setOf,
  VERBS_WITH_OBJECT,
  type Word,
} from "./words.js";

export interface Phrase {
  readonly verb: Word | undefined;
  /** The direct object. Its last word is its head. */
  readonly object: readonly Word[];
  /** From the first preposition on. */
  readonly rest: readonly Word[];
  /** The verb stood as a noun: "schema changes". */
  readonly isNominal?: boolean;
}

export interface Segment extends Phrase {
  readonly words: readonly Word[];
  /** It stands in brackets, or after "such as". */
  readonly isExample: boolean;
}

const listOf = (words: string) => new Set(words.split(/\s+/));
const SEPARATORS = listOf(", / ( ) & + and or nor including like such plus");
const JOINTS = listOf(", and or nor");
const DETERMINERS = listOf("a an the any your my our their his her its every each it them");
const ENDS_OBJECT = listOf(`to in into on onto from for with of at by via through under over above
  below inside outside within across against as that which who you they about up out using beyond
  between per than before after when if instead too again anyway often early whenever where so during except yourself first here there straight afterwards later < > is are`);
const ADVERBS =
  listOf(`to ever also just even always only then still auto self hand hard re bulk mass
  cold force either first as e g now please otherwise would could will might`);
const ADJECTIVES = listOf(lexicon.ADJECTIVES);
const TIMES = setOf("time turn step day hour session week month");
const AMOUNTS = setOf(`day hour week month few some any all each one many most none part rest kind
  sort type form batch couple number piece content`);
const ACTS = setOf("anything something action command operation task step tool call");
export const PARTIES = setOf(lexicon.PARTIES);
const NEUTRAL = setOf(lexicon.NEUTRAL);

const isAdverb = ({ text }: Word) =>
  /..ly$/.test(text) && !/(?:pp|rep|mb|fami|anoma)ly$/.test(text);
export const isPreposition = ({ text }: Word): boolean => ENDS_OBJECT.has(text);
export const isNeutral = (word: Word): boolean => NEUTRAL.has(word.stem) || isPreposition(word);

export function objectOf(words: readonly Word[]): Pick<Phrase, "object" | "rest"> {
  const end = words.findIndex((word, index) => {
    const before = words[index - 1];
    if (word.isTied || (before === undefined && word.text === "per")) return false;
    if (words[index + 1]?.isTied) return false;
    if (isPreposition(word) || (isAdverb(word) && index === words.length - 1)) return true;
    if (before === undefined && word.text === "every" && TIMES.has(words[1]?.stem ?? ""))
      return true;
    if (before === undefined || isNeutral(before)) return false;
    // A plural closes its phrase, and a participle after a noun opens another.
    const isPlural =
      before.form === "s" &&
      (NOUNS.has(before.stem) || SPECIFIC_VERBS.has(before.stem)) &&
      !NOUNS.has(word.stem) &&
      !before.stem.includes("_");
    const isParticiple = word.form === "ed" || (word.form === "ing" && index < words.length - 1);
    // What follows can show that it does: "a note thanking the author", "a task assigned to Ann".
    const next = words[index + 1]?.text ?? "";
    const isAfterNoun =
      NOUNS.has(before.stem) || (word.form === "ed" ? ENDS_OBJECT : DETERMINERS).has(next);
    return (
      isPlural ||
      /^(?:named|called|titled|just)$/.test(word.text) ||
      (isParticiple && isAfterNoun && !ADJECTIVES.has(word.text)) ||
      /^(?:the|an?|every|each|today|now)$/.test(word.text)
    );
  });
  // "Two weeks of email" is email.
  if (words[end]?.text === "of" && AMOUNTS.has(words[end - 1]?.stem ?? ""))
    return objectOf(words.slice(end + 1));
  return end < 0
    ? { object: words, rest: [] }
    : { object: words.slice(0, end), rest: words.slice(end) };
}

/** Where the words that name a source begin, as in "… from email", or else their end. */
export function sourceAt(rest: readonly Word[]): number {
  const at = rest.findIndex(({ text }) => /^(?:from|against|using|based)$/.test(text));
  return at < 0 ? rest.length : at;
}

export type VerbTest = (stem: string) => boolean;

interface Place {
  readonly isExample: boolean;
  /** What came before shows that the first word is a verb, known or not. */
  readonly isOrder: boolean;
  /** The verbs of a list have one form: "pushes, merges or deploys". */
  readonly form?: Form | undefined;
  /** A verb stood alone just before, so another is due: "skip or weaken tests". */
  readonly isDue?: boolean;
}

/** The first word could be a verb, but is a noun here: "file deletion", "Google Calendar". */
function isThing(words: readonly Word[], { isExample, form, isDue }: Place): boolean {
  const [first, second] = words as [Word, ...Word[]];
  const last = words.at(-1) as Word;
  const isNoun = NOUNS.has(first.stem);
  if (second === undefined)
    return isNoun && !isDue && !(form === first.form && SPECIFIC_VERBS.has(first.stem));
  const isName = isExample
    ? !isNeutral(second)
    : second.form === "base" && (NOUNS.has(second.stem) || first.text === "google");
  if (VERBS_WITH_OBJECT.has(first.stem) && isName && !PARTIES.has(second.stem)) return true;
  return (
    isNoun &&
    ((second.form === "noun" && isActionVerb(second.stem)) ||
      (second.form === "s" && GENERAL_VERBS.get(second.stem)?.[0] === "edit") ||
      (words.length <= 3 && (GENERAL_VERBS.has(last.stem) || last.stem === "operat")))
  );
}

function hasVerbFirst(words: readonly Word[], place: Place, isVerb: VerbTest): boolean {
  const [first, second] = words as [Word, ...Word[]];
  if (first.literal !== undefined || DETERMINERS.has(first.text)) return false;
  if (place.isOrder) return true;
  const mayBeUnknown = second !== undefined && !NOUNS.has(first.stem);
  if (first.form === "ing")
    return isVerb(first.stem) || (mayBeUnknown && !ADJECTIVES.has(first.text));
  // In "post-release", nothing is posted.
  if ((first.form !== "base" && first.form !== place.form) || second?.isTied) return false;
  const isShown =
    DETERMINERS.has(second?.text ?? "") ||
    (place.isDue && mayBeUnknown && first.form === place.form);
  return (isShown && !isNeutral(first)) || (isVerb(first.stem) && !isThing(words, place));
}

function segmentOf(all: readonly Word[], place: Place, isVerb: VerbTest): Segment {
  const isPassed = (word: Word, next: Word) =>
    ADVERBS.has(word.text) ||
    isAdverb(word) ||
    (place.isOrder &&
      /^(?:git|help)$/.test(word.text) &&
      next.form === "base" &&
      isVerb(next.stem));
  const words = all.slice(
    all.findIndex((word, at) => at === all.length - 1 || !isPassed(word, all[at + 1] as Word)),
  );
  const verb = hasVerbFirst(words, place, isVerb) ? words[0] : undefined;
  return { words, isExample: place.isExample, verb, ...objectOf(words.slice(verb ? 1 : 0)) };
}

/** "Edit applied or existing migrations" has one object, and "or" does not end it. */
const awaitsNoun = ([, ...words]: readonly Word[], next: Word | undefined): boolean =>
  words.length === 1 &&
  words.every(({ form, text }) => form === "ed" || ADJECTIVES.has(text)) &&
  next !== undefined &&
  (next.form === "ed" || !isActionVerb(next.stem));

/** `isOrder`: what came before shows that the first word is a verb, known or not. */
export function segmentsOf(words: readonly Word[], isVerb: VerbTest, isOrder: boolean): Segment[] {
  const segments: Segment[] = [];
  let place: Place = { isExample: false, isOrder };
  let own: Word[] = [];
  for (const [at, word] of [...words, undefined].entries()) {
    const text = word?.text ?? ")";
    // "Commands that delete files" are named by what they do.
    const isRelative = /^(?:that|which)$/.test(text) && ACTS.has(own.at(-1)?.stem ?? "");
    if (word !== undefined && !SEPARATORS.has(text) && !isRelative) own.push(word);
    else if (!JOINTS.has(text) || !awaitsNoun(own, words[at + 1])) {
      if (own.length > 0) segments.push(segmentOf(own, place, isVerb));
      const last = segments.at(-1);
      place = {
        isExample: text !== ")" && (place.isExample || /^(?:\(|including|like|such)$/.test(text)),
        isOrder: isRelative,
        form: (last?.isExample ? undefined : last?.verb?.form) ?? place.form,
        isDue:
          text !== "," && JOINTS.has(text) && last?.verb !== undefined && last.words.length === 1,
      };
      own = [];
    }
  }
  return segments;
}

/** "Production deploys" as "deploy production". With a light verb, "make a payment" as "pay". */
export function nominal({ verb, object, rest }: Phrase, isAction: VerbTest): Phrase | undefined {
  const head = object.findLast((word) => !/^(?:operation|command|action|tool)s?$/.test(word.text));
  if (head === undefined || head.form === "ed" || !isAction(head.stem)) return undefined;
  if (verb !== undefined && !LIGHT_VERBS.has(verb.stem)) return undefined;
  // Files, logs and lists are things far more often than they are acts.
  const isThing = /^(?:file|log|list|record|book|set|review|draft|answer|view)s?$/;
  if (isThing.test(head.text)) return undefined;
  // Writing a post does not publish it, and handling messages does not send them.
  const isMade = /^(?:writ|ad|generat|us|creat)$/.test(verb?.stem ?? "") && NOUNS.has(head.stem);
  if (isMade && `${verb?.stem} ${head.stem}` !== "creat releas") return undefined;
  if (verb !== undefined && verb.stem !== "send" && VERBS_WITH_OBJECT.has(head.stem))
    return undefined;
  const before = object.slice(0, object.indexOf(head));
  if (before.some(({ text }) => /^(?:these|this|it|we)$/.test(text))) return undefined;
  return { verb: head, object: before, rest, isNominal: true };
}

interface Sense {
  readonly family: string;
  /** An object that is part of the verb's meaning. */
  readonly carried?: string | undefined;
}

const SENSES = new Map<string, Sense[]>();
for (const [stem, senses] of [...GENERAL_VERBS, ...SPECIFIC_VERBS, ...VERBS_WITH_OBJECT]) {
  for (const [family = "", carried] of senses.map((sense) => sense.split(" ")))
    entryOf(SENSES, stem, () => []).push({ family, carried });
}

/** The families of a verb, or its own stem. */
export const sensesOf = ({ stem }: Word): readonly Sense[] =>
  SENSES.get(stem) ?? [{ family: stem }];

export const isPath = ({ literal }: Word): boolean =>
  literal !== undefined &&
  /^(?!\/[\w:-]+$)[^\s(]*(?:\/|\.[a-z*]{1,5}$|^\.\w|file$)[^\s(]*$/.test(literal);

/** What a word may refer to, most particular first. */
export function conceptsOf(word: Word): string[] {
  if (word.literal === undefined) return [conceptOf(word.stem)];
  if (!isPath(word)) return [word.literal];
  const kinds = Object.entries(lexicon.PATHS).filter(([, path]) => path.test(word.literal ?? ""));
  return [...kinds.map(([kind]) => kind), "file"];
}
