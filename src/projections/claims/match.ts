/** Picks the surest of a phrase's candidates. An action's other words break ties. */
import { entryOf } from "../../domain/memo.js";
import {
  type Candidate,
  candidatesOf,
  couldMatch,
  ENVIRONMENTS,
  isElsewhere,
  type Match,
} from "./candidates.js";
import { type Catalogue, type Entry, nounsIn, VAGUE_NOUNS } from "./catalogue.js";
import {
  conceptsOf,
  isPath,
  nominal,
  type Phrase,
  segmentsOf,
  sensesOf,
  sourceAt,
} from "./phrases.js";
import { FIT, NO_TOPICS, thingsOf } from "./things.js";
import { isActionVerb, isVerb, NOUNS, SPECIFIC_VERBS, wordsOf } from "./words.js";

export const MAX_TIES = 8;

export function best<A extends { score: number }>(scored: readonly A[]): A[] {
  const top = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const ties = scored.filter(({ score }) => score === top && score > 0);
  return ties.length > MAX_TIES ? [] : ties;
}

/** "Do not write code that …", "add tests" and "record events" are about what to write down. */
const ONLY_WORDS =
  /^(?:(?:writ|ad|generat) (?:code (?:that|which|with)$|tests? )|(?:record|log) (?:event|meeting)s? (?!in|on)|push undefined (?:onto|towards?)$)/;

export function matchPhrase(catalogue: Catalogue, given: Phrase, topics = NO_TOPICS): Match[] {
  const { verb, object } = given;
  if (verb === undefined || !couldMatch(catalogue, verb)) return [];
  // What a thing is made from is not changed by that.
  const isMade = sensesOf(verb).some(({ family }) => family === "create" || family === "edit");
  const rest = isMade ? given.rest.slice(0, sourceAt(given.rest)) : given.rest;
  const phrase = { ...given, rest };
  const isOnlyWords = ONLY_WORDS.test(`${verb.stem} ${object.at(-1)?.text} ${rest[0]?.text}`);
  const isTestWork = object.at(-1)?.stem === "test" && catalogue.index.has("edit test");
  if (isOnlyWords && !isTestWork) return [];
  const said = [...new Set([...object, ...rest].flatMap(conceptsOf))];
  const scoreOf = ({ entry, sureness, family, noun }: Candidate) =>
    10 * sureness +
    said
      .filter((each) => entry.nouns.has(each))
      .reduce((sum, each) => sum + (each === "file" || VAGUE_NOUNS.has(each) ? 1 : 3), 0) +
    Number(entry.heads.has(`${family} ${noun}`)) / 2 +
    Number(entry.verbs.has(verb.stem)) / 4 +
    Math.max(0, ...[...topics.near].map(([each, near]) => (entry.nouns.has(each) ? near / 5 : 0)));
  const scored = candidatesOf(catalogue, phrase, verb, topics)
    .map((each) => ({ ...each, score: scoreOf(each) }))
    .sort((a, b) => a.score - b.score);
  return best([...new Map(scored.map((each) => [each.entry, each])).values()]);
}

/** A system can have thousands of actions, and be named on every line. */
const answers = new WeakMap<Catalogue, Map<string, Entry[]>>();

/** The actions on these things, such as all that can be done to "CRM contacts". */
export function entriesAbout(catalogue: Catalogue, phrase: Phrase): readonly Entry[] {
  const { index } = catalogue;
  const isKnown = (noun: string) => index.has(` ${noun}`);
  const nouns = nounsIn(phrase.object).filter((noun) => isKnown(noun) || ENVIRONMENTS.has(noun));
  const things = thingsOf({ ...phrase, rest: [] }, NO_TOPICS)
    .filter(([noun, fit]) => isKnown(noun) && !VAGUE_NOUNS.has(noun) && fit > 0)
    .map(([noun]) => noun);
  const thing = things.find((noun) => noun !== "file") ?? things[0];
  if (thing === undefined) return [];
  const known = entryOf(answers, catalogue, () => new Map());
  return entryOf(known, `${thing} ${nouns}`, () => {
    const entries = [...(index.get(` ${thing}`) ?? [])].filter(
      ({ things, qualifiers }) => things.has(thing) && !qualifiers.has(thing),
    );
    const fit = (entry: Entry) => nouns.filter((noun) => entry.nouns.has(noun)).length;
    const top = entries.reduce((most, entry) => Math.max(most, fit(entry)), 0);
    return entries.filter((entry) => fit(entry) === top && !isElsewhere(entry, nouns));
  });
}

/** "Emails" are sent or read, and "commits" made: neither word alone means to archive or amend. */
const isUnusual = ({ main: [main = ""], things }: Entry) =>
  /^(?:share|draft|archiv|approv|comment|close|stop|delete|skip)$/.test(main) ||
  (main === "edit" && things.has("commit"));

export const guessed = (entry: Entry): Match => ({ entry, sureness: FIT.guess });

/** Under "Ask first", "new dependencies" means the usual thing that is done with them. */
export function matchNoun(catalogue: Catalogue, phrase: Phrase): Entry[] {
  const { object, rest } = phrase;
  const about = entriesAbout(catalogue, phrase);
  if (about.length > MAX_TIES) return [];
  if (about.length === 0 && [...object, ...rest].some(({ text }) => /^[$€£]/.test(text)))
    return matchSaying(catalogue, "spend money");
  const isCommon = object.some(({ stem }) => NOUNS.has(stem) || SPECIFIC_VERBS.has(stem));
  const head = nounsIn(object).at(-1) ?? "";
  const entries = about
    .filter(({ things }) => !things.has("file") && (things.has(head) || object.some(isPath)))
    .filter((entry) => !(isCommon && isUnusual(entry)));
  if (entries.length === 0 && object.slice(0, 1).some(isPath))
    return matchSaying(catalogue, "edit files");
  const changes = entries.filter(
    ({ isHarmless, main: [main] }) => !isHarmless && main !== "delete",
  );
  return [...changes.filter(({ heads }) => heads.has(head)), ...changes, ...entries].slice(0, 1);
}

/** A few plain words, such as the lexicon gives. */
export function matchSaying(catalogue: Catalogue, saying: string): Entry[] {
  return segmentsOf(wordsOf(saying), isVerb, true)
    .flatMap((phrase) => matchPhrase(catalogue, nominal(phrase, isActionVerb) ?? phrase))
    .map(({ entry }) => entry);
}
