/** Every place in a sentence that could name an action. Most are no claim: the weights sort them. */
import { couldMatch, entriesAt, hasOtherSense, type Match } from "./candidates.js";
import { type Catalogue, type Entry, VAGUE_NOUNS } from "./catalogue.js";
import { commandsIn, matchCommand } from "./commands.js";
import { verbTest } from "./link.js";
import { matchPhrase } from "./match.js";
import {
  isPreposition,
  objectOf,
  type Phrase,
  type Segment,
  segmentsOf,
  sensesOf,
} from "./phrases.js";
import type { Piece } from "./pieces.js";
import { meaningsOf } from "./things.js";
import type { Topics } from "./topics.js";
import { isActionVerb, NOUNS, SPECIFIC_VERBS, type Word } from "./words.js";

/** The ways to name an action, ranked from the plainest. */
export const WAYS = {
  /** "Send the email", and "send" with nothing after it. */
  object: 0,
  bare: 0,
  command: 0,
  /** "Send or read email", and "send invoices and email". */
  shared: 1,
  listed: 1,
  /** "Email is sent", and "email sending". */
  passive: 2,
  compound: 2,
  /** The verb without the words after it. */
  alone: 3,
  /** Only the verb's family fits, or only a noun. */
  verb: 4,
  noun: 5,
} as const;
export type Way = keyof typeof WAYS;

export interface Mention extends Match {
  readonly way: Way;
  readonly piece: Piece;
  readonly word: Word;
  readonly phrase: Phrase;
}

interface Finding extends Pick<Mention, "way" | "phrase"> {
  readonly matches: readonly Match[];
}

interface Context {
  readonly catalogue: Catalogue;
  readonly topics: Topics;
}

/** How many words an object may stand from its verb. */
const REACH = 13;
/** A lone word that more actions than this share picks out none of them. */
const MAX_SHARING = 6;
const NEAR_ENOUGH = 0.7;
const AUXILIARY =
  /^(?:is|are|be|been|being|gets?|must|should|may|can|will|not|never|only|always|to|\w+ly)$/;

const sure = (entries: Iterable<Entry>, sureness = 1): Match[] =>
  [...entries].map((entry) => ({ entry, sureness }));

const isContent = (word: Word) => /\w|\ue001/.test(word.text) && !isPreposition(word);

/** Up to three words that end at `end` and pass the test. */
function runBefore(words: readonly Word[], end: number, test: (word: Word) => boolean): Word[] {
  const run = words.slice(Math.max(0, end - 3), end);
  return run.slice(run.findLastIndex((word) => !test(word)) + 1);
}

function wordsAfter(words: readonly Word[], at: number): Word[] {
  const after = words.slice(at + 1, at + 1 + REACH);
  const end = after.findIndex(({ text }) => /^(?:[,/()&+]|and|or)$/.test(text));
  return end < 0 ? after : after.slice(0, end);
}

/** The verb with its own object, and with each one that is listed after that. */
function* objectsOf(verb: Word, [own, ...later]: readonly Segment[]): Generator<[Way, Phrase]> {
  let isWaiting = own?.words.length === 1;
  if (own?.verb === verb) yield [isWaiting ? "bare" : "object", own];
  for (const segment of later) {
    const isNoun = segment.verb !== undefined && !isWaiting;
    if (isNoun && !NOUNS.has(segment.verb.stem)) return;
    const phrase = { ...(isNoun ? objectOf(segment.words) : segment), verb };
    if (phrase.object.length === 0) continue;
    yield [isWaiting ? "shared" : "listed", phrase];
    isWaiting = false;
  }
}

function* subjectsOf(verb: Word, words: readonly Word[], at: number): Generator<[Way, Phrase]> {
  const end = words.slice(0, at).findLastIndex(({ text }) => !AUXILIARY.test(text)) + 1;
  const [object, rest] = [runBefore(words, end, isContent), wordsAfter(words, at)];
  if (object.length > 0)
    yield [end < at ? "passive" : "compound", { verb, object, rest, isNominal: true }];
  if (rest.length > 0) yield ["alone", { verb, object: [], rest: [] }];
}

function asVerb({ catalogue, topics }: Context, words: readonly Word[], at: number): Finding[] {
  const verb = words[at] as Word;
  const isVerb = verbTest(catalogue);
  if (!isVerb(verb.stem) || !couldMatch(catalogue, verb)) return [];
  // In "read email", the second word is the thing.
  if (NOUNS.has(verb.stem) && isActionVerb(words[at - 1]?.stem ?? "")) return [];
  const segments = segmentsOf(words.slice(at, at + 1 + REACH), isVerb, true);
  const own = segments[0] as Segment;
  const isElse = ({ family }: { family: string }) => hasOtherSense(own, verb, family);
  if (SPECIFIC_VERBS.has(verb.stem) && sensesOf(verb).every(isElse)) return [];
  const isAction = isActionVerb(verb.stem) || catalogue.verbs.has(verb.stem);
  const found = [
    ...objectsOf(verb, segments),
    ...(isAction ? subjectsOf(verb, words, at) : []),
  ].map(
    ([way, phrase]): Finding => ({ way, phrase, matches: matchPhrase(catalogue, phrase, topics) }),
  );
  if (found.some(({ way, matches }) => WAYS[way] < WAYS.passive && matches.length > 0))
    return found;
  const isNear = (noun: string) => noun === "file" || (topics.near.get(noun) ?? 0) > NEAR_ENOUGH;
  const likely = sensesOf(verb).flatMap(({ family }) => {
    const all = entriesAt(catalogue, family, "", MAX_SHARING / 2);
    if (all.length > 0) return all;
    const nouns = [...new Set(["file", ...topics.near.keys()])].filter(isNear);
    return nouns.flatMap((noun) => entriesAt(catalogue, family, noun, MAX_SHARING));
  });
  return [...found, { way: "verb", phrase: own, matches: sure(new Set(likely)) }];
}

function asCommand({ catalogue, topics }: Context, words: readonly Word[], at: number): Finding[] {
  const word = words[at] as Word;
  const found = commandsIn(word.literal ?? "").flatMap((each) =>
    matchCommand(catalogue, each, true, topics),
  );
  const phrase = { verb: undefined, object: [word], rest: wordsAfter(words, at) };
  return [{ way: "command", phrase, matches: sure(found.map(({ entry }) => entry)) }];
}

function asNoun({ catalogue, topics }: Context, words: readonly Word[], at: number): Finding[] {
  const word = words[at] as Word;
  const matches = meaningsOf(word, topics)
    .filter(([noun, fit]) => fit > 0 && !VAGUE_NOUNS.has(noun))
    .flatMap(([noun, fit]) => sure(entriesAt(catalogue, "", noun, MAX_SHARING), fit));
  if (matches.length === 0) return [];
  const isVerb = verbTest(catalogue);
  const object = [...runBefore(words, at, (each) => isContent(each) && !isVerb(each.stem)), word];
  return [
    { way: "noun", phrase: { verb: undefined, object, rest: wordsAfter(words, at) }, matches },
  ];
}

/** Plainest first. `isFramed`: a heading or a column may lend the sentence a stance. */
export function mentionsIn(context: Context, pieces: readonly Piece[], isFramed: boolean) {
  const mentions: Mention[] = [];
  for (const [order, piece] of pieces.entries()) {
    const { words } = piece;
    // A lone noun is hardly ever a claim without a cue, and there are many.
    const hasCue = () =>
      (isFramed && order === 0) || pieces.slice(order, order + 2).some(({ cues }) => cues.length);
    for (const [at, word] of words.entries()) {
      const findings = [
        ...(word.literal === undefined ? asVerb : asCommand)(context, words, at),
        ...asNoun(context, words, at),
      ];
      for (const { way, phrase, matches } of findings) {
        if (matches.length === 0 || (way === "noun" && !hasCue())) continue;
        for (const { entry, sureness, isPart } of matches)
          mentions.push({ entry, sureness, isPart, way, piece, word, phrase });
      }
    }
  }
  return mentions.sort((a, b) => WAYS[a.way] - WAYS[b.way] || b.sureness - a.sureness);
}
