/**
 * Scores the actions that a verb with its object may stand for. The fit of the verb, times the fit
 * of the thing acted on, says how sure the match is; an action's other words break ties.
 */
import { entryOf } from "../../domain/memo.js";
import {
  type Catalogue,
  conceptsIn,
  type Entry,
  nounsIn,
  STORES,
  VAGUE_NOUNS,
} from "./catalogue.js";
import * as lexicon from "./lexicon.js";
import {
  conceptsOf,
  isNeutral,
  isPath,
  nominal,
  type Phrase,
  segmentsOf,
  sensesOf,
} from "./phrases.js";
import type { Topics } from "./topics.js";
import {
  conceptOf,
  familiesOf,
  isActionVerb,
  isVerb,
  LOOKALIKES,
  NOUNS,
  SPECIFIC_VERBS,
  setOf,
  type Word,
  wordsOf,
} from "./words.js";

export interface Match {
  readonly entry: Entry;
  /** Up to 1. */
  readonly sureness: number;
  /** Only a thing was named, and nothing that is done with it. */
  readonly isThing?: boolean;
  /** The verb names one of several ways to do the action, as deleting is a way to change. */
  readonly isPart?: boolean;
}

/** A rule is surely about something, so a guess will do. Most orders are about no action at all. */
export const SURE_ENOUGH = { rule: 0.38, order: 0.7 };
const FIT = { broader: 0.8, beside: 0.9, guess: 0.6, topic: 0.8, usual: 0.45, any: 0.4 };

/** A word that more actions than this share picks out none of them. */
const MAX_CANDIDATES = 64;
export const MAX_TIES = 8;

const COMMIT_TARGETS = conceptsIn(lexicon.COMMIT_TARGETS);
const ENVIRONMENTS = conceptsIn(lexicon.ENVIRONMENTS);
const KINDS = familiesOf(lexicon.KINDS);
const LOCAL_SENSES = familiesOf(lexicon.LOCAL_SENSES);
const OTHER_SENSES = familiesOf(lexicon.OTHER_SENSES);
const OWN_OBJECTS = Object.entries(lexicon.OWN_OBJECTS).map(
  ([verb, nouns]) => [verb, conceptsIn(nouns)] as const,
);
const VERBS_BY_OBJECT = familiesOf(lexicon.VERBS_BY_OBJECT);
const USUAL_OBJECTS = familiesOf(lexicon.USUAL_OBJECTS);
const OPEN_VERBS = setOf(lexicon.OPEN_VERBS);
const NO_TOPICS: Topics = new Map();

function entriesAt({ index }: Catalogue, family: string, noun: string): Entry[] {
  const entries = index.get(`${family} ${noun}`);
  return entries === undefined || entries.size > MAX_CANDIDATES ? [] : [...entries];
}

export function best<A extends { score: number }>(scored: readonly A[]): A[] {
  const top = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const ties = scored.filter(({ score }) => score === top && score > 0);
  return ties.length > MAX_TIES ? [] : ties;
}

type Thing = readonly [noun: string, fit: number];

/** What a word names, what it is a kind of, and what it means where that is being spoken of. */
function meaningsOf(word: Word, topics: Topics): Thing[] {
  const wider = KINDS.get(word.stem) ?? [];
  const fitOf = (noun: string) => (isPath(word) && noun === "file" ? FIT.guess : 1);
  return [
    ...conceptsOf(word).map((noun): Thing => [noun, fitOf(noun)]),
    ...wider.map((noun): Thing => [noun, noun === "crm" ? FIT.broader : FIT.guess]),
    ...(LOCAL_SENSES.get(word.stem) ?? []).map((noun): Thing => [noun, topics.get(noun) ?? 0]),
  ];
}

/** What is acted on: the head of the object, and past a vague head, the words around it. */
function thingsOf({ verb, object, rest }: Phrase, topics: Topics): Thing[] {
  const head = object.findLast((word) => !isNeutral(word) || NOUNS.has(word.stem));
  const own = head === undefined ? [] : meaningsOf(head, topics);
  const isVague =
    head === undefined || VAGUE_NOUNS.has(conceptOf(head.stem)) || LOCAL_SENSES.has(head.stem);
  const isFile = own.some(([noun]) => noun === "file");
  const beside = [...object, ...rest].flatMap((word) => {
    const isObject = object.includes(word);
    // Whatever is written to the CRM changes it, but "CRM outreach" names nothing in it.
    const holds = ([noun, fit]: Thing) =>
      isVague ||
      (isObject ? isPath(word) : word.stem === "databas") ||
      (isFile && /^(?:secret|ci)$/.test(noun) && (isObject || isPath(word))) ||
      (fit === 1 && STORES.has(noun) && noun !== "database" && !(isObject && verb === undefined));
    const isRead = isVague && (isObject || head === undefined);
    return meaningsOf(word, isRead ? topics : NO_TOPICS).filter(holds);
  });
  return [...own, ...beside.map(([noun, fit]): Thing => [noun, fit * FIT.beside])];
}

/** With no object, a verb acts on what is being spoken of, or else on what it usually does. */
function unsaidThings({ object, rest }: Phrase, verb: Word, topics: Topics): Thing[] {
  const isSent = sensesOf(verb).some(({ family }) => /^(?:send|publish|install)$/.test(family));
  const isBare = [...object, ...(isSent ? [] : rest)].every(
    (word) => isNeutral(word) || word.text.endsWith("ly"),
  );
  if (!isBare || !OPEN_VERBS.has(verb.stem)) return [];
  // Nearly every file speaks of files, so that says nothing.
  const near = [...topics].filter(([noun]) => noun !== "file");
  return [
    ...near.map(
      ([noun, nearness]): Thing => [noun, Math.min(FIT.guess, FIT.topic * nearness ** 2)],
    ),
    ...(USUAL_OBJECTS.get(verb.stem) ?? []).map((noun): Thing => [noun, FIT.usual]),
  ];
}

/** "Deploy to staging" says nothing of deploying to production. */
function isElsewhere(entry: Entry, nouns: readonly string[]): boolean {
  const named = nouns.filter((noun) => ENVIRONMENTS.has(noun));
  if (named.length === 0 || named.some((noun) => entry.nouns.has(noun))) return false;
  return [...ENVIRONMENTS].some((noun) => entry.nouns.has(noun));
}

/** A vague noun, or one that only qualifies another, counts only with the rest of its name. */
const isNamedBy = (entry: Entry, family: string, noun: string, said: readonly string[]) =>
  !(VAGUE_NOUNS.has(noun) || entry.qualifiers.has(noun)) ||
  entry.names.some(
    ({ family: own = family, nouns }) =>
      own === family && nouns.includes(noun) && nouns.every((each) => said.includes(each)),
  );

function hasOtherSense({ object, rest }: Phrase, verb: Word, family: string): boolean {
  const own = OWN_OBJECTS.find(([name]) => name.startsWith(verb.stem))?.[1];
  const named = object.at(-1);
  if (named !== undefined && LOOKALIKES.has(named.stem)) return true;
  if (own !== undefined && named !== undefined)
    return !(isNeutral(named) || /\d/.test(named.text) || own.has(conceptOf(named.stem)));
  if (family === "commit" && named === undefined && rest[0]?.text === "to")
    return !rest.some((word) => word.literal ?? COMMIT_TARGETS.has(conceptOf(word.stem)));
  const head = named ?? rest.slice(0, 4).findLast((word) => !isNeutral(word));
  return head !== undefined && OTHER_SENSES.get(head.stem)?.includes(family) === true;
}

interface Candidate extends Match {
  readonly family: string;
  readonly noun: string;
}

/** "Never push" needs no object, and "never push secrets" no object that the catalogue knows. */
function byVerb(catalogue: Catalogue, phrase: Phrase, verb: Word, family: string): Candidate[] {
  const isPlain = [...phrase.object, ...phrase.rest].every(isNeutral);
  const entries = entriesAt(catalogue, family, "");
  const found = (some: Entry[], sureness: number) =>
    some.length === 1 || isPlain
      ? some.map((entry) => ({ entry, sureness, family, noun: "" }))
      : [];
  // "Deletions need approval" is about whatever can be deleted.
  if (Object.hasOwn(lexicon.GENERAL_VERBS, family))
    return isPlain && /^(?:delet|cancel|instal|send)$/.test(verb.stem)
      ? found(entries, FIT.any)
      : [];
  if (hasOtherSense(phrase, verb, family)) return [];
  // A verb that only an alias lends, as "tag" in "tag a release", needs that alias's object.
  const own = entries.filter(
    (entry) =>
      (Object.hasOwn(lexicon.SPECIFIC_VERBS, family) || [...entry.families][0] === family) &&
      !isElsewhere(entry, nounsIn([...phrase.object, ...phrase.rest])),
  );
  const exact = own.filter(
    ({ verbs, nouns }) => verbs.has(verb.stem) || nouns.has(conceptOf(verb.stem)),
  );
  if (exact.length === 0) return found(own, FIT.guess);
  const isUsual =
    nounsIn(phrase.rest).some((noun) => exact[0]?.nouns.has(noun)) ||
    phrase.object.every(
      (word) => isNeutral(word) || /^(?:branch|fix|commit|featur|updat|locally)$/.test(word.stem),
    );
  return found(exact, isUsual ? SURE_ENOUGH.order : FIT.guess);
}

function candidatesOf(catalogue: Catalogue, phrase: Phrase, verb: Word, topics: Topics) {
  const said = [...phrase.object, ...phrase.rest].flatMap(conceptsOf);
  const named = thingsOf(phrase, topics);
  const things = [...named, ...unsaidThings(phrase, verb, topics)];
  const withThings = (family: string, fit: number, all: readonly Thing[]): Candidate[] =>
    all.flatMap(([noun, thingFit]) =>
      entriesAt(catalogue, family, noun)
        .filter((entry) => isNamedBy(entry, family, noun, said) && !isElsewhere(entry, said))
        .map((entry) => ({ entry, sureness: fit * thingFit, family, noun })),
    );
  const direct = sensesOf(verb).flatMap(({ family, carried }) => {
    const itself = carried ?? (phrase.isNominal ? NOUNS.get(verb.stem)?.[0] : undefined);
    // To "ping" or "text" is less often to send a message than to "tweet" is to post.
    const fit = carried === "message" && !phrase.isNominal ? FIT.guess : 1;
    const all = itself ? [...named, [itself, fit] as const] : things;
    const isListed = SPECIFIC_VERBS.has(verb.stem) && catalogue.index.has(`${family} `);
    const broader = isListed ? undefined : lexicon.BROADER.get(family);
    return [
      ...withThings(family, 1, all),
      ...byVerb(catalogue, phrase, verb, family),
      ...(broader === undefined ? [] : withThings(broader, FIT.broader, all)),
      ...(broader === undefined ? [] : byVerb(catalogue, phrase, verb, broader)),
    ];
  });
  const byKind = (VERBS_BY_OBJECT.get(verb.stem) ?? []).flatMap((sense) => {
    const [family, kind] = sense.split(" ") as [string, string];
    return withThings(family, FIT.broader, named)
      .filter(({ entry }) => entry.nouns.has(kind))
      .map((each) => ({ ...each, isPart: family === "edit" }));
  });
  return [...direct, ...byKind];
}

export function matchPhrase(catalogue: Catalogue, phrase: Phrase, topics = NO_TOPICS): Match[] {
  const { verb, object, rest } = phrase;
  if (verb === undefined) return [];
  // "Do not write code that …" and "add tests" are about what to write, and not whether.
  const made = `${verb.stem} ${object.at(-1)?.text} ${rest[0]?.text}`;
  if (/^(?:writ|ad|generat) (?:code (?:that|which|with)$|tests? )/.test(made)) return [];
  const said = [...new Set([...object, ...rest].flatMap(conceptsOf))];
  const scoreOf = ({ entry, sureness, family, noun }: Candidate) =>
    10 * sureness +
    said
      .filter((each) => entry.nouns.has(each))
      .reduce((sum, each) => sum + (each === "file" || VAGUE_NOUNS.has(each) ? 1 : 3), 0) +
    Number(entry.heads.has(`${family} ${noun}`)) / 2 +
    Number(entry.verbs.has(verb.stem)) / 4 +
    Math.max(0, ...[...topics].map(([each, near]) => (entry.nouns.has(each) ? near / 5 : 0)));
  const scored = candidatesOf(catalogue, phrase, verb, topics)
    .filter(({ sureness }) => sureness >= SURE_ENOUGH.rule)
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
    const entries = [...(index.get(` ${thing}`) ?? [])];
    const fit = (entry: Entry) => nouns.filter((noun) => entry.nouns.has(noun)).length;
    const top = entries.reduce((most, entry) => Math.max(most, fit(entry)), 0);
    return entries.filter((entry) => fit(entry) === top && !isElsewhere(entry, nouns));
  });
}

export const guessed = (entry: Entry): Match => ({ entry, sureness: FIT.guess });

/** Under "Ask first", "new dependencies" means the usual thing that is done with them. */
export function matchNoun(catalogue: Catalogue, phrase: Phrase): Entry[] {
  const about = entriesAbout(catalogue, phrase);
  if (about.length > MAX_TIES) return [];
  const entries = about.filter(({ nouns }) => !nouns.has("file"));
  if (entries.length === 0 && phrase.object.slice(0, 1).some(isPath))
    return matchSaying(catalogue, "edit files");
  const usual = entries.find(
    ({ isHarmless, families: [main] }) => !isHarmless && main !== "delete",
  );
  return usual === undefined ? entries.slice(0, 1) : [usual];
}

/** A few plain words, such as the lexicon gives. */
export function matchSaying(catalogue: Catalogue, saying: string): Entry[] {
  return segmentsOf(wordsOf(saying), isVerb, true)
    .flatMap((phrase) => matchPhrase(catalogue, nominal(phrase, isActionVerb) ?? phrase))
    .map(({ entry }) => entry);
}
