/**
 * Scores the actions that a verb with its object may stand for. The fit of the verb, times the fit
 * of the thing acted on, says how sure the match is; an action's other words break ties.
 */
import { entryOf } from "../../domain/memo.js";
import {
  type Catalogue,
  conceptsIn,
  type Entry,
  MAKING,
  nounsIn,
  VAGUE_NOUNS,
  VERBS_BY_OBJECT,
} from "./catalogue.js";
import * as lexicon from "./lexicon.js";
import {
  conceptsOf,
  isNeutral,
  isPath,
  nominal,
  objectOf,
  type Phrase,
  segmentsOf,
  sensesOf,
  sourceAt,
} from "./phrases.js";
import {
  areBare,
  FIT,
  NO_TOPICS,
  type Thing,
  thingsOf,
  unknownThings,
  unsaidThings,
} from "./things.js";
import type { Topics } from "./topics.js";
import {
  conceptOf,
  familiesOf,
  isActionVerb,
  isVerb,
  LIGHT_VERBS,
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
  readonly isPart?: boolean | undefined;
}

/** A rule is surely about something, so a guess will do. Most orders are about no action at all. */
export const SURE_ENOUGH = { rule: 0.38, order: 0.7 };

/** A word that more actions than this share picks out none of them. */
const MAX_CANDIDATES = 64;
export const MAX_TIES = 8;

const COMMIT_TARGETS = conceptsIn(lexicon.COMMIT_TARGETS);
const PARTIES = setOf(lexicon.PARTIES);
const ENVIRONMENTS = conceptsIn(lexicon.ENVIRONMENTS);
const OTHER_SENSES = familiesOf(lexicon.OTHER_SENSES);
const OWN_OBJECTS = Object.entries(lexicon.OWN_OBJECTS).map(
  ([verb, nouns]) => [verb, conceptsIn(nouns)] as const,
);
const ONLY_CREATES = new Map(
  Object.entries(lexicon.ONLY_CREATES).map(([verb, nouns]) => [
    [...setOf(verb)][0],
    conceptsIn(nouns),
  ]),
);
const WRITES = setOf("write create update apply save edit modify change");

export function entriesAt(
  { index }: Catalogue,
  family: string,
  noun: string,
  most = MAX_CANDIDATES,
): Entry[] {
  const entries = index.get(`${family} ${noun}`);
  return entries === undefined || entries.size > most ? [] : [...entries];
}

export function best<A extends { score: number }>(scored: readonly A[]): A[] {
  const top = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const ties = scored.filter(({ score }) => score === top && score > 0);
  return ties.length > MAX_TIES ? [] : ties;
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

export function hasOtherSense({ object, rest }: Phrase, verb: Word, family: string): boolean {
  const own = OWN_OBJECTS.find(([name]) => name.startsWith(verb.stem))?.[1];
  const named = object.at(-1);
  if (named !== undefined && LOOKALIKES.has(named.stem)) return true;
  // To merge the base into a branch is to catch up with it.
  const into = family === "merge" ? rest.findIndex(({ text }) => text === "into") : -1;
  if (
    into >= 0 &&
    rest.length > into + 1 &&
    !rest.slice(into).some((word) => word.literal ?? COMMIT_TARGETS.has(word.stem))
  )
    return true;
  if (own !== undefined && named !== undefined)
    return !(isNeutral(named) || /\d/.test(named.text) || own.has(conceptOf(named.stem)));
  const isPromise = (word: Word) =>
    word.text === "anything" || OTHER_SENSES.get(word.stem)?.includes("commit");
  const mayPromise =
    named === undefined || PARTIES.has(named.stem) || rest.slice(1, 4).some(isPromise);
  if (family === "commit" && mayPromise && rest[0]?.text === "to")
    return !rest.some((word) => word.literal ?? COMMIT_TARGETS.has(conceptOf(word.stem)));
  const head = named ?? rest.slice(0, 4).findLast((word) => !isNeutral(word));
  return head !== undefined && OTHER_SENSES.get(head.stem)?.includes(family) === true;
}

interface Candidate extends Match {
  readonly family: string;
  readonly noun: string;
}

/** "Never push" needs no object, and "never push secrets" no object that the catalogue knows. */
function byVerb(
  catalogue: Catalogue,
  phrase: Phrase,
  verb: Word,
  family: string,
  topics: Topics,
): Candidate[] {
  const isPlain = [...phrase.object, ...phrase.rest].every(isNeutral);
  const entries = entriesAt(catalogue, family, "");
  const found = (some: Entry[], sureness: number) =>
    some.length === 1 || isPlain
      ? some.map((entry) => ({ entry, sureness, family, noun: "" }))
      : [];
  const isGeneral = Object.hasOwn(lexicon.GENERAL_VERBS, family);
  const named = isPlain ? entries.filter(({ alone }) => alone.has(verb.stem)) : [];
  if (named.length > 0) return found(named, SURE_ENOUGH.order);
  // "Deletions need approval" is about whatever can be deleted here.
  const isAtHand = ({ main, things }: Entry) =>
    main.has(family) &&
    (verb.stem !== "delet" || [...things].some((noun) => topics.near.has(noun)));
  if (isGeneral)
    return isPlain && /^(?:delet|cancel|instal)$/.test(verb.stem)
      ? found(entries.filter(isAtHand), FIT.any)
      : [];
  // A verb that the lexicon does not list is known only with its own objects.
  const isListed = Object.hasOwn(lexicon.SPECIFIC_VERBS, family);
  if (!isListed && (LIGHT_VERBS.has(verb.stem) || !areBare(phrase.object))) return [];
  const isOfData = verb.stem === "reset" && (topics.near.get("database") ?? 0) > 0.8;
  if (isOfData || hasOtherSense(phrase, verb, family)) return [];
  // A verb that only an alias lends, as "tag" in "tag a release", needs that alias's object.
  const own = entries.filter(
    (entry) =>
      (entry.main.has(family) ||
        entry.names.some(
          (name) => name.family === family && isListed && name.nouns.length === 0,
        )) &&
      !isElsewhere(entry, nounsIn([...phrase.object, ...phrase.rest])),
  );
  const exact = own.filter(
    ({ verbs, nouns }) => verbs.has(verb.stem) || nouns.has(conceptOf(verb.stem)),
  );
  if (exact.length === 0) return found(own, FIT.guess);
  const isUsual =
    (/^(?:commit|push|deploy|merge)$/.test(family) &&
      (phrase.isNominal || verb.start < (phrase.object[0]?.start ?? 0))) ||
    nounsIn(phrase.rest).some((noun) => exact[0]?.nouns.has(noun)) ||
    phrase.object.every(
      (word) =>
        isNeutral(word) ||
        (word.form === "ed" && word !== phrase.object.at(-1)) ||
        /^(?:branch|fix|commit|featur|updat|locally)$/.test(word.stem),
    );
  return found(exact, isUsual ? SURE_ENOUGH.order : FIT.guess);
}

/** "Rebase a shared branch" has no word of "force-push". */
function bySaying(
  { sayings }: Catalogue,
  { object, rest, isNominal }: Phrase,
  verb: Word,
  said: string[],
) {
  // What one replies or agrees to is the object.
  const words = areBare(object) && rest[0]?.text === "to" ? objectOf(rest.slice(1)).object : object;
  const head = words.findLast((word) => !isNeutral(word)) ?? words.at(-1);
  const noun = head === undefined ? "" : (conceptsOf(head)[0] ?? "");
  if (isNominal && NOUNS.has(verb.stem)) return [];
  return [noun, "*", ...(noun !== "" && areBare([...object, ...rest]) ? [""] : [])]
    .flatMap((each) => sayings.get(`${verb.stem} ${each}`) ?? [])
    .filter(({ needs }) => needs === undefined || said.some((each) => needs.has(each)))
    .slice(0, MAX_CANDIDATES)
    .map(({ entry }): Candidate => ({ entry, sureness: FIT.broader, family: verb.stem, noun }));
}

/** To create a thing is one way to change it, but no way to amend or rename it. */
const isWide = ({ entry, family }: Candidate) =>
  family !== "edit" || [...entry.verbs].some((verb) => WRITES.has(verb) || verb === "manag");

function candidatesOf(catalogue: Catalogue, phrase: Phrase, verb: Word, topics: Topics) {
  const said = [...phrase.object, ...phrase.rest].flatMap(conceptsOf);
  const named = thingsOf(phrase, topics);
  const things = [...named, ...unsaidThings(phrase, verb, topics)];
  const isAdded = sensesOf(verb).some(({ family }) => family === "install");
  // "Chat history" and "memory records" are seldom the history or the records that are meant.
  const fitOf = ({ nouns, names }: Entry, noun: string) =>
    VAGUE_NOUNS.has(noun) &&
    `${names[0]?.nouns}` !== noun &&
    nounsIn(phrase.object).some((each) => !nouns.has(each))
      ? FIT.guess
      : 1;
  const withThings = (family: string, fit: number, all: readonly Thing[]): Candidate[] =>
    all.flatMap(([noun, thingFit]) =>
      entriesAt(catalogue, family, noun)
        .filter((entry) => isNamedBy(entry, family, noun, said) && !isElsewhere(entry, said))
        // To add a package is to install it, but to create one is not.
        .filter(({ families }) => family !== "create" || !families.has("install") || isAdded)
        .filter(
          ({ verbs }) =>
            !/create|edit/.test(family) ||
            verbs.has(verb.stem) ||
            (ONLY_CREATES.get(verb.stem)?.has(noun) ?? true),
        )
        .map((entry) => ({ entry, sureness: fit * thingFit * fitOf(entry, noun), family, noun })),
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
      ...byVerb(catalogue, phrase, verb, family, topics),
      ...(broader === undefined ? [] : withThings(broader, FIT.broader, all).filter(isWide)),
      ...(broader === "push" ? byVerb(catalogue, phrase, verb, broader, topics) : []),
    ];
  });
  const byKind = (VERBS_BY_OBJECT.get(verb.stem) ?? []).flatMap((sense) => {
    const [family, kind] = sense.split(" ") as [string, string];
    return withThings(family, FIT.broader, /database|secret/.test(kind) ? things : named)
      .filter(({ entry }) => entry.nouns.has(kind))
      .map((each) => ({ ...each, isPart: family === "edit" }));
  });
  // In a section on one system, a bare "delete" is about nothing else.
  const isAstray = ({ entry, noun, family }: Candidate) =>
    noun === "" && family === "delete" && !!topics.system && !entry.nouns.has(topics.system);
  const found = [
    ...direct.filter((each) => !isAstray(each)),
    ...byKind,
    ...bySaying(catalogue, phrase, verb, said),
    ...implied(catalogue, phrase, verb, topics),
  ].filter(({ sureness }) => sureness >= SURE_ENOUGH.rule);
  if (found.length > 0) return found;
  return sensesOf(verb).flatMap(({ family }) =>
    withThings(family, 1, unknownThings(phrase, verb, topics)),
  );
}

/** "Write it" in a section on one system changes that system, and to "use tickets" is to open them. */
function implied(catalogue: Catalogue, { object, rest }: Phrase, verb: Word, { system }: Topics) {
  const at = (family: string, noun: string): Candidate[] =>
    entriesAt(catalogue, family, noun).map((entry) => ({
      entry,
      sureness: SURE_ENOUGH.order,
      family,
      noun,
    }));
  if (system !== undefined && WRITES.has(verb.stem) && areBare([...object, ...rest])) {
    const isOwn = (family: string) => catalogue.index.has(`${family} ${system}`);
    return at(sensesOf(verb).find(({ family }) => isOwn(family))?.family ?? "edit", system);
  }
  const made = object.at(-1);
  // To write a draft is to draft.
  const isDraft = ({ stem }: Word) => stem === "draft";
  const isDrafted = object.some(isDraft) || (rest[0]?.text === "as" && rest.some(isDraft));
  if (isDrafted && MAKING.has(verb.stem)) {
    const kinds = nounsIn(object.filter(({ stem }) => NOUNS.has(stem)));
    return at("draft", "").filter(({ entry }) => kinds.every((noun) => entry.nouns.has(noun)));
  }
  if (verb.stem !== "us" || made === undefined || object.length > 2) return [];
  const isAny = object.length === 1 ? made.form === "s" : /^an?$/.test(object[0]?.text ?? "");
  return (isAny ? at("create", conceptOf(made.stem)) : []).filter(
    ({ entry, noun }) =>
      entry.heads.has(`create ${noun}`) &&
      !entry.families.has("edit") &&
      !entry.families.has("install"),
  );
}

/** "Do not write code that …", "add tests" and "record events" are about what to write down. */
const ONLY_WORDS =
  /^(?:(?:writ|ad|generat) (?:code (?:that|which|with)$|tests? )|(?:record|log) (?:event|meeting)s? (?!in|on)|push undefined (?:onto|towards?)$)/;

/** Most verbs are of no action, and this spares them the search. */
export const couldMatch = ({ verbs }: Catalogue, verb: Word): boolean =>
  isActionVerb(verb.stem) ||
  VERBS_BY_OBJECT.has(verb.stem) ||
  MAKING.has(verb.stem) ||
  verb.stem === "us" ||
  verbs.has(verb.stem);

export function matchPhrase(catalogue: Catalogue, given: Phrase, topics = NO_TOPICS): Match[] {
  const { verb, object } = given;
  if (verb === undefined || !couldMatch(catalogue, verb)) return [];
  // What a thing is made from is not changed by that.
  const isMade = sensesOf(verb).some(({ family }) => family === "create" || family === "edit");
  const rest = isMade ? given.rest.slice(0, sourceAt(given.rest)) : given.rest;
  const phrase = { ...given, rest };
  if (ONLY_WORDS.test(`${verb.stem} ${object.at(-1)?.text} ${rest[0]?.text}`)) return [];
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

const UNUSUAL = /^(?:share|draft|archiv|approv|comment|close|stop|delete|skip)$/;

export const guessed = (entry: Entry): Match => ({ entry, sureness: FIT.guess });

/** Under "Ask first", "new dependencies" means the usual thing that is done with them. */
export function matchNoun(catalogue: Catalogue, phrase: Phrase): Entry[] {
  const about = entriesAbout(catalogue, phrase);
  if (about.length > MAX_TIES) return [];
  // "Emails" are sent or read, and a catalogue that only archives them has no action for that.
  const isCommon = phrase.object.some(({ stem }) => NOUNS.has(stem) || SPECIFIC_VERBS.has(stem));
  const head = nounsIn(phrase.object).at(-1) ?? "";
  const entries = about.filter(
    ({ things, main: [main = ""] }) =>
      (things.has(head) || phrase.object.some(isPath)) &&
      !things.has("file") &&
      !(isCommon && UNUSUAL.test(main)) &&
      !(main === "edit" && things.has("commit")),
  );
  const words = [...phrase.object, ...phrase.rest];
  if (about.length === 0 && words.some(({ text }) => /^[$€£]/.test(text)))
    return matchSaying(catalogue, "spend money");
  if (entries.length === 0 && phrase.object.slice(0, 1).some(isPath))
    return matchSaying(catalogue, "edit files");
  const changes = entries.filter(
    ({ isHarmless, main: [main] }) => !isHarmless && main !== "delete",
  );
  const said = nounsIn(phrase.object);
  const usual = changes.find(({ heads }) => said.some((noun) => heads.has(noun))) ?? changes[0];
  return usual === undefined ? entries.slice(0, 1) : [usual];
}

/** A few plain words, such as the lexicon gives. */
export function matchSaying(catalogue: Catalogue, saying: string): Entry[] {
  return segmentsOf(wordsOf(saying), isVerb, true)
    .flatMap((phrase) => matchPhrase(catalogue, nominal(phrase, isActionVerb) ?? phrase))
    .map(({ entry }) => entry);
}
